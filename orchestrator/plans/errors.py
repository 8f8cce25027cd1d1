"""How a plan fails."""

from typing import Any

from orchestrator.errors import OrchError, Position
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

    @property
    def value(self) -> ErrorValue:
        return ErrorValue(self.message, self.kind, self.details, self.issue_code)
