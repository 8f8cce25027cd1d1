"""What a session tells its `on_event` as it works, and what it puts to its `ask`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from orchestrator.fleet.events import Observer, Output, OutputKind
from orchestrator.fleet.result import Result
from orchestrator.inventory.target import Target
from orchestrator.session.results import Results


@dataclass(frozen=True, slots=True)
class Message:
    """A warning that is about no one target, or something that Puppet code or a plan has said."""

    # message, verbose, trace, debug, info, notice, warn, error or fatal
    level: str
    text: str


@dataclass(frozen=True, slots=True)
class PlanStarted:
    name: str


@dataclass(frozen=True, slots=True)
class StepStarted:
    """An action is about to go out to its targets. A plan has many steps, any other call one."""

    label: str
    targets: tuple[Target, ...]
    # True within a plan's `without_default_logging`.
    quiet: bool = False


@dataclass(frozen=True, slots=True)
class StepFinished:
    step: StepStarted
    results: Results[Result]


@dataclass(frozen=True, slots=True)
class TargetStarted:
    target: Target


@dataclass(frozen=True, slots=True)
class TargetOutput:
    """One or more whole lines, with no newline after the last."""

    target: Target
    kind: OutputKind
    text: str


@dataclass(frozen=True, slots=True)
class TargetProgress:
    """So many bytes of a transfer have been copied."""

    target: Target
    done: int
    total: int


@dataclass(frozen=True, slots=True)
class TargetFinished:
    result: Result


@dataclass(frozen=True, slots=True)
class BuildProgress:
    """How far `runtime_build` has come. `total` is in bytes, and 0 where it is not known."""

    stage: str
    done: int
    total: int


@dataclass(frozen=True, slots=True)
class ModuleProgress:
    """How far `module_install` has come. `total` counts modules, and is 0 where it is not known."""

    stage: str
    done: int
    total: int


Event = (
    Message
    | PlanStarted
    | StepStarted
    | StepFinished
    | TargetStarted
    | TargetOutput
    | TargetProgress
    | TargetFinished
    | BuildProgress
    | ModuleProgress
)
OnEvent = Callable[[Event], object]


@dataclass(frozen=True, slots=True)
class Question:
    prompt: str
    # Whether the answer must not be shown as it is typed.
    secret: bool
    # An inventory's `prompt` plugin, a private key that has a passphrase, or a plan.
    asker: Literal["inventory", "key", "plan"]


# It may block. None means that nobody answers.
Ask = Callable[[Question], str | None]


class EventObserver(Observer):
    """Tells what a fan-out does as events."""

    def __init__(self, emit: OnEvent) -> None:
        self._emit = emit

    def started(self, target: Target) -> None:
        self._emit(TargetStarted(target))

    def happened(self, target: Target, output: Output) -> None:
        self._emit(TargetOutput(target, *output))

    def progressed(self, target: Target, done: int, total: int) -> None:
        self._emit(TargetProgress(target, done, total))

    def finished(self, result: Result) -> None:
        self._emit(TargetFinished(result))
