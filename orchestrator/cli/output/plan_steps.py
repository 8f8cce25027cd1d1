"""How a plan's steps and messages read as it runs."""

from functools import singledispatch

from orchestrator import (
    CommandResult,
    Event,
    Message,
    PlanStarted,
    Result,
    StepFinished,
    StepStarted,
    TaskResult,
)
from orchestrator.cli.output.live import LiveDisplay
from orchestrator.cli.output.logs import log_to_file
from orchestrator.cli.output.plan_ending import FailureKey, failure_key
from orchestrator.cli.output.results import folded_blocks
from orchestrator.cli.output.screen import Line, counted, to_json
from orchestrator.folding import fold_names


class PlanWatch:
    def __init__(self, *, steps: bool, verbose: bool, preview: bool) -> None:
        """Without `steps`, only messages are shown."""
        self._steps = steps
        self._verbose = verbose
        self._is_preview = preview
        # So that the plan's ending need not repeat them.
        self.failures_shown: set[FailureKey] = set()

    def show(self, event: Event, display: LiveDisplay) -> bool:
        """True if nothing more is to be shown of it."""
        match event:
            case Message(level="message" | "verbose"):
                log_to_file(f"{event.level}: {event.text}")
                if self._verbose or event.level == "message":
                    display.show(Line(event.text))
                return True
            case PlanStarted() if self._steps:
                display.show(Line(f"Starting: plan {event.name}"))
            case StepStarted(quiet=False) if self._steps:
                names = ", ".join(fold_names(target.name for target in event.targets))
                display.show(Line(f"Starting: {event.label} on {names}"))
            case StepFinished(step=StepStarted(quiet=False), results=results) if self._steps:
                failed = results.failed
                self.failures_shown.update(failure_key(each.to_json()) for each in failed)
                ending = f"with {counted(len(failed), 'failure')} in {results.seconds:.2f} s"
                display.show(
                    *folded_blocks(list(filter(self._is_shown, results)), _describe),
                    Line(f"Finished: {event.step.label} {ending}", "red" if failed else ""),
                )
        return False

    def _is_shown(self, result: Result) -> bool:
        """What a task says under --noop is its preview."""
        tells = self._is_preview and isinstance(result, TaskResult) and result.object != "facts"
        return self._verbose or tells or not result.ok


@singledispatch
def _describe(result: Result) -> list[Line]:
    return _lines(result.value.get("_output"))


@_describe.register
def _describe_command(result: CommandResult) -> list[Line]:
    return [*_lines(result.stdout), *_lines(result.stderr, "yellow")]


@_describe.register
def _describe_task(result: TaskResult) -> list[Line]:
    if "_output" in result.data:
        return _lines(result.data["_output"])
    shown = {key: item for key, item in result.data.items() if not key.startswith("_")}
    return _lines(shown and to_json(shown, indent=2))


def _lines(text: object, style: str = "") -> list[Line]:
    return [Line(str(text).removesuffix("\n"), style)] if text else []
