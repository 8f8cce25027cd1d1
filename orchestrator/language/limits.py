"""Bounds on what code may build, so that a runaway ends in an error. See docs/limits.md."""

from typing import Any, TypeVar

from orchestrator.language.values import PuppetError, Sensitive

LONGEST_STRING = 128 << 20
MOST_ITEMS = 1_000_000
DEEPEST_VALUE = 100
MOST_NESTED_ITEMS = 5_000_000
MOST_CALLS = 2_000_000
MOST_INTERPOLATED_LOOKUPS = 20_000
# Of a field in a format, and of a random string.
WIDEST_FIELD = 100_000
LONGEST_TITLE = 1 << 20
_Value = TypeVar("_Value")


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


def check_count(count: int) -> None:
    if count > MOST_ITEMS:
        raise PuppetError(f"This makes more than {MOST_ITEMS:,} items")


def width(size: int) -> int:
    if abs(size) > WIDEST_FIELD:
        raise PuppetError(f"A width or length can be at most {WIDEST_FIELD:,}, got {size}")
    return size


def check_nesting(value: Any) -> None:
    """Refuses what is too deep or too large to write out.

    `[$a, $a]` doubles a value at no cost, so a part that is shared is measured only once.
    """
    measured: dict[int, tuple[int, int]] = {}

    def measure(part: Any, depth: int) -> tuple[int, int]:
        """The number of values in it, and of levels."""
        if not isinstance(part, list | dict | Sensitive):
            return 1, 0
        count, height = measured.get(id(part), (0, 1))
        if depth + height > DEEPEST_VALUE:
            raise PuppetError(f"This value is nested more than {DEEPEST_VALUE} levels deep")
        if not count:
            count = 1
            for member in _members(part):
                inner_count, inner_height = measure(member, depth + 1)
                count, height = count + inner_count, max(height, inner_height + 1)
            if count > MOST_NESTED_ITEMS:
                raise PuppetError(f"This value holds more than {MOST_NESTED_ITEMS:,} values")
            measured[id(part)] = count, height
        return count, height

    measure(value, 0)


def _members(container: list[Any] | dict[Any, Any] | Sensitive) -> list[Any]:
    if isinstance(container, Sensitive):
        return [container.value]
    return [*container, *container.values()] if isinstance(container, dict) else container
