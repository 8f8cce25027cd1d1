"""The types of arrays and hashes."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from orchestrator.language.types.bounds import (
    ANY_SIZE,
    Bounds,
    bad_parameter,
    check_count,
    read_size,
    type_parameter,
)
from orchestrator.language.types.scalars import ANY, StringType, string_values
from orchestrator.language.types.unions import NotUndefType, OptionalType, is_assignable
from orchestrator.language.values import Type, flatten

EMPTY = Bounds(0, 0)


@dataclass(eq=False, kw_only=True)
class CollectionType(Type):
    size: Bounds | None = None
    name = "Collection"

    @property
    def sizes(self) -> Bounds:
        return self.size or ANY_SIZE

    def is_instance(self, value: Any) -> bool:
        return isinstance(value, (list, dict)) and self.sizes.holds(len(value))

    def covers(self, other: Type) -> bool:
        return isinstance(other, CollectionType) and self.sizes.covers(other.sizes)

    def parameters(self) -> list[Any]:
        return self.size.parameters() if self.size else []

    def given(self, arguments: list[Any]) -> Type:
        return CollectionType(size=read_size(self.name, arguments))


class SequenceType(CollectionType):
    """What Array and Tuple share: a type for each place, of which the last repeats."""

    @property
    def places(self) -> tuple[Type, ...]:
        raise NotImplementedError

    def at(self, index: int) -> Type:
        places = self.places
        return places[min(index, len(places) - 1)]

    def covers(self, other: Type) -> bool:
        if not isinstance(other, SequenceType) or not super().covers(other):
            return False
        count = int(min(max(len(self.places), len(other.places)), other.sizes.high))
        return all(is_assignable(self.at(index), other.at(index)) for index in range(count))


@dataclass(eq=False)
class ArrayType(SequenceType):
    element: Type = ANY
    name = "Array"

    @property
    def places(self) -> tuple[Type, ...]:
        return (self.element,)

    def is_instance(self, value: Any) -> bool:
        if not isinstance(value, list) or (self.size and not self.size.holds(len(value))):
            return False
        return self.element is ANY or all(map(self.element.is_instance, value))

    def parameters(self) -> list[Any]:
        size = super().parameters()
        if self.size == EMPTY or (self.element is ANY and self.size is None):
            return size
        return [self.element, *size]

    def given(self, arguments: list[Any]) -> Type:
        if len(arguments) == 2 and not isinstance(arguments[0], Type):
            return ArrayType(size=read_size(self.name, arguments))
        element = type_parameter(self.name, arguments[0])
        return ArrayType(element, size=read_size(self.name, arguments[1:]))


@dataclass(eq=False)
class TupleType(SequenceType):
    elements: tuple[Type, ...] = ()
    name = "Tuple"

    @property
    def places(self) -> tuple[Type, ...]:
        return self.elements or (ANY,)

    @property
    def sizes(self) -> Bounds:
        count = len(self.elements)
        return self.size or (Bounds(count, count) if count else ANY_SIZE)

    def is_instance(self, value: Any) -> bool:
        return (
            isinstance(value, list)
            and self.sizes.holds(len(value))
            and all(self.at(index).is_instance(item) for index, item in enumerate(value))
        )

    def parameters(self) -> list[Any]:
        return [*self.elements, *super().parameters()]

    def given(self, arguments: list[Any]) -> "TupleType":
        arguments = flatten(arguments)
        sized = (index for index, each in enumerate(arguments) if not isinstance(each, Type))
        count = next(sized, len(arguments))
        return TupleType(tuple(arguments[:count]), size=read_size(self.name, arguments[count:]))


@dataclass(eq=False)
class HashType(CollectionType):
    key: Type = ANY
    value: Type = ANY
    name = "Hash"

    def is_instance(self, value: Any) -> bool:
        return (
            isinstance(value, dict)
            and (self.size is None or self.size.holds(len(value)))
            and (self.key is ANY or all(map(self.key.is_instance, value)))
            and (self.value is ANY or all(map(self.value.is_instance, value.values())))
        )

    def covers(self, other: Type) -> bool:
        if isinstance(other, StructType):
            return super().covers(other) and all(
                self.key.is_instance(key) and is_assignable(self.value, member.type)
                for key, member in other.members.items()
            )
        if not isinstance(other, HashType) or not super().covers(other):
            return False
        return other.size == EMPTY or (
            is_assignable(self.key, other.key) and is_assignable(self.value, other.value)
        )

    def parameters(self) -> list[Any]:
        size = super().parameters()
        if self.size == EMPTY or (self.key is ANY and self.value is ANY and self.size is None):
            return size
        return [self.key, self.value, *size]

    def given(self, arguments: list[Any]) -> Type:
        check_count(self.name, arguments, 2, 4)
        if not isinstance(arguments[0], Type):
            return HashType(size=read_size(self.name, arguments))
        key, value = (type_parameter(self.name, each) for each in arguments[:2])
        return HashType(key, value, size=read_size(self.name, arguments[2:]))


class Member(NamedTuple):
    type: Type
    # None if the key does not say, which leaves it to whether the type takes undef.
    declared_optional: bool | None = None

    @property
    def optional(self) -> bool:
        if self.declared_optional is None:
            return self.type.is_instance(None)
        return self.declared_optional


@dataclass(eq=False)
class StructType(CollectionType):
    members: dict[str, Member]
    name = "Struct"

    @property
    def sizes(self) -> Bounds:
        return Bounds(sum(not each.optional for each in self.members.values()), len(self.members))

    def is_instance(self, value: Any) -> bool:
        return (
            isinstance(value, dict)
            and value.keys() <= self.members.keys()
            and all(
                member.type.is_instance(value[key]) if key in value else member.optional
                for key, member in self.members.items()
            )
        )

    def covers(self, other: Type) -> bool:
        if isinstance(other, HashType):
            required = [each.type for each in self.members.values() if not each.optional]
            return (
                super().covers(other)
                and (not required or is_assignable(StringType(), other.key))
                and all(is_assignable(each, other.value) for each in required)
            )
        if not isinstance(other, StructType) or not other.members.keys() <= self.members.keys():
            return False
        return all(
            (member.optional or not theirs.optional) and is_assignable(member.type, theirs.type)
            if (theirs := other.members.get(key))
            else member.optional
            for key, member in self.members.items()
        )

    def parameters(self) -> list[Any]:
        written: dict[Any, Type] = {}
        for key, member in self.members.items():
            if member.optional == member.type.is_instance(None):
                written[key] = member.type
            else:
                modifier = OptionalType if member.optional else NotUndefType
                written[modifier(StringType(value=key))] = member.type
        return [written] if written else []

    def given(self, arguments: list[Any]) -> Type:
        check_count(self.name, arguments, 1, 1)
        if not isinstance(arguments[0], dict):
            raise bad_parameter(self.name, "a Hash", arguments[0])
        members = {}
        for key, kind in arguments[0].items():
            name, optional = key, None
            if isinstance(key, Type):
                optional = isinstance(key, OptionalType)
                inner = key.inner if isinstance(key, (OptionalType, NotUndefType)) else key
                names = string_values(inner or ANY)
                name = names[0] if len(names) == 1 else None
            if not name or not isinstance(name, str):
                raise bad_parameter(self.name, "keys that are non-empty strings", key)
            members[name] = Member(type_parameter(self.name, kind), optional)
        return StructType(members)
