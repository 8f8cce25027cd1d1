"""What a plan's steps and its ending amount to for each target, in the history."""

from collections.abc import Sequence
from typing import Any

from orchestrator.errors import OrchError
from orchestrator.fleet.action import Action
from orchestrator.fleet.events import Observer
from orchestrator.fleet.result import Result
from orchestrator.inventory.target import Target
from orchestrator.plans.objects import ResultSetValue
from orchestrator.session.recording import Recording


class PlanRecord(Observer):
    """It observes the steps that only prepare, whose successes count once the plan has succeeded.

    A rolling deploy gathers facts everywhere first. If it stops at its first batch, the others
    are still due for `--rerun failure`.
    """

    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self._prepared: dict[str, Result] = {}
        self._acted_on: set[str] = set()

    def step(self, action: Action, targets: Sequence[Target]) -> Observer:
        self._recording.expect(targets)
        if action.only_prepares:
            return self
        self._acted_on.update(target.name for target in targets)
        return self._recording

    def finished(self, result: Result) -> None:
        if result.ok:
            self._prepared[result.target.name] = result
        else:
            self._recording.finished(result)

    def conclude(self, ending: Any, selected: Sequence[Target]) -> None:
        """`ending` is the plan's value or error. A ResultSet in it has the last word."""
        if isinstance(ending, OrchError):
            self._recording.expect(selected)
            verdict = ending.details.get("result_set")
        else:
            for name, result in self._prepared.items():
                if name not in self._acted_on:
                    self._recording.finished(result)
            verdict = ending
        for each in verdict.results if isinstance(verdict, ResultSetValue) else ():
            if each.error:
                self._recording.overrule(each.target.target, str(each.error.kind or "bolt/error"))
            elif str(each.target) in self._acted_on:
                self._recording.overrule(each.target.target, None)
