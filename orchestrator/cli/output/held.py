"""Holding targets' changes and results back, so that alike ones can be shown together."""

import sys
import time
from collections.abc import Iterable

from orchestrator import (
    Event,
    OutputKind,
    Result,
    StepFinished,
    StepStarted,
    Target,
    TargetFinished,
    TargetOutput,
    TargetStarted,
)
from orchestrator.cli.output.live import LiveDisplay
from orchestrator.cli.output.results import Describe, folded_blocks
from orchestrator.cli.output.screen import Line
from orchestrator.folding import fold_names

_OF_RESOURCES = (OutputKind.CHANGE, OutputKind.NOTICE, OutputKind.FAILURE)
# Seconds in which no target finishes, after which those that have finished are shown.
_FOR_STRAGGLERS = 3.0
_FOR_THE_MAJORITY = 10.0
_IN_A_PIPE = 30.0


class _Step:
    def __init__(self, started: StepStarted) -> None:
        self.started = started
        self.unfinished = {target.name for target in started.targets}
        self.waiting = set(self.unfinished)
        self.finished: dict[str, Result] = {}
        self.said: dict[str, list[tuple[OutputKind, str]]] = {}
        self.unshown: set[str] = set()
        self.last_finish = time.monotonic()


class HeldOutput:
    def __init__(
        self, describe: Describe | None, *, changes: bool, preview: bool, is_terminal: bool
    ) -> None:
        """It holds results if it can `describe` them, and what resources do if `changes`."""
        self._describe = describe
        self._holds_changes = changes
        self._is_preview = preview
        self._is_terminal = is_terminal
        # A plan's steps may run side by side, and each has targets of its own.
        self._steps: list[_Step] = []
        self._failures: set[str] = set()

    def take(self, event: Event, display: LiveDisplay) -> bool:
        """True if the event is held back."""
        match event:
            case StepStarted():
                self._steps.append(_Step(event))
            case TargetStarted(target=target) if step := self._step_of(target):
                step.waiting.discard(target.name)
            case TargetOutput(target=target) if step := self._step_of(target):
                return self._hold(step, event, display)
            case TargetFinished(result=result) if step := self._step_of(result.target):
                name = result.target.name
                step.finished[name], step.last_finish = result, time.monotonic()
                step.unfinished.discard(name)
                step.waiting.discard(name)
                step.unshown.add(name)
            case StepFinished():
                for step in [each for each in self._steps if each.started is event.step]:
                    self._steps.remove(step)
                    display.show(*self._release(step))
        return False

    def show_overdue(self, display: LiveDisplay) -> None:
        """Call now and then, so that a target that hangs does not hide the others."""
        for step in self._steps:
            if step.unshown and time.monotonic() - step.last_finish > self._patience(step):
                running = [it.name for it in step.started.targets if it.name in step.unfinished]
                if lines := self._release(step):
                    display.show(*lines, Line(f"Waiting for {', '.join(fold_names(running))}\n"))

    def _patience(self, step: _Step) -> float:
        if not self._is_terminal:
            return _IN_A_PIPE
        has_stragglers = not step.waiting and len(step.unfinished) <= len(step.finished)
        return _FOR_STRAGGLERS if has_stragglers else _FOR_THE_MAJORITY

    def _step_of(self, target: Target) -> _Step | None:
        steps = [step for step in self._steps if target.name in step.unfinished]
        # Where two steps are at work on one host, the very object tells them apart.
        exact = (step for step in steps if any(it is target for it in step.started.targets))
        return next(exact, steps[0]) if len(steps) > 1 else next(iter(steps), None)

    def _hold(self, step: _Step, output: TargetOutput, display: LiveDisplay) -> bool:
        # One host has nothing to be grouped with, and its operator wants to see it at work.
        is_watched = not self._is_preview and len(step.started.targets) == 1
        if not self._holds_changes or is_watched or output.kind not in _OF_RESOURCES:
            return False
        name = output.target.name
        step.said.setdefault(name, []).append((output.kind, sys.intern(str(output.text))))
        if output.kind is OutputKind.FAILURE and not self._is_preview:
            # Told at once, while there is time to press Ctrl-C, but for each resource only once.
            resource = output.text.partition(": failed: ")[0].replace(name, "")
            if resource not in self._failures:
                self._failures.add(resource)
                first = output.text.partition("\n")[0]
                display.say(Line(f"{name} | {first}", "red"))
        return True

    def _release(self, step: _Step) -> list[Line]:
        new, step.unshown = step.unshown, set()
        finished = [it for it in step.started.targets if it.name in step.finished]
        lines: Iterable[Line] = ()
        if step.said:
            from orchestrator.cli.output.changes import change_lines

            lines = change_lines({it: step.said.get(it.name, ()) for it in finished}, new)
        results = [step.finished[it.name] for it in finished if it.name in new]
        return [*lines, *(folded_blocks(results, self._describe) if self._describe else ())]
