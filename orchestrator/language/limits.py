"""Bounds on what code may build, so that a runaway ends in an error. See docs/limits.md."""

from typing import Any, TypeVar

from orchestrator.language.values import Deferred, PuppetError, Sensitive

LONGEST_STRING = 128 << 20
MOST_ITEMS = 1_000_000
DEEPEST_VALUE = 100
MOST_NESTED_ITEMS = 5_000_000
MOST_CALLS = 2_000_000
MOST_INTERPOLATED_LOOKUPS = 20_000
# Of a field in a format, and of a random string.
WIDEST_FIELD = 100_000
LONGEST_TITLE = 1 << 20
_CONTAINERS = (list, dict, Sensitive, Deferred)
_Value = TypeVar("_Value")
# The number of values, of levels and of characters in a value.
_Size = tuple[int, int, int]


def sized(value: _Value) -> _Value:
    """The value, unless it is too long a String or Array."""
    if isinstance(value, str):
        check_length(len(value))
    elif isinstance(value, list):
        check_count(len(value))
    return value


def check_length(length: int) -> None:
    if length > LONGEST_STRING:
        raise PuppetError(f"This makes a String of more than {LONGEST_STRING >> 20} MiB")


def joined(pieces: list[str], separator: str = "") -> str:
    """Refuses too long a result before it takes the memory."""
    check_length(sum(map(len, pieces)) + len(separator) * (len(pieces) - 1))
    return separator.join(pieces)


def check_count(count: int) -> None:
    if count > MOST_ITEMS:
        raise PuppetError(f"This makes more than {MOST_ITEMS:,} items")


def width(size: int) -> int:
    if abs(size) > WIDEST_FIELD:
        raise PuppetError(f"A width or length can be at most {WIDEST_FIELD:,}, got {size}")
    return size


def check_nesting(value: Any) -> None:
    """Refuses what is too deep, or holds too many values, to walk through."""
    _measure(value, 0, {})


def check_printable(value: Any) -> None:
    """As `check_nesting`, and the strings in it must together fit in one."""
    check_length(_measure(value, 0, {})[2])


def _measure(part: Any, depth: int, measured: dict[int, _Size]) -> _Size:
    """`[$a, $a]` doubles a value at no cost, so a part that is shared is measured only once."""
    if not isinstance(part, _CONTAINERS):
        return 1, 0, len(part) if isinstance(part, str) else 0
    count, height, length = measured.get(id(part), (0, 1, 0))
    if depth + height > DEEPEST_VALUE:
        raise PuppetError(f"This value is nested more than {DEEPEST_VALUE} levels deep")
    if not count:
        count = 1
        for member in _members(part):
            inner_count, inner_height, inner_length = _measure(member, depth + 1, measured)
            count += inner_count
            height = max(height, inner_height + 1)
            length += inner_length
        if count > MOST_NESTED_ITEMS:
            raise PuppetError(f"This value holds more than {MOST_NESTED_ITEMS:,} values")
        measured[id(part)] = count, height, length
    return count, height, length


def _members(container: list[Any] | dict[Any, Any] | Sensitive | Deferred) -> list[Any]:
    if isinstance(container, Sensitive):
        return [container.value]
    if isinstance(container, Deferred):
        return container.arguments
    return [*container, *container.values()] if isinstance(container, dict) else container
