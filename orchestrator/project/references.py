"""Recognising `_plugin` references, and the values that have taken their place."""

from typing import Any, TypeGuard

from orchestrator.yamlfiles import YamlList, YamlMap, YamlSource

# The `style` of a value that a plugin gave. It may be a secret, whatever its name.
FROM_PLUGIN = "plugin"


def is_reference(value: Any) -> TypeGuard[YamlMap]:
    return isinstance(value, YamlMap) and "_plugin" in value


def holds_plugin_value(value: Any, source: YamlSource) -> bool:
    if isinstance(value, YamlMap):
        return any(holds_plugin_value(item, value.sources[key]) for key, item in value.items())
    if isinstance(value, YamlList):
        return any(map(holds_plugin_value, value, value.sources))
    return source.style == FROM_PLUGIN


def masked(value: Any, source: YamlSource, mask: str) -> Any:
    """A copy with `mask` in place of each scalar that a plugin gave."""
    if isinstance(value, YamlMap):
        copy = YamlMap(value.position)
        for key, item in value.items():
            copy.put_from(value, key)
            copy[key] = masked(item, value.sources[key], mask)
        return copy
    if isinstance(value, YamlList):
        return [masked(*pair, mask) for pair in zip(value, value.sources, strict=True)]
    return mask if source.style == FROM_PLUGIN and value is not None else value
