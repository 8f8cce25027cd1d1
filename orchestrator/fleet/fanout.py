"""Performing one action on many targets, in a sliding window."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import trio

from orchestrator.fleet import failures, log
from orchestrator.fleet.action import Action, Findings
from orchestrator.fleet.events import Observer
from orchestrator.fleet.learned import Learned
from orchestrator.fleet.result import Failure, Result
from orchestrator.fleet.rollout import Rollout
from orchestrator.fleet.turn import Delegate, OpenShell, Turn
from orchestrator.inventory.target import Target

# Is given what has been learned of a target, as soon as that has its result.
Keep = Callable[[Result, Learned], None]


class FanOut:
    """Gives every target exactly one result, however the action or the whole run ends."""

    def __init__(
        self,
        action: Action,
        targets: Sequence[Target],
        observer: Observer,
        *,
        concurrency: int,
        timeout: float | None = None,
        rollout: Rollout | None = None,
        places: trio.CapacityLimiter | None = None,
        keep: Keep = lambda *_: None,
    ) -> None:
        """Fan-outs that run side by side share one window through `places`."""
        self._places = places or trio.CapacityLimiter(math.inf)
        self._keep = keep
        self._action = action
        self._targets = targets
        self._observer = observer
        self._concurrency = concurrency
        self._timeout = math.inf if timeout is None else timeout
        self._rollout = rollout or Rollout()
        self._canaries = set(targets[: self._rollout.canary])
        self._failed = 0
        self._halted_because: str | None = None
        self._findings: dict[Target, Findings] = {}
        self._results: dict[Target, Result] = {}

    async def run(self, open_shell: OpenShell, delegate: Delegate | None = None) -> None:
        """Cancel this to interrupt the fan-out; `conclude` then tells how far it came."""
        for stage in self._rollout.stages(self._targets):
            waiting = iter(stage)
            async with trio.open_nursery() as nursery:
                for _ in range(min(self._concurrency, len(stage))):
                    nursery.start_soon(self._work_through, waiting, open_shell, delegate)

    def conclude(self) -> list[Result]:
        """All results, in the targets' order. Targets without one count as interrupted."""
        not_started = failures.not_started(self._halted_because)
        for target in self._targets:
            started = target in self._findings
            self._finish(target, failures.INTERRUPTED if started else not_started)
        return [self._results[target] for target in self._targets]

    async def _work_through(
        self, waiting: Iterator[Target], open_shell: OpenShell, delegate: Delegate | None
    ) -> None:
        for target in waiting:
            async with self._places:
                if self._halted_because:
                    return
                if not (reservation := delegate and delegate(self._action, target)):
                    await self._begin(target).take(open_shell)
                    continue
                async with reservation as take:
                    if self._halted_because:  # It may have come to that during the wait.
                        return
                    await take(self._begin(target))

    def _begin(self, target: Target) -> Turn:
        findings = self._findings[target] = Findings({})
        self._observer.started(target)
        finish, is_canary = partial(self._finish, target), target in self._canaries
        return Turn(
            self._action, target, findings, self._observer, finish, self._timeout, is_canary
        )

    def _finish(self, target: Target, failure: Failure | None) -> None:
        """Record a target's result, unless it has one."""
        if target in self._results:
            return
        findings = self._findings.get(target) or Findings({})
        result = self._results[target] = self._action.result_type(
            target,
            self._action.name,
            self._action.object,
            findings.value,
            failure,
            findings.may_have_changed,
        )
        if failure:
            self._failed += 1
            self._halted_because = self._halted_because or self._rollout.reason_to_stop(
                failed=self._failed, finished=len(self._results), total=len(self._targets)
            )
        log.ended(result)
        self._keep(result, findings.learned)
        findings.learned = Learned()  # A fleet's facts would fill the memory.
        self._observer.finished(result)
