"""The operators that compare and match values."""

from collections.abc import Iterable
from typing import Any

from orchestrator.language.values.kinds import (
    DEFAULT,
    Binary,
    Ordered,
    PuppetError,
    Regexp,
    Type,
    ValueSet,
    is_integer,
    is_number,
)
from orchestrator.language.values.watched import note_listed

_ASCII_LOWER = {code: code + 32 for code in range(ord("A"), ord("Z") + 1)}


def _fold(text: str) -> str:
    return text.lower() if text.isascii() else text.translate(_ASCII_LOWER)


def equals(left: Any, right: Any) -> bool:
    """The operator `==`: the case of ASCII letters does not count, and 1 is 1.0."""
    if isinstance(left, str):
        return left == right or (isinstance(right, str) and _fold(left) == _fold(right))
    if left is None or isinstance(left, bool) or isinstance(right, bool):
        return left is right
    if isinstance(left, list):
        return isinstance(right, list) and len(left) == len(right) and all(map(equals, left, right))
    if isinstance(left, dict):
        if isinstance(right, dict) and left and right and left is not right:
            note_listed(left, right)
        return (
            isinstance(right, dict)
            and len(left) == len(right)
            and all(equals(item, right.get(key)) for key, item in left.items())
        )
    if isinstance(left, Ordered):
        return left.compare_to(right) == 0
    if isinstance(left, Type) and isinstance(right, Type):
        return relate("<=", left, right) and relate(">=", left, right)
    return bool(left == right)


def compare(left: Any, right: Any) -> int:
    """Negative, zero or positive, in the order of the operator `<`."""
    if isinstance(left, str) and isinstance(right, str):
        left, right = _fold(left), _fold(right)
    elif isinstance(left, Ordered) and (order := left.compare_to(right)) is not None:
        return order
    elif not (is_number(left) and is_number(right)):
        from orchestrator.language.types import label

        raise PuppetError(f"Cannot compare {label(left)} with {label(right)}")
    return int(left > right) - int(left < right)


def relate(operator: str, left: Any, right: Any) -> bool:
    """The operators `<`, `<=`, `>` and `>=`; between types they ask which includes which."""
    if isinstance(left, Type) and isinstance(right, Type):
        from orchestrator.language.types import is_assignable

        narrow, wide = (left, right) if operator[0] == "<" else (right, left)
        return is_assignable(wide, narrow) and (
            len(operator) == 2 or not is_assignable(narrow, wide)
        )
    order = compare(left, right)
    if order == 0:
        return len(operator) == 2
    return (order < 0) == (operator[0] == "<")


# A match with a regular expression is its captures, which the evaluator makes `$0`, `$1`...
Matched = bool | list[str | None]


def matches(value: Any, pattern: Any) -> Matched:
    """The operator `=~`."""
    if isinstance(pattern, Type):
        return pattern.is_instance(value)
    if isinstance(pattern, ValueSet):
        return pattern.includes(value)
    if isinstance(pattern, str):
        pattern = Regexp(pattern)
    if isinstance(pattern, Regexp) and isinstance(value, str):
        return pattern.captures(value) or False
    from orchestrator.language.types import label

    if isinstance(pattern, Regexp):
        raise PuppetError(f"Left match operand must result in a String value. Got {label(value)}.")
    raise PuppetError(
        f"Can not convert right match operand to a regular expression: {label(pattern)}"
    )


def case_matches(value: Any, option: Any) -> Matched:
    """Whether an option of a `case` or selector fits. Within an array or hash, `default` does."""
    if isinstance(option, Regexp):
        return isinstance(value, str) and (option.captures(value) or False)
    if isinstance(option, (Type, ValueSet)):
        return matches(value, option)
    if isinstance(option, list):
        if not isinstance(value, list) or len(value) != len(option):
            return False
        return _all_match(zip(value, option, strict=True))
    if isinstance(option, dict):
        if not isinstance(value, dict):
            return False
        return _all_match((value.get(key), item) for key, item in option.items())
    return option is DEFAULT or equals(value, option)


def _all_match(pairs: Iterable[tuple[Any, Any]]) -> Matched:
    result: Matched = True
    for value, option in pairs:
        matched = case_matches(value, option)
        if not matched:
            return False
        if matched is not True:
            result = matched
    return result


def is_in(needle: Any, haystack: Any) -> Matched:
    """The operator `in`."""
    if isinstance(haystack, str):
        if isinstance(needle, Regexp):
            return needle.captures(haystack) or False
        return isinstance(needle, str) and needle.lower() in haystack.lower()
    if isinstance(haystack, (list, dict)):
        if isinstance(needle, (Regexp, Type, ValueSet)):
            return next(filter(None, (case_matches(item, needle) for item in haystack)), False)
        return any(equals(item, needle) for item in haystack)
    if isinstance(haystack, Binary):
        if isinstance(needle, (Binary, str)):
            return (needle.encode() if isinstance(needle, str) else needle.data) in haystack.data
        return is_integer(needle) and 0 <= needle < 256 and needle in haystack.data
    return isinstance(haystack, ValueSet) and haystack.includes(needle)
