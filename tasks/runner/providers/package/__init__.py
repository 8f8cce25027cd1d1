"""What `ensure` means for a package, whichever manager does the work."""

from typing import Callable, Iterable, Optional, Sequence

from ...errors import Failure
from ...provider import Change, Provider
from .choice import choose
from .manager import Manager


class Package(Provider):
    def changes(self) -> Iterable[Change]:
        manager = choose(self.resource, self.host)
        changes = self._change(manager, self.resource["ensure"]), manager.marking()
        return [change for change in changes if change]

    def refresh(self, made: Sequence[Change]) -> Optional[Change]:
        if any(change.attribute == "ensure" for change in made):
            return None
        return Change("ensure", choose(self.resource, self.host).reinstall, note="reinstalled")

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

            # Only what is half installed can be without a version and still not absent.
            missing = "absent" if manager.is_absent() else "broken"
            return Change("ensure", apply, ", ".join(installed) or missing, after)

        def has(wanted: str) -> bool:
            return any(manager.satisfies(version, wanted) for version in manager.installed())

        if ensure == "absent":
            gone = change(ensure, manager.remove, manager.is_absent)
            return None if manager.is_absent() else gone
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
