"""What a row can hold besides JSON, and the order of values, which is PostgreSQL's."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from orchestrator.secrecy import REDACTED

Row = dict[str, Any]
# The key of a row that may not exist, or may stand for many. It holds an `Unknown`.
IN_DOUBT = "?"
LACKS_FACTS = "[facts]"
LACKS_CATALOG = "[catalog]"


class _Absent:
    """Where a path leads nowhere. That is not JSON's null."""


ABSENT = _Absent()


@dataclass(frozen=True)
class Unknown:
    """A value, or the outcome of a test, that the store cannot tell."""

    # `{}` stands for the hosts, in both.
    cause: str
    way_forward: str
    host: str
    # What asking the host could supply: LACKS_FACTS, LACKS_CATALOG or a Ruby fact's name.
    lacks: str = ""


def is_withheld(value: Any) -> bool:
    if isinstance(value, str):
        return REDACTED in value
    if isinstance(value, dict):
        return any(map(is_withheld, value.values()))
    return isinstance(value, list) and any(map(is_withheld, value))


def dig(value: Any, path: tuple[str | int, ...]) -> Any:
    for step in path:
        if isinstance(value, dict):
            value = value.get(step, ABSENT)
        elif isinstance(value, list) and str(step).isdecimal() and len(str(step)) < 10:
            value = value[int(step)] if int(step) < len(value) else ABSENT
        else:
            return value if isinstance(value, Unknown) or value == REDACTED else ABSENT
    return value


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def rank(value: Any) -> tuple[Any, ...]:
    """A key to sort and to group by. It tells true from 1, and not 1 from 1.0."""
    match value:
        case None:
            return (0,)
        case str():
            return 1, value
        case bool():
            return 3, value
        case int() | float():
            return 2, value
        case list():
            return 4, len(value), *map(rank, value)
        case dict():
            return 5, len(value), *((key, rank(value[key])) for key in sorted(value))
    return (6,)


def timestamp(moment: float | datetime | None) -> str | None:
    """As PuppetDB writes a time. Such texts sort as their times do."""
    if moment is None:
        return None
    if not isinstance(moment, datetime):
        moment = datetime.fromtimestamp(moment, UTC)
    moment = moment.astimezone(UTC) if moment.tzinfo else moment
    return moment.replace(tzinfo=None).isoformat(timespec="milliseconds") + "Z"
