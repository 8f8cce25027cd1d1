"""The answer that every target gets, in Bolt's JSON shape."""

import enum
from dataclasses import dataclass, field
from typing import Any, ClassVar

from orchestrator.inventory.target import Target

BUG = "puppetlabs.tasks/exception-error"


class Outcome(enum.StrEnum):
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    UNREACHABLE = "unreachable"
    REFUSED = "refused"
    TIMED_OUT = "timed-out"
    LOST = "lost"
    INTERRUPTED = "interrupted"
    NOT_STARTED = "not-started"


@dataclass(frozen=True)
class Failure:
    outcome: Outcome
    kind: str
    message: str
    issue_code: str | None = None
    details: dict[str, Any] = field(default_factory=dict)

    @property
    def is_bug(self) -> bool:
        return self.kind == BUG

    def __str__(self) -> str:
        return self.message


@dataclass(frozen=True)
class Result:
    target: Target
    action: str
    object: str | None
    # What the action has found out, as JSON data.
    data: dict[str, Any]
    error: Failure | None = None
    may_have_changed: bool = False

    # True where the action itself takes every secret out, and knows better how.
    is_redacted: ClassVar[bool] = False

    @property
    def ok(self) -> bool:
        return self.error is None

    @property
    def outcome(self) -> Outcome:
        return self.error.outcome if self.error else Outcome.SUCCEEDED

    @property
    def value(self) -> dict[str, Any]:
        """What the JSON shows: the data, and any error as `_error`."""
        if self.error is None:
            return self.data
        known = {"outcome": self.outcome.value, "may_have_changed": self.may_have_changed}
        error = {
            "kind": self.error.kind,
            "msg": self.error.message,
            "details": self.error.details | known,
        }
        if self.error.issue_code:
            error["issue_code"] = self.error.issue_code
        return self.data | {"_error": error}

    @property
    def figures(self) -> str | None:
        """For the history. Only numbers and versions: any other text may be a secret."""
        return None

    @property
    def state(self) -> str | None:
        """For the history: `changed`, `drifted` or `unchanged`, where the action can tell."""
        return None

    def to_json(self) -> dict[str, Any]:
        return {
            "target": self.target.name,
            "action": self.action,
            "object": self.object,
            "status": "success" if self.ok else "failure",
            "value": self.value,
        }
