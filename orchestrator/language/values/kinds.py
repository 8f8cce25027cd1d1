"""The values that Python has no class for, and when two values are the same."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

from orchestrator.language.values.marks import Markable, SecretFloat, SecretInteger, marked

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

    def __post_init__(self) -> None:
        # So that it stays a secret once it is unwrapped.
        object.__setattr__(self, "value", marked(self.value))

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
class Binary(Markable):
    data: bytes

    def __str__(self) -> str:
        import base64

        return base64.b64encode(self.data).decode()


class Match(Protocol):
    def group(self, index: int | str, /) -> Any: ...
    def groups(self) -> tuple[Any, ...]: ...
    def start(self) -> int: ...
    def end(self) -> int: ...


@dataclass(frozen=True)
class Regexp(Markable):
    """A regular expression in Ruby's syntax. `source` has no enclosing slashes."""

    source: str

    @cached_property
    def compiled(self) -> Any:
        from orchestrator.language.values.regexp import compile_pattern

        return compile_pattern(self.source)

    def search(self, text: str) -> Match | None:
        from orchestrator.language.values.regexp import search

        match: Match | None = search(self.compiled, text)
        return match

    def captures(self, text: str) -> list[str | None] | None:
        """`$0`, `$1`... of the first match."""
        match = self.search(text)
        return [match.group(0), *match.groups()] if match else None

    def __str__(self) -> str:
        from orchestrator.language.values.regexp import literal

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


class Ordered(Markable):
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


class LookupContextValue(ObjectValue):
    """What Hiera hands to a backend, as far as the types need to know it."""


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
    if kind is int or kind is SecretInteger:
        return _IntegerKey(value) if value in (0, 1) else value
    if kind is float or kind is SecretFloat:
        return _FloatKey(value)
    if kind is list:
        return _ArrayKey(value)
    return _HashKey(value) if isinstance(value, dict) else value


def flatten(values: Iterable[Any]) -> list[Any]:
    flat: list[Any] = []
    for value in values:
        if isinstance(value, list):
            flat += flatten(value)
        else:
            flat.append(value)
    return flat
