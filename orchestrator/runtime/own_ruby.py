"""The Ruby that runs ERB and modules' functions on the controller."""

import logging
import shutil


def find_ruby() -> str:
    """The one on the PATH, or else the portable one, which this fetches on first need."""
    return shutil.which("ruby") or _portable_ruby()


def _portable_ruby() -> str:
    from orchestrator.runtime.basics import NoRuntimeError
    from orchestrator.runtime.ruby import PROGRAM
    from orchestrator.runtime.store import Store

    store = Store()
    if not store.has_own_ruby():
        from orchestrator.runtime.building import Builder

        logging.getLogger("orch").info("installing the portable Ruby in %s", store.own_ruby)
        try:
            Builder(store, lambda *_: None).install_own_ruby()
        except NoRuntimeError as error:
            raise NoRuntimeError(
                f"There is no 'ruby' on the controller's PATH: install one. {error}"
            ) from None
    return str(store.own_ruby / PROGRAM)
