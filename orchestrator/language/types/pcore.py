"""A data type as the Pcore object that stands for it in a catalog's JSON."""

import math
from typing import Any

from orchestrator.language.types import containers, scalars
from orchestrator.language.types.bounds import Bounds
from orchestrator.language.types.references import ClassType, ResourceType
from orchestrator.language.types.unions import Alias, NotUndefType, OptionalType, VariantType
from orchestrator.language.types.wrappers import IterableType, IteratorType, TypeType
from orchestrator.language.values import Type


def type_to_data(kind: Type, within: tuple[Alias, ...] = ()) -> dict[str, Any]:
    """Text stands in for an alias inside itself, and for the parameters of the rare types."""
    fields = None if kind in within else _fields(kind)
    if fields is None:
        return {"__ptype": "Type", "__pvalue": str(kind)}
    name = "Resource" if isinstance(kind, ResourceType) else kind.name
    if isinstance(kind, Alias):
        name, within = "TypeAlias", (*within, kind)

    def data(value: Any) -> Any:
        if isinstance(value, Bounds):
            value = scalars.IntegerType(value)
        if isinstance(value, Type):
            return type_to_data(value, within)
        if isinstance(value, list):
            return [data(item) for item in value]
        if isinstance(value, dict):
            return {key: data(item) for key, item in value.items()}
        return value

    return {"__ptype": f"Pcore::{name}Type", **data(fields)}


def _fields(kind: Type) -> dict[str, Any] | None:
    match kind:
        case Alias():
            return {"name": kind.name, "type_expr": None, "resolved_type": kind.definition}
        case scalars.NumberType():
            low, high = (limit if math.isfinite(limit) else None for limit in kind.bounds)
            return _trimmed(**{"from": low, "to": high})
        case scalars.StringType():
            return _trimmed(size_type_or_value=kind.size or kind.value)
        case scalars.EnumType():
            return _trimmed(values=list(kind.values), case_insensitive=kind.ignore_case or None)
        case scalars.RegexpType():
            return _trimmed(pattern=kind.regexp.source if kind.regexp else None)
        case scalars.PatternType():
            return {"patterns": [scalars.RegexpType(each) for each in kind.patterns]}
        case VariantType():
            return {"types": list(kind.members)}
        case OptionalType() | NotUndefType() | TypeType() | IterableType() | IteratorType():
            return _trimmed(type=kind.inner)
        case containers.ArrayType():
            return _trimmed(element_type=kind.element, size_type=kind.size)
        case containers.HashType():
            return _trimmed(key_type=kind.key, value_type=kind.value, size_type=kind.size)
        case containers.TupleType():
            return _trimmed(types=list(kind.elements), size_type=kind.size)
        case containers.StructType():
            return {"elements": [_element(*pair) for pair in kind.members.items()]}
        case containers.CollectionType():
            return _trimmed(size_type=kind.size)
        case ResourceType():
            return _trimmed(type_name=kind.type_name, title=kind.title)
        case ClassType():
            return _trimmed(class_name=kind.class_name)
    # Puppet leaves out the parameter of these two.
    return {} if kind.name in ("Boolean", "Sensitive") or not kind.parameters() else None


def _trimmed(**fields: Any) -> dict[str, Any]:
    """Without the trailing fields that have their default."""
    for name, value in reversed(list(fields.items())):
        if value is not None and value is not scalars.ANY:
            break
        del fields[name]
    return fields


def _element(name: str, member: containers.Member) -> dict[str, Any]:
    key = scalars.StringType(value=name)
    return {
        "__ptype": "Pcore::StructElement",
        "key_type": OptionalType(key) if member.optional else key,
        "value_type": member.type,
    }
