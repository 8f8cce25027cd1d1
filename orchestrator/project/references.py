"""Recognising `_plugin` references, and the values that have taken their place."""

from functools import partial
from typing import Any, TypeGuard

from orchestrator.secrecy import SecretText
from orchestrator.yamlfiles import YamlList, YamlMap, YamlSource

# The `style` of a value that a plugin gave. It may be a secret, whatever its name.
FROM_PLUGIN = "plugin"
# That of text which surely is one.
SECRET_FROM_PLUGIN = "secret"


def is_from_plugin(source: YamlSource) -> bool:
    return source.style in (FROM_PLUGIN, SECRET_FROM_PLUGIN)


def is_reference(value: Any) -> TypeGuard[YamlMap]:
    return isinstance(value, YamlMap) and "_plugin" in value


def holds_plugin_value(value: Any, source: YamlSource, *, secret: bool = False) -> bool:
    if isinstance(value, YamlMap):
        return any(
            holds_plugin_value(item, value.sources[key], secret=secret)
            for key, item in value.items()
        )
    if isinstance(value, YamlList):
        return any(map(partial(holds_plugin_value, secret=secret), value, value.sources))
    return source.style == SECRET_FROM_PLUGIN if secret else is_from_plugin(source)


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
    return mask if is_from_plugin(source) and value is not None else value


def with_secrets_marked(value: Any, source: YamlSource) -> Any:
    """A plain copy, whose secrets Puppet code and plans will follow and hide."""
    if isinstance(value, YamlMap):
        return {key: with_secrets_marked(item, value.sources[key]) for key, item in value.items()}
    if isinstance(value, YamlList):
        return [with_secrets_marked(*pair) for pair in zip(value, value.sources, strict=True)]
    return SecretText(value) if source.style == SECRET_FROM_PLUGIN else value
