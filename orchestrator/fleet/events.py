"""What can be watched while an action runs."""

import enum
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from orchestrator.fleet.result import Result
    from orchestrator.inventory.target import Target


class OutputKind(enum.Enum):
    STDOUT = enum.auto()
    STDERR = enum.auto()
    CHANGE = enum.auto()
    NOTICE = enum.auto()
    WARNING = enum.auto()
    FAILURE = enum.auto()


class Output(NamedTuple):
    """One or more whole lines about a target, with no newline after the last."""

    kind: OutputKind
    text: str


class Observer:
    """Hears of a fan-out as it goes. This one ignores everything."""

    def started(self, target: "Target") -> None:
        """The target has got its place in the window."""

    def happened(self, target: "Target", output: Output) -> None:
        """The action has something to say before it ends."""

    def progressed(self, target: "Target", done: int, total: int) -> None:
        """So many bytes of a transfer have been copied."""

    def finished(self, result: "Result") -> None:
        """Called once for every target, started or not."""


class Observers(Observer):
    def __init__(self, *observers: Observer) -> None:
        self._observers = observers

    def started(self, target: "Target") -> None:
        for observer in self._observers:
            observer.started(target)

    def happened(self, target: "Target", output: Output) -> None:
        for observer in self._observers:
            observer.happened(target, output)

    def finished(self, result: "Result") -> None:
        for observer in self._observers:
            observer.finished(result)

    def progressed(self, target: "Target", done: int, total: int) -> None:
        for observer in self._observers:
            observer.progressed(target, done, total)
