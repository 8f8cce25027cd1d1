"""What `ensure` means for a package, whichever manager does the work."""

from typing import Callable, Iterable, Optional

from ...errors import Failure
from ...provider import Change, Provider
from .choice import choose
from .manager import Manager


class Package(Provider):
    def changes(self) -> Iterable[Change]:
        change = self._change(choose(self.resource, self.host), self.resource["ensure"])
        return [change] if change else []

    def _change(self, manager: Manager, ensure: str) -> Optional[Change]:
        installed = manager.installed()

        def change(after: str, act: Callable[[], None], reached: Callable[[], object]) -> Change:
            def apply() -> None:
                act()
                # Package managers exit with 0 in many cases where they have done nothing.
                self.host.forget()
                if not reached():
                    now = ", ".join(manager.installed()) or "absent"
                    raise Failure(
                        f"the package should be {after} but is {now}, although the package "
                        f"manager reported no error: {manager.last_output}"
                    )

            return Change("ensure", apply, ", ".join(installed) or "absent", after)

        def has(wanted: str) -> bool:
            return any(manager.satisfies(version, wanted) for version in manager.installed())

        if ensure == "absent":
            gone = change(ensure, manager.remove, lambda: not manager.installed())
            return gone if installed else None
        if ensure == "purged":
            return None if manager.is_purged() else change(ensure, manager.purge, manager.is_purged)
        if ensure not in ("present", "latest"):
            exact = change(ensure, lambda: manager.install(ensure), lambda: has(ensure))
            return None if has(ensure) else exact
        if not installed:
            if ensure == "latest":
                manager.defer_if_sources_will_change()
            return change(ensure, lambda: manager.install(None), manager.installed)
        newer = manager.newer_version() if ensure == "latest" else None
        if newer is None:
            return None
        return change(newer, lambda: manager.upgrade(newer), lambda: has(newer))


provider = Package
