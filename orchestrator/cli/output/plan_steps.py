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
from orchestrator.cli.output.results import folded_blocks
from orchestrator.cli.output.screen import Line, counted, to_json
from orchestrator.folding import fold_names


def show_plan_event(event: Event, display: LiveDisplay, *, steps: bool, verbose: bool) -> bool:
    """True if nothing more is to be shown of it. Without `steps`, only messages are."""
    match event:
        case Message(level="message" | "verbose"):
            if verbose or event.level == "message":
                display.show(Line(event.text))
            return True
        case PlanStarted() if steps:
            display.show(Line(f"Starting: plan {event.name}"))
        case StepStarted(quiet=False) if steps:
            names = ", ".join(fold_names(target.name for target in event.targets))
            display.show(Line(f"Starting: {event.label} on {names}"))
        case StepFinished(step=StepStarted(quiet=False), results=results) if steps:
            failed = results.failed
            ending = f"with {counted(len(failed), 'failure')} in {results.seconds:.2f} s"
            display.show(
                *folded_blocks(results if verbose else failed, _describe),
                Line(f"Finished: {event.step.label} {ending}", "red" if failed else ""),
            )
    return False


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
