"""The types of single values: undef, booleans, numbers, strings and regular expressions."""

from dataclasses import dataclass
from typing import Any

from orchestrator.language.types.bounds import (
    ANY_SIZE,
    UNBOUNDED,
    Bounds,
    bad_parameter,
    check_count,
    read_bounds,
    read_size,
)
from orchestrator.language.values import (
    Binary,
    Default,
    Ordered,
    Regexp,
    Type,
    flatten,
    is_integer,
    is_number,
)


class AnyType(Type):
    def is_instance(self, value: Any) -> bool:
        return True

    def covers(self, other: Type) -> bool:
        return True


class PlainType(Type):
    """A type without parameters: the instances of some classes, and the types of some names."""

    def __init__(self, name: str, classes: tuple[type, ...], narrower: str = "") -> None:
        self.name = name
        self._classes = classes
        self._covered = {name, *narrower.split()}

    def is_instance(self, value: Any) -> bool:
        return isinstance(value, self._classes)

    def covers(self, other: Type) -> bool:
        return other.name in self._covered


_SCALAR_DATA = "ScalarData Integer Float Numeric Boolean String Enum Pattern"
ANY = AnyType()
UNDEF = PlainType("Undef", (type(None),))
DEFAULT_TYPE = PlainType("Default", (Default,))
BINARY = PlainType("Binary", (Binary,))
SCALAR_DATA = PlainType("ScalarData", (str, int, float), _SCALAR_DATA)
SCALAR = PlainType(
    "Scalar", (str, int, float, Regexp, Ordered), f"{_SCALAR_DATA} Regexp SemVer Timestamp Timespan"
)


@dataclass(eq=False)
class BooleanType(Type):
    value: bool | None = None
    name = "Boolean"

    def is_instance(self, value: Any) -> bool:
        return isinstance(value, bool) and self.value in (None, value)

    def covers(self, other: Type) -> bool:
        return isinstance(other, BooleanType) and self.value in (None, other.value)

    def parameters(self) -> list[Any]:
        return [] if self.value is None else [self.value]

    def given(self, arguments: list[Any]) -> Type:
        check_count(self.name, arguments, 1, 1)
        if not isinstance(arguments[0], bool):
            raise bad_parameter(self.name, "a Boolean", arguments[0])
        return BooleanType(arguments[0])


@dataclass(eq=False)
class NumberType(Type):
    bounds: Bounds = UNBOUNDED
    name = "Numeric"

    def is_instance(self, value: Any) -> bool:
        return is_number(value) and self.bounds.holds(value)

    def covers(self, other: Type) -> bool:
        return isinstance(other, type(self)) and self.bounds.covers(other.bounds)

    def parameters(self) -> list[Any]:
        return self.bounds.parameters()

    def given(self, arguments: list[Any]) -> Type:
        return NumberType(read_bounds(self.name, arguments, is_number, "a number"))


class IntegerType(NumberType):
    name = "Integer"

    def is_instance(self, value: Any) -> bool:
        return is_integer(value) and self.bounds.holds(value)

    def given(self, arguments: list[Any]) -> Type:
        return IntegerType(read_bounds(self.name, arguments))


class FloatType(NumberType):
    name = "Float"

    def is_instance(self, value: Any) -> bool:
        return isinstance(value, float) and self.bounds.holds(value)

    def given(self, arguments: list[Any]) -> Type:
        low, high = read_bounds(self.name, arguments, is_number, "a number")
        return FloatType(Bounds(float(low), float(high)))


@dataclass(eq=False)
class StringType(Type):
    size: Bounds | None = None
    # The type that is inferred for a string is of that string alone.
    value: str | None = None
    name = "String"

    def is_instance(self, value: Any) -> bool:
        if self.value is not None:
            return bool(value == self.value)
        return isinstance(value, str) and (self.size is None or self.size.holds(len(value)))

    def covers(self, other: Type) -> bool:
        if known := string_values(other):
            return all(map(self.is_instance, known))
        if self.value is not None or not isinstance(other, (StringType, EnumType, PatternType)):
            return False
        size = other.size if isinstance(other, StringType) else None
        return (self.size or ANY_SIZE).covers(size or ANY_SIZE)

    def parameters(self) -> list[Any]:
        return self.size.parameters() if self.size else []

    def given(self, arguments: list[Any]) -> Type:
        return StringType(read_size(self.name, arguments))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, StringType) and vars(self) == vars(other)

    __hash__ = Type.__hash__


@dataclass(eq=False)
class EnumType(Type):
    values: tuple[str, ...] = ()
    ignore_case: bool = False
    name = "Enum"

    def is_instance(self, value: Any) -> bool:
        if not isinstance(value, str):
            return False
        if self.ignore_case:
            return any(value.lower() == each.lower() for each in self.values)
        return value in self.values

    def covers(self, other: Type) -> bool:
        if not self.values:
            return StringType().covers(other)
        if isinstance(other, EnumType) and other.ignore_case and not self.ignore_case:
            return False
        known = string_values(other)
        return bool(known) and all(map(self.is_instance, known))

    def parameters(self) -> list[Any]:
        return [*self.values, True] if self.ignore_case else list(self.values)

    def given(self, arguments: list[Any]) -> Type:
        values = flatten(arguments)
        ignore_case = bool(values) and isinstance(values[-1], bool) and values.pop()
        for value in values:
            if not isinstance(value, str):
                raise bad_parameter(self.name, "a String", value)
        return EnumType(tuple(sorted(set(values))), ignore_case)


def string_values(kind: Type) -> tuple[str, ...]:
    """The strings that a type lists; none if it does not list them."""
    if isinstance(kind, StringType) and kind.value is not None:
        return (kind.value,)
    return kind.values if isinstance(kind, EnumType) else ()


@dataclass(eq=False)
class RegexpType(Type):
    regexp: Regexp | None = None
    name = "Regexp"

    def is_instance(self, value: Any) -> bool:
        return isinstance(value, Regexp) and self.regexp in (None, value)

    def covers(self, other: Type) -> bool:
        return isinstance(other, RegexpType) and self.regexp in (None, other.regexp)

    def parameters(self) -> list[Any]:
        return [self.regexp] if self.regexp else []

    def given(self, arguments: list[Any]) -> Type:
        check_count(self.name, arguments, 1, 1)
        return RegexpType(_regexp(self.name, arguments[0]))


def _regexp(owner: str, argument: Any) -> Regexp:
    if not isinstance(argument, (str, Regexp)):
        raise bad_parameter(owner, "a String or Regexp", argument)
    return Regexp(argument) if isinstance(argument, str) else argument


@dataclass(eq=False)
class PatternType(Type):
    patterns: tuple[Regexp, ...] = ()
    name = "Pattern"

    def is_instance(self, value: Any) -> bool:
        if not isinstance(value, str):
            return False
        return not self.patterns or any(pattern.search(value) for pattern in self.patterns)

    def covers(self, other: Type) -> bool:
        if not self.patterns:
            return StringType().covers(other)
        if isinstance(other, PatternType):
            return set(self.patterns) == set(other.patterns)
        known = string_values(other)
        return bool(known) and all(map(self.is_instance, known))

    def parameters(self) -> list[Any]:
        return list(self.patterns)

    def given(self, arguments: list[Any]) -> Type:
        patterns: list[Regexp] = []
        for argument in flatten(arguments):
            if isinstance(argument, (PatternType, RegexpType)):
                patterns += argument.parameters()
            else:
                patterns.append(_regexp(self.name, argument))
        return PatternType(tuple(patterns))
