"""Types that are about another type: of types, secrets, iteration, calls and conversion."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from orchestrator.language import limits
from orchestrator.language.types.bounds import check_count, type_parameter
from orchestrator.language.types.containers import (
    EMPTY,
    HashType,
    SequenceType,
    StructType,
    TupleType,
)
from orchestrator.language.types.scalars import (
    ANY,
    EnumType,
    IntegerType,
    PatternType,
    StringType,
)
from orchestrator.language.types.unions import is_assignable, unaliased, variant
from orchestrator.language.values import (
    ObjectValue,
    PuppetError,
    Sensitive,
    Type,
    ValueIterator,
    is_integer,
)
from orchestrator.language.values.marks import marked
from orchestrator.secrecy import SecretText


@dataclass(eq=False)
class _Wrapper(Type):
    inner: Type = ANY

    def covers(self, other: Type) -> bool:
        return isinstance(other, type(self)) and is_assignable(self.inner, other.inner)

    def parameters(self) -> list[Any]:
        return [] if self.inner is ANY else [self.inner]

    def given(self, arguments: list[Any]) -> Type:
        check_count(self.name, arguments, 1, 1)
        return type(self)(type_parameter(self.name, arguments[0]))


class TypeType(_Wrapper):
    name = "Type"

    def is_instance(self, value: Any) -> bool:
        return isinstance(value, Type) and (self.inner is ANY or is_assignable(self.inner, value))


class SensitiveType(_Wrapper):
    name = "Sensitive"

    def is_instance(self, value: Any) -> bool:
        return isinstance(value, Sensitive) and self.inner.is_instance(value.value)

    def given(self, arguments: list[Any]) -> Type:
        """Without sizes and ranges, which would let a match tell something about the secret."""
        from orchestrator.language.types.inference import generalize

        return generalize(super().given(arguments))


class IteratorType(_Wrapper):
    name = "Iterator"

    def is_instance(self, value: Any) -> bool:
        return isinstance(value, ValueIterator) and all(map(self.inner.is_instance, value))


def elements(value: Any) -> Iterable[Any] | None:
    """What iterating over a value yields; None if it cannot be iterated over."""
    items = marked(list(value)) if isinstance(value, SecretText) else _elements(value)
    if isinstance(items, range):
        limits.check_count(items.stop - items.start)
    return items


def _elements(value: Any) -> Iterable[Any] | None:
    if isinstance(value, (list, str, ValueIterator)):
        return value
    if isinstance(value, dict):
        return [[key, item] for key, item in value.items()]
    if isinstance(value, ObjectValue):
        return value.elements()
    if is_integer(value):
        return range(value) if value >= 0 else None
    kind = unaliased(value) if isinstance(value, Type) else None
    if isinstance(kind, IntegerType) and all(map(math.isfinite, kind.bounds)):
        return range(int(kind.bounds.low), int(kind.bounds.high) + 1)
    return kind.values if isinstance(kind, EnumType) else None


class IterableType(_Wrapper):
    name = "Iterable"

    def is_instance(self, value: Any) -> bool:
        if self.inner is ANY:
            return isinstance(value, dict) or _elements(value) is not None
        items = elements(value)
        return items is not None and all(map(self.inner.is_instance, items))

    def covers(self, other: Type) -> bool:
        element: Type
        if isinstance(other, (SequenceType, HashType)) and other.size == EMPTY:
            return True
        if isinstance(other, (IterableType, IteratorType)):
            element = other.inner
        elif isinstance(other, SequenceType):
            element = variant(list(other.places))
        elif isinstance(other, HashType):
            element = TupleType((other.key, other.value))
        elif isinstance(other, StructType):
            values = variant([member.type for member in other.members.values()])
            element = TupleType((StringType(), values))
        elif isinstance(other, (StringType, EnumType, PatternType)):
            element = StringType()
        elif isinstance(other, IntegerType):
            element = IntegerType()
        else:
            return False
        return is_assignable(self.inner, element)


@dataclass(eq=False)
class CallableType(Type):
    """The type of a lambda. A lambda is never a value, so only assignability matters."""

    arguments: TupleType | None = None
    returns: Type | None = None
    name = "Callable"

    def is_instance(self, value: Any) -> bool:
        return False

    def covers(self, other: Type) -> bool:
        if not isinstance(other, CallableType):
            return False
        if not is_assignable(self.returns or ANY, other.returns or ANY):
            return False
        if self.arguments is None or other.arguments is None:
            return self.arguments is None
        return is_assignable(other.arguments, self.arguments)

    def parameters(self) -> list[Any]:
        arguments = self.arguments.parameters() if self.arguments else []
        return [arguments, self.returns] if self.returns else arguments

    def given(self, arguments: list[Any]) -> Type:
        if len(arguments) == 2 and isinstance(arguments[0], list):
            returns = type_parameter(self.name, arguments[1])
            return CallableType(TupleType().given(arguments[0]), returns)
        return CallableType(TupleType().given(arguments))


@dataclass(eq=False)
class InitType(Type):
    """The values from which `new` can make the target type."""

    target: Type | None = None
    extra_arguments: tuple[Any, ...] = ()
    name = "Init"

    def is_instance(self, value: Any) -> bool:
        from orchestrator.language.types.conversions import convert

        if self.target is None:
            return True
        attempts = [[value, *self.extra_arguments]]
        if isinstance(value, list) and not self.extra_arguments:
            attempts.append(value)
        for arguments in attempts:
            try:
                convert(self.target, arguments)
            except PuppetError:
                continue
            return True
        return False

    def covers(self, other: Type) -> bool:
        return self.target is None or other == self or is_assignable(self.target, other)

    def parameters(self) -> list[Any]:
        return [self.target, *self.extra_arguments] if self.target else []

    def given(self, arguments: list[Any]) -> Type:
        return InitType(type_parameter(self.name, arguments[0]), tuple(arguments[1:]))
