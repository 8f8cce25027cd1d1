"""Checks on the shape of what a project's YAML files hold. A null counts as not given."""

from collections.abc import Collection, Iterator
from typing import Any

from orchestrator.errors import InputError, Position, suggest
from orchestrator.project.references import is_reference
from orchestrator.yamlfiles import YamlList, YamlMap, YamlSource, describe, expect_text


def refuse_plugin(value: Any) -> None:
    if is_reference(value):
        raise InputError(
            "a plugin cannot give this value",
            value.key_sources["_plugin"].position,
            hint="Write the value itself in place of the _plugin reference.",
            kind="orch/unsupported-plugin",
        )


def as_map(value: Any, position: Position, what: str) -> YamlMap:
    if value is None:
        return YamlMap(position)
    if not isinstance(value, YamlMap):
        raise InputError(f"{what} must be a map, but is {describe(value)}", position)
    refuse_plugin(value)
    return value


def as_text(value: Any, source: YamlSource, what: str) -> str:
    refuse_plugin(value)
    return expect_text(value, source, what)


def map_at(parent: YamlMap, key: str) -> YamlMap:
    position = parent.sources[key].position if key in parent else parent.position
    return as_map(parent.get(key), position, f"'{key}'")


def items_at(parent: YamlMap, key: str) -> list[tuple[Any, YamlSource]]:
    value = parent.get(key)
    if value is None:
        return []
    refuse_plugin(value)
    if not isinstance(value, YamlList):
        raise InputError(
            f"'{key}' must be a list, but is {describe(value)}",
            parent.sources[key].position,
            hint="Start each item with '- '.",
        )
    return list(zip(value, value.sources, strict=True))


def text_at(parent: YamlMap, key: str) -> str | None:
    if key not in parent or parent.sources[key].text == "":
        return None
    return as_text(parent[key], parent.sources[key], f"'{key}'")


def texts_at(parent: YamlMap, key: str) -> list[str]:
    return [as_text(item, source, f"an item of '{key}'") for item, source in items_at(parent, key)]


def unknown_keys(mapping: YamlMap, known: Collection[str], where: str) -> Iterator[str]:
    """A warning for each. Keys that start with `x-` are the user's own, to hold anchors."""
    for key, source in mapping.key_sources.items():
        if key not in known and not str(key).startswith("x-"):
            # Without a space after its colon, `password:secret` is all key.
            shown = (source.text or "").partition(":")[0]
            hint = suggest(shown, known) or f"Known keys: {', '.join(sorted(known))}."
            yield f"{source.position}: the unknown key '{shown}' {where} is ignored. {hint}"
