"""What is done to one target, and what it is given to do it with."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import trio

from orchestrator.errors import OrchError
from orchestrator.fleet.events import Observer, Output, OutputKind
from orchestrator.fleet.learned import Learned
from orchestrator.fleet.result import Result
from orchestrator.inventory.target import Target
from transports.base import Shell


class ActionError(OrchError):
    """An OrchError that also has one of Bolt's issue codes."""

    def __init__(
        self, message: str, *, kind: str, issue_code: str, details: dict[str, Any] | None = None
    ) -> None:
        super().__init__(message, kind=kind, details=details)
        self.issue_code = issue_code


@dataclass
class Findings:
    """What is known of a target so far. It outlives a timeout, Ctrl-C or a lost connection."""

    value: dict[str, Any]
    may_have_changed: bool = False
    time_limit: trio.CancelScope = field(default_factory=trio.CancelScope)
    learned: Learned = field(default_factory=Learned)


class Visit:
    """One action's stay on one target."""

    is_canary = False

    def __init__(
        self, target: Target, shell: Shell, findings: Findings, observer: Observer
    ) -> None:
        self.target = target
        self.shell = shell
        self._findings = findings
        self._observer = observer

    @property
    def value(self) -> dict[str, Any]:
        """The result's `value`. Fill it with JSON data as soon as each part is known."""
        return self._findings.value

    @property
    def learned(self) -> Learned:
        return self._findings.learned

    def emit(self, kind: OutputKind, text: str) -> None:
        """Show whole lines at once. They are not kept: the result has only `value`."""
        self._observer.happened(self.target, Output(kind, text))

    def progress(self, done: int, total: int) -> None:
        """Tell how many bytes of a transfer have been copied."""
        self._observer.progressed(self.target, done, total)

    @contextmanager
    def clock_stopped(self) -> Iterator[None]:
        """For time that is spent waiting for the controller, and so is not the target's."""
        scope = self._findings.time_limit
        left, scope.deadline = scope.deadline - trio.current_time(), math.inf
        try:
            yield
        finally:
            scope.deadline = trio.current_time() + left

    def may_change(self) -> None:
        """Call before the first step that could change the target."""
        self._findings.may_have_changed = True

    def changed_nothing(self) -> None:
        """Take `may_change` back, on learning that no such step began."""
        self._findings.may_have_changed = False


def first_line(text: str) -> str:
    first, *more = text.strip().split("\n")
    return f"{first} ..." if more else first


class Action(ABC):
    """One instance serves all targets at once, so state about a target belongs in its visit."""

    name: str
    """The result's `action`, such as "command"."""

    object: str | None = None
    """The result's `object`, such as the command's text."""

    is_preview = False
    """A preview changes nothing, so it gets no health check and no canary unless asked."""

    default_canary = 0
    """How many targets go first when `--canary` is not given."""

    result_type: type[Result] = Result

    only_prepares = False
    """In a plan, success in such a step does not yet make the target one that has succeeded."""

    can_be_delegated = True
    """Whether a cluster's worker may perform it, from a pickle and copies of its files."""

    watcher = Observer()
    """For an action whose targets wait for one another."""

    @property
    def label(self) -> str:
        """What a plan calls the step, on one line."""
        if not self.object:
            return self.name.replace("_", " ")
        return f"{self.name} {first_line(self.object)}"

    @property
    def recorded_object(self) -> str | None:
        """The part of `object` that the history may keep."""
        return self.object

    @property
    def logged_object(self) -> str | None:
        return self.object

    def closing_warnings(self) -> list[str]:
        """What can be said only once every target has had its turn."""
        return []

    async def settled_for(
        self, target: Target, warn: Callable[[str], None]
    ) -> tuple[Target, "Action"]:
        """What is left for a cluster's worker, once the controller has done what only it can."""
        return target, self

    @abstractmethod
    async def perform(self, visit: Visit) -> None:
        """Return for success; raise OrchError or let a TransportError pass to fail the target."""
