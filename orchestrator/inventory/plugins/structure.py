"""The part of an inventory that says which groups and targets there are."""

from collections.abc import Iterator
from typing import Any

from orchestrator.inventory.plugins.resolver import Resolver
from orchestrator.uri import without_password
from orchestrator.yamlfiles import YamlList, YamlMap


def resolve_structure(group: Any, plugins: Resolver) -> None:
    """Resolve lists, names, URIs and aliases. What has the wrong shape is left for `Tree`."""
    if not isinstance(group, YamlMap):
        return
    plugins.open(group, "name")
    for target in plugins.splice(group, "targets"):
        if isinstance(target, YamlMap):
            plugins.open(target, "name")
            plugins.open(target, "uri")
            plugins.splice(target, "alias")
    for child in plugins.splice(group, "groups"):
        resolve_structure(child, plugins)


def without_queries(group: Any, plugins: Resolver) -> Any:
    """A copy of the structure that lacks what the plugin `puppetdb` would add to it."""
    if not isinstance(group, YamlMap):
        return group
    copy = YamlMap(group.position)
    for key in group:
        if not _is_query(group[key]):
            copy.put_from(group, key)
    for key in ("targets", "groups"):
        if isinstance(items := plugins.open(copy, key), YamlList):
            copy[key] = kept = YamlList(items.position)
            for item, source in zip(items, items.sources, strict=True):
                if not _is_query(item):
                    kept.append(item)
                    kept.sources.append(source)
    if groups := plugins.splice(copy, "groups"):
        groups[:] = [without_queries(child, plugins) for child in groups]
    return copy


def _is_query(value: Any) -> bool:
    return isinstance(value, YamlMap) and value.get("_plugin") == "puppetdb"


def names_in(group: Any) -> Iterator[str]:
    """The names of groups, targets and aliases in a resolved structure, whatever its faults."""
    if not isinstance(group, dict):
        return
    names = [group.get("name")]
    for target in _listed(group.get("targets")):
        if isinstance(target, dict):
            names += [target.get("name") or target.get("uri"), *_listed(target.get("alias"))]
        else:
            names.append(target)
    yield from (without_password(name) for name in names if isinstance(name, str))
    for child in _listed(group.get("groups")):
        yield from names_in(child)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
