"""The last step of a compilation: checks the resources and freezes them into a catalog."""

import math
from collections import deque
from typing import Any

from orchestrator.errors import suggest
from orchestrator.language import limits, types
from orchestrator.language.compiled import Barrier, Resource
from orchestrator.language.compiler.collectors import Collector
from orchestrator.language.compiler.relationships import OpenBarrier, check_relationships
from orchestrator.language.compiler.resources import OpenResource
from orchestrator.language.compiler.table import ResourceTable, implied_by_title, namevar
from orchestrator.language.evaluation.dispatch import error_at
from orchestrator.language.resource_types import (
    INHERITED_METAPARAMETERS,
    METAPARAMETERS,
    RELATIONSHIPS,
)
from orchestrator.language.values import Ordered, PuppetError, Sensitive, ValueIterator, flatten
from orchestrator.language.values.watched import note_written

_PASS_ON = ("class", "defined_type")

_AS_THEY_ARE = frozenset({str, bool, int})


def finish(
    table: ResourceTable, main: OpenResource, barriers: list[OpenBarrier]
) -> tuple[list[Resource], list[tuple[Resource, Resource]], list[Barrier]]:
    for resource in table.in_order:
        if not resource.evaluated:
            resource.inherit_tags()
        _check_attributes(resource)
    _pass_down_metaparameters(table, main)
    frozen = {}
    for resource in table.in_order:
        if not resource.virtual:
            check_relationships(resource, table)
            frozen[resource] = _freeze(resource)
    edges = [
        (frozen[container], frozen[child])
        for container in frozen
        for child in table.children.get(container, ())
        if child in frozen
    ]
    frozen_barriers = [
        Barrier([frozen[each] for each in first], [frozen[each] for each in then], refreshes)
        for first, then, refreshes in barriers
    ]
    return list(frozen.values()), edges, frozen_barriers


def exports(table: ResourceTable) -> list[Resource]:
    exported = [resource for resource in table.in_order if resource.exported]
    for resource in exported:
        resource.inherit_tags()
    return list(map(_freeze, exported))


def _check_attributes(resource: OpenResource) -> None:
    known = resource.attribute_names()
    for name, setting in resource.attributes.items():
        if name not in known and name not in METAPARAMETERS and not resource.accepts(name):
            raise error_at(
                setting.token or resource.token,
                f"{resource.ref} has no parameter named '{name}'",
                suggest(name, resource.attribute_names() | METAPARAMETERS),
            )


def _pass_down_metaparameters(table: ResourceTable, main: OpenResource) -> None:
    """As in Puppet, this reaches only what Class[main] contains, at any depth."""
    queue, seen = deque([main]), {main}
    while queue:
        container = queue.popleft()
        names = [name for name in INHERITED_METAPARAMETERS if container.get(name) is not None]
        for child in table.children.get(container, ()):
            for name in names:
                if child.get(name) is None:
                    child.put(container.attributes[name])
            child.tags |= container.tags
            if child not in seen and child in table.children:
                seen.add(child)
                queue.append(child)


def _freeze(resource: OpenResource) -> Resource:
    key = namevar(resource)
    parameters = implied_by_title(resource)
    positions = {}
    for name, setting in resource.attributes.items():
        value = setting.value
        if value is None:
            continue
        if name == "name":
            name = key
        # A class or defined type only passes a value on, unless it is exported.
        if type(value) is not str and (resource.exported or resource.kind not in _PASS_ON):
            note_written(value)
        try:
            parameters[name] = value if type(value) in _AS_THEY_ARE else _frozen(name, value)
        except PuppetError as error:
            raise error_at(
                setting.token, f"Parameter '{name}' of {resource.ref}: {error}"
            ) from None
        if setting.token:
            positions[name] = setting.token.position
    # Puppet spells out the names of Stage[main] and Class[main], and of nothing else.
    is_main = resource.scope is None and resource.title == "main"
    if parameters.get(key) == resource.title and not is_main and resource.typed_title is None:
        del parameters[key]
    return Resource(
        resource.type,
        resource.title,
        parameters,
        list(resource.tags),
        resource.kind,
        resource.token.position if resource.token else None,
        positions,
        resource.exported,
    )


def _frozen(name: str, value: Any) -> Any:
    if _is_reference(value):
        return value.ref
    if type(value) is list and len(value) <= limits.MOST_ITEMS:
        if {*map(type, value)} <= {str}:
            return list(value)
        if all(map(_is_reference, value)):
            return [item.ref for item in value]
    limits.check_nesting(value)
    if name in RELATIONSHIPS and isinstance(value, list):
        value = [item for item in flatten(value) if item is not None]
    elif isinstance(value, list) and any(map(_is_reference, flatten(value))):
        value = flatten(value)
    return _plain(value)


def _is_reference(value: Any) -> bool:
    if isinstance(value, types.ResourceType):
        return value.title is not None
    return isinstance(value, types.ClassType) and value.class_name is not None


def _plain(value: Any) -> Any:
    """A copy in which references are text."""
    if isinstance(value, str):
        return value
    if isinstance(value, float) and not math.isfinite(value):
        raise PuppetError("Infinity and NaN cannot be sent to a target")
    if isinstance(value, Ordered):
        str(value)  # Refuses a time that cannot be written, while its place is still known.
    if isinstance(value, ValueIterator):
        raise PuppetError("an Iterator is not a value; make an Array of it with Array(...)")
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, Sensitive):
        return Sensitive(_plain(value.value))
    if _is_reference(value):
        return value.ref
    if isinstance(value, types.ClassType):
        raise PuppetError("a reference to a class needs a name, as in Class['ntp']")
    if isinstance(value, Collector):
        raise PuppetError("a collector is not a value; chain it with an arrow instead")
    return value
