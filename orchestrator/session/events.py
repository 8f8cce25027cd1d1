"""What a session tells its `on_event` as it works, and what it puts to its `ask`."""

from collections.abc import Callable
from typing import Literal

import msgspec

from orchestrator.fleet.events import Observer, Output, OutputKind
from orchestrator.fleet.result import Result
from orchestrator.inventory.target import Target
from orchestrator.session.results import Results


class Message(msgspec.Struct, frozen=True):
    """A warning that is about no one target, or something that Puppet code or a plan has said."""

    # message, verbose, trace, debug, info, notice, warn, error or fatal
    level: str
    text: str


class PlanStarted(msgspec.Struct, frozen=True):
    name: str


class StepStarted(msgspec.Struct, frozen=True):
    """An action is about to go out to its targets. A plan has many steps, any other call one."""

    label: str
    targets: tuple[Target, ...]
    # True within a plan's `without_default_logging`.
    quiet: bool = False


class StepFinished(msgspec.Struct, frozen=True):
    step: StepStarted
    results: Results[Result]


class TargetStarted(msgspec.Struct, frozen=True):
    target: Target


class TargetOutput(msgspec.Struct, frozen=True):
    """One or more whole lines, with no newline after the last."""

    target: Target
    kind: OutputKind
    text: str


class TargetProgress(msgspec.Struct, frozen=True):
    """So many bytes of a transfer have been copied."""

    target: Target
    done: int
    total: int


class TargetFinished(msgspec.Struct, frozen=True):
    result: Result


class BuildProgress(msgspec.Struct, frozen=True):
    """How far `runtime_build` has come. `total` is in bytes, and 0 where it is not known."""

    stage: str
    done: int
    total: int


class ModuleProgress(msgspec.Struct, frozen=True):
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


class Question(msgspec.Struct, frozen=True):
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
