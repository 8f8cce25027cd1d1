"""Holding each resource's changes against orch's login.

A change that would end the login is refused, unless a later resource makes up for it, as the
`ssh_authorized_key` after a purge may. Then it waits and is made along with that resource, so
that no failure or kill in between can leave the host shut.
"""

from functools import partial
from typing import Any, Callable, Dict, Iterable, List, NamedTuple, Optional, Sequence

from ..provider import Change, Outcome, Resource
from .login import Login
from .view import Reads, Results, View


class Waiting(NamedTuple):
    resource: Resource
    apply: Callable[[], object]
    outcomes: Sequence[Outcome]
    obstacle: str


class Guard:
    def __init__(
        self,
        login: Dict[str, Any],
        refuse: Callable[[str], None],
        foresee: Callable[[Resource], Iterable[List[Outcome]]],
    ) -> None:
        """`foresee` gives the outcomes of each resource whose turn comes after one."""
        self._refuse = refuse
        self._foresee = foresee
        self._results: Results = {}
        self._reads = Reads()
        self._reads_are_current = False
        self._previewed: List[Outcome] = []
        self._login = Login(login, self._view([]))
        self.waiting: List[Waiting] = []

    def forget(self) -> None:
        """The host may have changed in any way, so the login may now depend on other paths."""
        self._reads_are_current = False

    def check(self, resource: Resource, changes: List[Change]) -> None:
        base = self._previewed if resource.noop else []
        if not self._reads_are_current:
            self._obstacles(base)
            self._reads_are_current = True
        if self._reads.include(_outcomes(changes)):
            before = self._obstacles(base)
            if self._new(before, base + _outcomes(changes)):
                self._hold_back(resource, changes, base, before)
            released = self._release(resource, changes, base, before)
            base += _outcomes(changes) + released
        else:
            base += _outcomes(changes)

    def _hold_back(
        self, resource: Resource, changes: List[Change], base: List[Outcome], before: Dict[str, str]
    ) -> None:
        harmless, waiting = list(base), {}
        for change in changes:
            matters = self._reads.include(change.outcomes)
            obstacle = self._new(before, [*harmless, *change.outcomes]) if matters else None
            if obstacle:
                waiting[change] = Waiting(resource, change.apply, change.outcomes, obstacle)
            else:
                harmless += change.outcomes
        held = [outcome for each in waiting.values() for outcome in each.outcomes]
        first = next(iter(waiting.values())).obstacle
        if not self._is_made_up_for(resource, harmless, held, before):
            self._refuse(first)
        resource.log(f"part of this waits for a later resource, as without that {first}")
        for change in waiting:
            change.apply, change.outcomes = lambda: None, ()
        self.waiting += waiting.values()

    def _is_made_up_for(
        self, resource: Resource, base: List[Outcome], held: List[Outcome], before: Dict[str, str]
    ) -> bool:
        for later in self._foresee(resource):
            if self._reads.include(later) and not self._new(before, base + later):
                base = base + later
                if not self._new(before, base + held):
                    return True
            elif not self._reads.include(later):
                base = base + later
        return False

    def _release(
        self, resource: Resource, changes: List[Change], base: List[Outcome], before: Dict[str, str]
    ) -> List[Outcome]:
        """Have what no longer needs to wait follow these changes. Returns its outcomes."""
        released: List[Outcome] = []
        for each in [each for each in self.waiting if each.resource.noop == resource.noop]:
            if not self._new(before, [*base, *_outcomes(changes), *released, *each.outcomes]):
                released += each.outcomes
                if resource.noop:
                    self.waiting.remove(each)
                else:
                    changes[-1].apply = partial(self._follow, changes[-1].apply, each)
        return released

    def _follow(self, first: Callable[[], object], waiting: Waiting) -> None:
        first()
        waiting.apply()
        self.waiting.remove(waiting)

    def _new(self, before: Dict[str, str], outcomes: Sequence[Outcome]) -> Optional[str]:
        after = self._obstacles(outcomes)
        return next((text for about, text in after.items() if about not in before), None)

    def _obstacles(self, outcomes: Sequence[Outcome]) -> Dict[str, str]:
        return self._login.obstacles(self._view(outcomes))

    def _view(self, outcomes: Sequence[Outcome]) -> View:
        return View(outcomes, self._reads, self._results)


def _outcomes(changes: List[Change]) -> List[Outcome]:
    return [outcome for change in changes for outcome in change.outcomes]
