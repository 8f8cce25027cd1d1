"""The type of a value, in Puppet's three degrees of detail."""

from functools import reduce
from typing import Any

from orchestrator.language.types import rich, scalars
from orchestrator.language.types.bounds import Bounds
from orchestrator.language.types.containers import (
    EMPTY,
    ArrayType,
    HashType,
    Member,
    StructType,
    TupleType,
)
from orchestrator.language.types.names import DATA, RICH_DATA
from orchestrator.language.types.references import ClassType, ResourceType
from orchestrator.language.types.unions import (
    NotUndefType,
    OptionalType,
    VariantType,
    is_assignable,
    variant,
)
from orchestrator.language.types.wrappers import IteratorType, SensitiveType, TypeType
from orchestrator.language.values import ObjectValue, Regexp, Sensitive, Type, ValueIterator
from orchestrator.language.values.semver import SemVer, SemVerRange
from orchestrator.language.values.times import Duration
from orchestrator.language.values.uri import URI

_PLAIN = (
    scalars.UNDEF,
    scalars.DEFAULT_TYPE,
    scalars.BINARY,
    rich.DEFERRED,
    rich.ERROR,
    rich.SEMVER_RANGE,
)
_COMMON = (scalars.NumberType(), scalars.SCALAR_DATA, scalars.SCALAR, DATA, RICH_DATA, scalars.ANY)


def infer(value: Any) -> Type:
    """The detailed type, which keeps the type of each element."""
    if isinstance(value, list) and value:
        return TupleType(tuple(map(infer, value)))
    if isinstance(value, dict) and value:
        if all(isinstance(key, str) and key for key in value):
            return StructType({key: Member(infer(item), False) for key, item in value.items()})
        keys, items = ([infer(each) for each in side] for side in (value, value.values()))
        return HashType(variant(keys), variant(items), size=Bounds(len(value), len(value)))
    return infer_reduced(value)


def infer_reduced(value: Any) -> Type:
    """The type in which a collection's elements share one common type."""
    match value:
        case str():
            return scalars.StringType(value=value)
        case bool():
            return scalars.BooleanType(value)
        case int():
            return scalars.IntegerType(Bounds(value, value))
        case float():
            return scalars.FloatType(Bounds(value, value))
        case list() if value:
            return ArrayType(_common_of(value), size=Bounds(len(value), len(value)))
        case dict() if value:
            size = Bounds(len(value), len(value))
            return HashType(_common_of(value), _common_of(value.values()), size=size)
        case list():
            return ArrayType(size=EMPTY)
        case dict():
            return HashType(size=EMPTY)
        case Regexp():
            return scalars.RegexpType(value)
        case Type():
            return TypeType(value)
        case Sensitive():
            return SensitiveType(generalize(infer_reduced(value.value)))
        case ValueIterator():
            items = list(value)
            return IteratorType(generalize(_common_of(items))) if items else IteratorType()
        case Duration():
            return rich.TimeType(type(value), Bounds(value.nanoseconds, value.nanoseconds))
        case SemVer():
            return rich.SemVerType((SemVerRange.parse(str(value)),))
        case ObjectValue():
            return value.own_type()
        case URI():
            return rich.URIType(value.parts())
    return next((kind for kind in _PLAIN if kind.is_instance(value)), scalars.ANY)


def _common_of(values: Any) -> Type:
    defined = [infer_reduced(value) for value in values if value is not None]
    return reduce(_common, defined) if defined else scalars.UNDEF


def _common(left: Type, right: Type) -> Type:
    if is_assignable(left, right):
        return left
    if is_assignable(right, left):
        return right
    if scalars.string_values(left) and scalars.string_values(right):
        strings = {*scalars.string_values(left), *scalars.string_values(right)}
        return scalars.EnumType(tuple(sorted(strings)))
    match left, right:
        case ArrayType(), ArrayType():
            return ArrayType(_common(left.element, right.element))
        case HashType(), HashType():
            return HashType(_common(left.key, right.key), _common(left.value, right.value))
        case scalars.NumberType(), scalars.NumberType() if left.name == right.name:
            return type(left)(left.bounds.joined(right.bounds))
        case TypeType(), TypeType():
            return TypeType(_common(left.inner, right.inner))
        case ResourceType(), ResourceType():
            return ResourceType(left.type_name if left.name == right.name else None)
        case (ClassType(), ClassType()) | (scalars.RegexpType(), scalars.RegexpType()):
            return type(left)()
    return next(each for each in _COMMON if is_assignable(each, variant([left, right])))


def generalize(kind: Type) -> Type:
    """The type without its sizes and ranges."""
    match kind:
        case ArrayType():
            return ArrayType(generalize(kind.element))
        case HashType() if kind.size != EMPTY:
            return HashType(generalize(kind.key), generalize(kind.value))
        case TupleType():
            return TupleType(tuple(map(generalize, kind.elements)), size=kind.size)
        case StructType():
            members = kind.members.items()
            return StructType(
                {key: each._replace(type=generalize(each.type)) for key, each in members}
            )
        case VariantType():
            return variant([generalize(member) for member in kind.members])
        case OptionalType() | NotUndefType() if kind.inner:
            return type(kind)(generalize(kind.inner))
        case TypeType() | SensitiveType():
            return type(kind)(generalize(kind.inner))
        case scalars.EnumType() if kind.values:
            lengths = list(map(len, kind.values))
            return scalars.StringType(Bounds(min(lengths), max(lengths)))
        case scalars.StringType():
            return scalars.StringType()
        case scalars.NumberType() | scalars.BooleanType() | rich.SemVerType() | rich.URIType():
            return type(kind)()
        case rich.TimeType():
            return rich.TimeType(kind.kind)
    return kind


def kind_name(value: Any) -> str:
    if isinstance(value, (list, dict)):
        return "Array" if isinstance(value, list) else "Hash"
    return infer_reduced(value).name


def with_article(noun: str) -> str:
    return f"{'an' if noun[0] in 'AEIOU' else 'a'} {noun}"


def label(value: Any) -> str:
    return with_article(kind_name(value))
