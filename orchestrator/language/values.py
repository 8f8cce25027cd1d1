"""The values of the Puppet language, and how they compare.

undef, booleans, numbers, strings, arrays and hashes are None, bool, int, float, str, list and dict.
Values are never changed in place. Python differs from Puppet in two ways that matter:
`True == 1 == 1.0`, so compare with `equals` or `identical` rather than `==`; and not everything
can be a key, so every key that may not be a string goes through `hash_key`.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

MIN_INTEGER = -(2**63)
MAX_INTEGER = 2**63 - 1


class PuppetError(Exception):
    """A fault in a manifest. The evaluator adds the position of the expression that raised it."""

    def __init__(self, message: str, *, hint: str | None = None) -> None:
        super().__init__(message)
        self.hint = hint


class Default:
    """The class of the keyword `default`, whose one instance is DEFAULT."""

    def __str__(self) -> str:
        return "default"

    def __reduce__(self) -> str:
        return "DEFAULT"


DEFAULT = Default()


@dataclass(frozen=True, repr=False)
class Sensitive:
    value: Any

    def __repr__(self) -> str:
        return "Sensitive [value redacted]"

    def __hash__(self) -> int:
        return hash(fingerprint(self.value))


@dataclass(frozen=True)
class Deferred:
    """A function call that is left for the target to make."""

    name: str
    arguments: list[Any]

    def __hash__(self) -> int:
        return hash(self.name)


@dataclass(frozen=True)
class Binary:
    data: bytes

    def __str__(self) -> str:
        import base64

        return base64.b64encode(self.data).decode()


class ByteString(str):
    """A String that Ruby holds as bytes, which a catalog's JSON shows as a Binary."""


class Match(Protocol):
    def group(self, index: int | str, /) -> Any: ...
    def groups(self) -> tuple[Any, ...]: ...
    def start(self) -> int: ...
    def end(self) -> int: ...


@dataclass(frozen=True)
class Regexp:
    """A regular expression in Ruby's syntax. `source` has no enclosing slashes."""

    source: str

    @cached_property
    def compiled(self) -> Any:
        from orchestrator.language.regexp import compile_pattern

        return compile_pattern(self.source)

    def search(self, text: str) -> Match | None:
        from orchestrator.language.regexp import search

        match: Match | None = search(self.compiled, text)
        return match

    def captures(self, text: str) -> list[str | None] | None:
        """`$0`, `$1`... of the first match."""
        match = self.search(text)
        return [match.group(0), *match.groups()] if match else None

    def __str__(self) -> str:
        from orchestrator.language.regexp import literal

        return literal(self.source)


class Type:
    """A data type, which is a value too. The `types` package holds the kinds."""

    name = "Any"

    def is_instance(self, value: Any) -> bool:
        raise NotImplementedError

    def covers(self, other: "Type") -> bool:
        """Whether all of `other`, which is no alias or union, is within this type.

        This is one step of `types.is_assignable`, which is what callers want.
        """
        return type(other) is type(self)

    def parameters(self) -> list[Any]:
        """What is written between the brackets."""
        return []

    def given(self, arguments: list[Any]) -> "Type":
        """This type with parameters."""
        raise PuppetError(f"The type {self.name} takes no parameters")

    def __str__(self) -> str:
        from orchestrator.language.types.printing import type_text

        return type_text(self)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Type)
            and self.name == other.name
            and identical(self.parameters(), other.parameters())
        )

    def __hash__(self) -> int:
        return hash(self.name)


class Ordered:
    """A value with an order of its own: a time, a duration or a version."""

    def compare_to(self, other: Any) -> int | None:
        """Negative, zero or positive; None if the two cannot be compared."""
        raise NotImplementedError


class ValueSet:
    """A value that stands for many, as the right side of `=~` and `in`: a version range."""

    def includes(self, value: Any) -> bool:
        raise NotImplementedError


class ObjectValue:
    """A value that is defined outside the language, such as a plan's Target."""

    def own_type(self) -> Type:
        raise NotImplementedError

    def method(self, name: str) -> Callable[..., Any] | None:
        """The function that `$value.name` calls, which comes before any other of that name."""
        return None

    def elements(self) -> list[Any] | None:
        """What iterating over it yields, if it can be iterated over."""
        return None


@dataclass(frozen=True, eq=False)
class ValueIterator:
    """What `reverse_each` and `step` return without a block."""

    items: Iterable[Any]

    def __iter__(self) -> Iterator[Any]:
        return iter(self.items)


def is_true(value: Any) -> bool:
    return value is not None and value is not False


def is_integer(value: Any) -> bool:
    return isinstance(value, int) and not isinstance(value, bool)


def is_number(value: Any) -> bool:
    return isinstance(value, (int, float)) and not isinstance(value, bool)


def fingerprint(value: Any) -> Hashable:
    """Something hashable that is equal for exactly those values that are `identical`."""
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return (bool, value)
    if isinstance(value, int):
        return int(value)
    if isinstance(value, float):
        return (float, float(value))
    if isinstance(value, list):
        return (list, *map(fingerprint, value))
    if isinstance(value, dict):
        return frozenset((fingerprint(key), fingerprint(item)) for key, item in value.items())
    hashable: Hashable = value
    return hashable


def identical(left: Any, right: Any) -> bool:
    """Strict equality, as of hash keys: case counts, and 1 is not 1.0."""
    return fingerprint(left) == fingerprint(right)


class _Key:
    """Makes a built-in value a key that only an identical value finds. It is otherwise as ever."""

    def __hash__(self) -> int:
        return hash((_Key, fingerprint(self)))


class _IntegerKey(_Key, int): ...


class _FloatKey(_Key, float): ...


class _ArrayKey(_Key, list[Any]): ...  # type: ignore[misc]


class _HashKey(_Key, dict[Any, Any]): ...  # type: ignore[misc]


def hash_key(value: Any) -> Any:
    """The form in which a value is stored or looked up as a key. Keys need no unwrapping."""
    kind = type(value)
    if kind is str:
        return value
    if kind is int:
        return _IntegerKey(value) if value in (0, 1) else value
    if kind is float:
        return _FloatKey(value)
    if kind is list:
        return _ArrayKey(value)
    return _HashKey(value) if isinstance(value, dict) else value


_ASCII_LOWER = {code: code + 32 for code in range(ord("A"), ord("Z") + 1)}


def _fold(text: str) -> str:
    return text.lower() if text.isascii() else text.translate(_ASCII_LOWER)


def equals(left: Any, right: Any) -> bool:
    """The operator `==`: the case of ASCII letters does not count, and 1 is 1.0."""
    if isinstance(left, str):
        return isinstance(right, str) and (left == right or _fold(left) == _fold(right))
    if left is None or isinstance(left, bool) or isinstance(right, bool):
        return left is right
    if isinstance(left, list):
        return isinstance(right, list) and len(left) == len(right) and all(map(equals, left, right))
    if isinstance(left, dict):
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


def flatten(values: Iterable[Any]) -> list[Any]:
    flat: list[Any] = []
    for value in values:
        if isinstance(value, list):
            flat += flatten(value)
        else:
            flat.append(value)
    return flat
