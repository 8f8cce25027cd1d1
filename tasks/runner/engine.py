"""The order of a run: which step is next, what a failure skips, and who is owed a refresh.

A step has a `role`. `apply` is a resource. `relay` is an edge of a class, or an anchor: it passes
on order, failure and refresh. `filtered` is a resource that tags left out: it passes on order and
failure, and can be owed a refresh. `after` and `notifies` hold positions in the list of steps.
A `late` step, such as a purge, waits until no other is ready. `generated` has the positions of
filtered steps that receive refreshes for resources which the step generates in its turn.
"""

import heapq
from typing import Any, Callable, Dict, Iterable, List, Optional, Set, Tuple

from .errors import Failure, Unusable
from .owed import OwedRefreshes

Step = Dict[str, Any]
Report = Dict[str, Any]


class Turn:
    """What the engine tells the code that applies one step, and what it learns from it."""

    def __init__(self, step: Step, refresh: Optional[str], announce: Callable[[], None]) -> None:
        self.step = step
        # None, "real", or "preview" when every change that asks for it was only previewed.
        self.refresh = refresh
        # To be called before anything is changed; it records the refreshes that will be owed.
        self.announce = announce
        self.changed = False
        self.previewed = False
        self.refreshed = False


class Engine:
    def __init__(
        self,
        steps: List[Step],
        owed: OwedRefreshes,
        apply: Callable[[Turn], Report],
        report: Callable[[int, Report], None],
    ) -> None:
        self._steps = steps
        self._owed = owed
        self._apply = apply
        self._report = report
        self._unmet = [len(step.get("after", ())) for step in steps]
        self._dependents: List[List[int]] = [[] for _ in steps]
        for index, step in enumerate(steps):
            for earlier in step.get("after", ()):
                self._dependents[earlier].append(index)
        self._ready = sorted(
            self._rank(index) for index, unmet in enumerate(self._unmet) if not unmet
        )
        self._blocked_by: Dict[int, str] = {}
        # Steps that a change has reached through refresh edges, for real and in preview.
        self._notified: Set[int] = set()
        self._previewed: Set[int] = set()
        self._change_count = 0

    def run(self) -> None:
        # Each holds a step, what it lacks, and how many changes had been made when it was tried.
        put_aside: List[Tuple[int, str, int]] = []
        while self._ready or put_aside:
            if self._ready:
                index = heapq.heappop(self._ready)[1]
            else:
                worth_a_try = [entry for entry in put_aside if entry[2] != self._change_count]
                entry = min(worth_a_try or put_aside)
                put_aside.remove(entry)
                index = entry[0]
                if not worth_a_try:
                    self._fail(index, {"status": "failed", "message": entry[1]})
                    continue
            try:
                self._take(index)
            except Unusable as missing:
                put_aside.append((index, str(missing), self._change_count))

    def _rank(self, index: int) -> Tuple[bool, int]:
        return self._steps[index].get("late", False), index

    def _take(self, index: int) -> None:
        step = self._steps[index]
        if index in self._blocked_by:
            if step["role"] == "apply":
                message = f"{self._blocked_by[index]} failed"
                self._report(index, {"status": "skipped", "message": message})
            self._release(index, self._blocked_by[index])
        elif step["role"] == "apply":
            self._apply_resource(index)
        else:
            self._release(index)

    def _apply_resource(self, index: int) -> None:
        step = self._steps[index]
        reached: List[int] = []
        recorded: List[str] = []

        def announce() -> None:
            receivers = self._reach(index, self._notified, reached)
            debts = [
                receiver["ref"]
                for receiver in receivers
                if not receiver.get("noop") and receiver["ref"] not in self._owed.causes
            ]
            self._owed.record(debts, step["ref"])
            recorded.extend(debts)
            self._change_count += 1

        turn = Turn(step, self._refresh_for(index), announce)
        for position in step.get("generated", ()):
            self._steps[position]["refresh"] = self._refresh_for(position)

        def take_back() -> None:
            """Nothing came of it, so nothing is owed on its account."""
            self._notified.difference_update(reached)
            self._owed.settle(recorded)

        try:
            report = self._apply(turn)
        except Unusable:
            take_back()
            raise
        try:
            if turn.refreshed:
                self._owed.settle([step["ref"]])
            if not (turn.changed or turn.refreshed):
                take_back()
        except Failure as error:
            report.update(status="failed", message=report.get("message") or str(error))
        if turn.previewed:
            self._reach(index, self._previewed, [])
        if report["status"] == "failed":
            self._fail(index, report)
        else:
            self._report(index, report)
            self._release(index)

    def _refresh_for(self, index: int) -> Optional[str]:
        step = self._steps[index]
        if not step.get("refreshable"):
            return None
        if step["ref"] in self._owed.causes or index in self._notified:
            return "real"
        return "preview" if index in self._previewed else None

    def _reach(self, index: int, seen: Set[int], reached: List[int]) -> Iterable[Step]:
        """The receivers of a step's refresh that are not in `seen` yet, found through relays."""
        receivers = []
        pending = list(self._steps[index].get("notifies", ()))
        while pending:
            current = pending.pop()
            if current in seen:
                continue
            seen.add(current)
            reached.append(current)
            step = self._steps[current]
            if step["role"] == "relay":
                pending.extend(step.get("notifies", ()))
            elif step.get("refreshable"):
                receivers.append(step)
        return receivers

    def _fail(self, index: int, report: Report) -> None:
        self._report(index, report)
        self._release(index, self._steps[index]["ref"])

    def _release(self, index: int, failed: Optional[str] = None) -> None:
        self._steps[index]["went_well"] = failed is None
        for dependent in self._dependents[index]:
            if failed is not None:
                self._blocked_by.setdefault(dependent, failed)
            self._unmet[dependent] -= 1
            if not self._unmet[dependent]:
                heapq.heappush(self._ready, self._rank(dependent))
