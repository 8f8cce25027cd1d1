"""The answer that every target gets, in Bolt's JSON shape."""

import enum
from dataclasses import dataclass, field
from typing import Any

from orchestrator.inventory.target import Target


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


@dataclass(frozen=True)
class Result:
    target: Target
    action: str
    object: str | None
    value: dict[str, Any]
    failure: Failure | None = None
    may_have_changed: bool = False

    @property
    def ok(self) -> bool:
        return self.failure is None

    @property
    def outcome(self) -> Outcome:
        return self.failure.outcome if self.failure else Outcome.SUCCEEDED

    def to_json(self) -> dict[str, Any]:
        value = self.value
        if failure := self.failure:
            known = {"outcome": failure.outcome.value, "may_have_changed": self.may_have_changed}
            error = {
                "kind": failure.kind,
                "msg": failure.message,
                "details": failure.details | known,
            }
            if failure.issue_code:
                error["issue_code"] = failure.issue_code
            value = value | {"_error": error}
        return {
            "target": self.target.name,
            "action": self.action,
            "object": self.object,
            "status": "success" if self.ok else "failure",
            "value": value,
        }
