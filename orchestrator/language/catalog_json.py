"""A catalog in Puppet's JSON format."""

from collections.abc import Callable
from typing import Any

from orchestrator.language import types
from orchestrator.language.compiled import Catalog, Resource
from orchestrator.language.formats.text import to_string
from orchestrator.language.secret_flow import masked
from orchestrator.language.types.pcore import type_to_data
from orchestrator.language.values import (
    DEFAULT,
    Binary,
    ByteString,
    Deferred,
    Regexp,
    Sensitive,
    Type,
)
from orchestrator.language.values.marks import unmarked

_REDACTED = repr(Sensitive(None))


def catalog_to_data(catalog: Catalog, *, reveal_sensitive: bool = False) -> dict[str, Any]:
    """Puppet prints secrets in clear; here that takes `reveal_sensitive`."""

    def shown(value: Any) -> Any:
        if reveal_sensitive:
            return value_to_data(value, reveal=True)
        return catalog.secrets.data(
            value_to_data(masked(value), reveal=False), catalog.secrets.label
        )

    return {
        "tags": shown(catalog.tags),
        "name": catalog.name,
        "catalog_format": 2,
        "environment": catalog.environment,
        "resources": [_resource(each, shown, reveal_sensitive) for each in catalog.resources],
        "edges": [
            {"source": shown(source.ref), "target": shown(target.ref)}
            for source, target in catalog.edges
        ],
        "classes": catalog.classes,
    }


def _resource(resource: Resource, shown: Callable[[Any], Any], reveal: bool) -> dict[str, Any]:
    title = str(resource.title) if type(resource.title) is ByteString else resource.title
    data = {"type": resource.type, "title": shown(title), "tags": shown(resource.tags)}
    if resource.position:
        data |= {"file": resource.position.file, "line": resource.position.line}
    data |= {"exported": resource.exported, "kind": resource.kind}
    parameters, sensitive = {}, []
    for name, value in resource.parameters.items():
        if isinstance(value, Sensitive):
            sensitive.append(name)
            value = value.value if reveal else _REDACTED
        parameters[name] = shown(value)
    if parameters:
        data["parameters"] = parameters
    if sensitive:
        data["sensitive_parameters"] = sensitive
    return data


def value_to_data(value: Any, reveal: bool) -> Any:
    if isinstance(value, ByteString):
        value = Binary(value.encode(errors="surrogateescape"))
    if value is None or isinstance(value, str | int | float):
        return unmarked(value)
    if isinstance(value, list):
        return [value_to_data(item, reveal) for item in value]
    if isinstance(value, dict):
        if all(isinstance(key, str) and key not in ("__ptype", "__pvalue") for key in value):
            return {unmarked(key): value_to_data(item, reveal) for key, item in value.items()}
        return _rich(
            "Hash", [value_to_data(part, reveal) for pair in value.items() for part in pair]
        )
    if isinstance(value, Sensitive):
        return _rich("Sensitive", value_to_data(value.value, reveal) if reveal else _REDACTED)
    if isinstance(value, Deferred):
        arguments = {"arguments": value_to_data(value.arguments, reveal)} if value.arguments else {}
        return {"__ptype": "Deferred", "name": value.name, **arguments}
    if isinstance(value, Regexp):
        return _rich("Regexp", value.source)
    if value is DEFAULT:
        return {"__ptype": "Default"}
    if isinstance(value, Type):
        return type_to_data(value)
    return _rich(types.infer(value).name, to_string(value))


def _rich(type_name: str, value: Any) -> dict[str, Any]:
    return {"__ptype": type_name, "__pvalue": value}
