"""A target's vars, facts and features, merged from its entries and its groups."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from orchestrator.inventory.shapes import map_at, refuse_nested_plugins, texts_at
from orchestrator.yamlfiles import YamlMap, expect_text, misread_numbers, plain


class TargetData(NamedTuple):
    """Targets share these values, so nothing may change them."""

    vars: dict[str, Any]
    facts: dict[str, Any]
    features: tuple[str, ...]


def deep_merge(weak: Any, strong: Any) -> Any:
    if not isinstance(weak, dict) or not isinstance(strong, dict):
        return strong
    return weak | {key: deep_merge(weak.get(key), value) for key, value in strong.items()}


def read_data(place: YamlMap, warnings: list[str]) -> TargetData:
    """The data that one group or target entry holds."""
    return TargetData(
        _read_values(place, "vars", warnings),
        _read_values(place, "facts", warnings),
        tuple(texts_at(place, "features")),
    )


def merge_data(strongest_first: Iterable[TargetData]) -> TargetData:
    merged = TargetData({}, {}, ())
    for data in reversed(list(strongest_first)):
        merged = TargetData(
            _either(merged.vars, data.vars) or merged.vars | data.vars,
            _either(merged.facts, data.facts) or deep_merge(merged.facts, data.facts),
            tuple(dict.fromkeys(merged.features + data.features)),
        )
    return merged


def _either(weak: dict[str, Any], strong: dict[str, Any]) -> dict[str, Any] | None:
    """The one that is not empty, which spares each of a group's targets a copy."""
    return None if weak and strong else weak or strong


def _read_values(place: YamlMap, key: str, warnings: list[str]) -> dict[str, Any]:
    if key not in place:
        return {}
    values = map_at(place, key)
    refuse_nested_plugins(values)
    for name, source in values.key_sources.items():
        expect_text(name, source, f"a name in '{key}'")
    warnings += misread_numbers(values)
    return {name: plain(value) for name, value in values.items()}
