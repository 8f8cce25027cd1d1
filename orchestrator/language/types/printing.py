"""Types as text."""

from typing import Any

from orchestrator.language.formats.text import quote, to_string
from orchestrator.language.types.references import ClassType
from orchestrator.language.types.unions import Alias
from orchestrator.language.values import Type


def type_text(kind: Type) -> str:
    """An alias is shown with its definition, and then so is each alias that it uses."""
    expand_aliases = isinstance(kind, Alias)
    expanding: set[str] = set()

    def text(value: Any) -> str:
        if isinstance(value, Alias):
            if value.built_in or not expand_aliases or value.name in expanding:
                return value.name
            expanding.add(value.name)
            definition = text(value.definition)
            expanding.remove(value.name)
            return f"{value.name} = {definition}"
        if isinstance(value, ClassType) and value.class_name is not None:
            return f"Class[{value.class_name}]"
        if isinstance(value, Type):
            parameters = value.parameters()
            return value.name + (text(parameters) if parameters else "")
        if isinstance(value, list):
            return f"[{', '.join(map(text, value))}]"
        if isinstance(value, dict):
            entries = (f"{text(key)} => {text(item)}" for key, item in value.items())
            return f"{{{', '.join(entries)}}}"
        return quote(value) if isinstance(value, str) else to_string(value)

    return text(kind)
