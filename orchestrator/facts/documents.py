"""A document of facts, which may be JSON or YAML."""

from typing import Any

from orchestrator.jsonfiles import NotJson, parse_json
from orchestrator.yamlfiles import YamlMap, misread_numbers, parse_yaml, plain


def parse_facts(text: str, name: str, warnings: list[str]) -> Any:
    try:
        return parse_json(text, name, warnings)
    except NotJson:
        # Read as YAML, a comment in JSON would become part of a key.
        if name.lower().endswith(".json") and text.lstrip().startswith(("{", "/")):
            raise
    data = parse_yaml(text, name)
    if isinstance(data, YamlMap):
        warnings += misread_numbers(data)
    return plain(data)
