"""A plan's values and errors as JSON data."""

import math
from abc import ABC, abstractmethod
from typing import Any

from orchestrator.errors import InputError, OrchError
from orchestrator.language.formats.text import to_string
from orchestrator.language.functions.queries import Withheld
from orchestrator.language.types.rich import ErrorValue
from orchestrator.language.values import Sensitive, ValueIterator
from orchestrator.language.values.marks import unmarked
from orchestrator.language.values.watched import note_listed
from orchestrator.plans.errors import PlanError
from orchestrator.secrecy import REDACTED


class HasData(ABC):
    """An object that is shown as data, and not by its name."""

    @abstractmethod
    def as_data(self) -> Any: ...


def to_data(value: Any, *, reveal: bool = False) -> Any:
    """A target is its name, and a Sensitive is redacted unless `reveal` is set."""
    match value:
        case None | str() | int():
            return unmarked(value) if reveal else value
        case float() if math.isfinite(value):
            return unmarked(value) if reveal else value
        case list() | ValueIterator():
            return [to_data(item, reveal=reveal) for item in value]
        case dict():
            note_listed(value)
            return {to_string(key): to_data(item, reveal=reveal) for key, item in value.items()}
        case Sensitive() if reveal:
            return to_data(value.value, reveal=True)
        case Withheld() if not reveal:
            return REDACTED
        case HasData():
            return to_data(value.as_data(), reveal=reveal)
        case ErrorValue():
            error = {"kind": value.kind, "msg": value.msg, "details": value.details or {}}
            code = {"issue_code": value.issue_code} if value.issue_code else {}
            return to_data(error | code, reveal=reveal)
    return to_string(value)


def without_objects(value: Any) -> Any:
    """Targets and results become data. A Sensitive stays one, so that its receiver hides it."""
    if isinstance(value, list):
        return [without_objects(item) for item in value]
    if isinstance(value, dict):
        note_listed(value)
        return {key: without_objects(item) for key, item in value.items()}
    if isinstance(value, Withheld):
        value.refuse()
    return value if isinstance(value, Sensitive) else to_data(value)


def error_data(error: OrchError) -> dict[str, Any]:
    """Bolt's error object, for an error that ended a plan."""
    value = error.value if isinstance(error, PlanError) else None
    data: dict[str, Any] = to_data(value or ErrorValue(str(error), error.kind, error.details))
    if isinstance(error, PlanError | InputError) and error.position:
        data["details"] = error.position._asdict() | data["details"]
    return data
