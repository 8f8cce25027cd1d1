"""The Ruby that runs ERB and modules' functions on the controller."""

import shutil


def find_ruby() -> str:
    """The one on the PATH, or else the portable one, which this fetches on first need."""
    program = shutil.which("ruby")
    if program:
        return program
    from orchestrator.runtime.ruby import PROGRAM
    from orchestrator.runtime.store import Store

    store = Store()
    if not store.has_own_ruby():
        from orchestrator.runtime.building import Builder

        Builder(store, lambda *_: None).install_own_ruby()
    return str(store.own_ruby / PROGRAM)
