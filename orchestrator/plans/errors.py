"""How a plan fails."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from orchestrator.errors import InputError, OrchError, Position
from orchestrator.language.types.rich import ErrorValue


class PlanError(OrchError):
    """A failure that `catch_errors` can catch, as opposed to a fault in the plan's code.

    Its details are language values, which `data.error_data` turns into JSON data.
    """

    def __init__(
        self,
        message: str,
        kind: str | None = None,
        details: dict[str, Any] | None = None,
        issue_code: str | None = None,
    ) -> None:
        super().__init__(message, kind=kind or "bolt/plan-failure", details=details)
        self.issue_code = issue_code
        self.position: Position | None = None
        # For people, where the message repeats what the steps have shown.
        self.summary: str | None = None

    @property
    def value(self) -> ErrorValue:
        return ErrorValue(self.message, self.kind, self.details, self.issue_code)


CODE_FAULT = "bolt/pal-error"
_GENERAL_KINDS = ("orch/input-error", "orch/compile-error", "orch/syntax-error")


@contextmanager
def faults_as(kind: str) -> Iterator[None]:
    """Gives a fault in a plan's code the kind that programs written for Bolt look for."""
    try:
        yield
    except InputError as error:
        if error.kind in _GENERAL_KINDS:
            error.kind = kind
        raise
