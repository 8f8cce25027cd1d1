"""What `ensure` means for a package, whichever manager does the work."""

import os
from typing import Any, Callable, Dict, Iterable, List, NamedTuple, Optional, Sequence

from ...errors import Failure, Unusable
from ...provider import Change, Provider
from . import removals
from .choice import choose
from .manager import Manager
from .transactions import Begun, Plan, Transaction, ledger


class Goal(NamedTuple):
    after: str
    transaction: Callable[[], Transaction]
    is_reached: Callable[[], object]


class Package(Provider):
    def changes(self) -> Iterable[Change]:
        ledger(self.host).wait()
        if self.resource.get("provider") == "dnfmodule":
            from .dnf_modules import module_changes

            return module_changes(self.resource, self.host)
        manager = choose(self.resource, self.host)
        goal, marking = self._goal(manager), manager.marking()
        if manager.begun() or ((goal or marking) and manager.is_interrupted()):
            changes = [self._resumption(manager, goal)]
        else:
            changes = self._ordinary_changes(manager, goal) if goal else []
        return [*changes, marking] if marking else changes

    def audited_values(self, attributes: Sequence[str]) -> Dict[str, Any]:
        return {"ensure": _state(choose(self.resource, self.host))}

    def refresh(self, made: Sequence[Change]) -> Optional[Change]:
        if any(change.attribute == "ensure" for change in made):
            return None
        manager = choose(self.resource, self.host)

        def reinstall() -> None:
            if manager.is_interrupted():
                manager.repair()
            goal = Goal("installed", manager.reinstall, manager.installed)
            self._plan_and_reach(manager, goal)

        return Change("ensure", reinstall, note="reinstalled")

    def _goal(self, manager: Manager) -> Optional[Goal]:
        ensure = self.resource["ensure"]

        def has(wanted: str) -> bool:
            return any(manager.satisfies(version, wanted) for version in manager.installed())

        if ensure == "absent":
            return None if manager.is_absent() else Goal(ensure, manager.remove, manager.is_absent)
        if ensure == "purged":
            return None if manager.is_purged() else Goal(ensure, manager.purge, manager.is_purged)
        if ensure not in ("present", "latest"):
            exact = Goal(ensure, lambda: manager.install(ensure), lambda: has(ensure))
            return None if has(ensure) else exact
        if not manager.installed():
            if ensure == "latest":
                manager.defer_if_sources_will_change()
            return Goal(ensure, lambda: manager.install(None), manager.installed)
        newer = manager.newer_version() if ensure == "latest" else None
        if newer is None:
            return None
        return Goal(newer, lambda: manager.upgrade(newer), lambda: has(newer))

    def _ordinary_changes(self, manager: Manager, goal: Goal) -> List[Change]:
        if self.resource.noop:
            transaction, plan = Transaction(()), self._foresee(manager, goal)
        else:
            transaction = goal.transaction()
            plan = transaction.rehearse()
        removals.keep_way_in(manager, plan)
        others = removals.taken_along(manager, plan)

        def reach() -> None:
            self._reach(manager, goal, transaction, plan)

        return [Change("ensure", reach, _state(manager), goal.after), *removals.as_changes(others)]

    def _foresee(self, manager: Manager, goal: Goal) -> Plan:
        """A package or a repository may be missing only because this is a preview."""
        try:
            return goal.transaction().rehearse()
        except (Failure, Unusable):
            if manager.is_unwanted() and not self.host.previewed and os.geteuid() == 0:
                raise
            return Plan(outgoing=manager.own_names() if manager.is_unwanted() else ())

    def _resumption(self, manager: Manager, goal: Optional[Goal]) -> Change:
        """Nothing can be planned until what an earlier transaction left has been put right."""

        def resume() -> None:
            try:
                manager.repair()
            except Failure as error:
                self.host.forget()
                if self._goal(manager) is None:
                    raise Failure(f"cannot finish an interrupted transaction: {error}") from None
                # The change that is due may be the cure, as removing a broken package is.
                self.resource.log(f"cannot finish an interrupted transaction: {error}", "warning")
            self.host.forget()
            remaining = self._goal(manager)
            begun = manager.begun()
            if remaining:
                self._plan_and_reach(manager, remaining)
            if begun:
                manager.tidy(begun)
                ledger(self.host).note(manager.key, None)

        if goal is None:
            return Change("ensure", resume, note="finished an interrupted transaction")
        if self.resource.noop:
            self._tell_removals(manager, self._foresee(manager, goal))
        self.resource.log("an interrupted transaction is finished first")
        return Change("ensure", resume, _state(manager), goal.after)

    def _plan_and_reach(self, manager: Manager, goal: Goal) -> None:
        transaction = goal.transaction()
        plan = transaction.rehearse()
        self._tell_removals(manager, plan)
        self._reach(manager, goal, transaction, plan)

    def _tell_removals(self, manager: Manager, plan: Plan) -> None:
        removals.keep_way_in(manager, plan)
        others = removals.taken_along(manager, plan)
        if others:
            self.resource.log(f"the change takes along {', '.join(others)}")

    def _reach(self, manager: Manager, goal: Goal, transaction: Transaction, plan: Plan) -> None:
        book, before = ledger(self.host), _state(manager)
        # An entry that is still there knows the host as it was before the first try.
        is_first_try = manager.begun() is None
        if is_first_try:
            book.note(manager.key, Begun(list(plan.incoming), manager.survey(plan)))
        try:
            manager.transact(transaction.argv, manager.key if is_first_try else "")
        except Failure:
            self.host.forget()
            # If the package has changed all the same, the entry makes the next run report that,
            # so that its subscribers get their refresh.
            begun = manager.begun()
            harmless = begun and not begun.was_killed and _state(manager) == before
            if is_first_try and harmless and not manager.is_interrupted():
                book.note(manager.key, None)
            raise
        book.note(manager.key, None)
        # Package managers exit with 0 in many cases where they have done nothing.
        self.host.forget()
        if not goal.is_reached():
            raise Failure(
                f"the package should be {goal.after} but is {_state(manager)}, although the "
                f"package manager reported no error: {manager.last_output}"
            )


def _state(manager: Manager) -> str:
    # Only what is half installed can be without a version and still not absent.
    return ", ".join(manager.installed()) or ("absent" if manager.is_absent() else "broken")


provider = Package
