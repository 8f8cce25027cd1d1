"""YAML as Ruby writes it, byte for byte, so that files which Puppet made do not change.

Both sit on libyaml, so it is enough to choose the same style for each scalar.
"""

import re
from collections.abc import Iterator
from typing import Any

import yaml

from orchestrator.errors import InputError
from orchestrator.language.formats.psych import PsychReader
from orchestrator.language.values import PuppetError, hash_key, ruby
from orchestrator.yamlfiles import parse_with

_READS_AS_ANOTHER_TYPE = re.compile(
    r"""
    (?i: yes | no | true | false | on | off | null )?
    | 0b[01_,]+ | 0x[0-9a-fA-F_,]+ | 0[0-7_,]+ | 0[0-7]*[89].* | 0 | [1-9](?:[,_]?\d)*
    | \d[\d_,]*\.\d*(?:[eE][-+]\d+)?
    | \d[\d_]*(?::[0-5]?\d){1,2}(?:\.[\d_]*)?
    | \d{4}-(?:1[012]|0?\d)-(?:[12]\d|3[01]|0?\d)
    | \d{4}-\d\d?-\d\d?(?:[Tt]|\s+)\d\d?:\d\d:\d\d(?:\.\d*)?(?:\s*(?:Z|[-+]\d\d?:?(?:\d\d)?))?
    | :.+
    """,
    re.VERBOSE,
)


def _style(text: str, line_width: int | None) -> str | None:
    if re.search(r"\n(?!\n?\Z)", text):
        return "|"
    if text in ("y", "n"):
        return '"'
    if line_width is not None and 0 <= line_width < len(text):
        return ">"
    if re.search(r'(?m)^\W[^"]*$', text):
        return '"'
    return "'" if _READS_AS_ANOTHER_TYPE.fullmatch(text) else None


def _events(value: Any, line_width: int | None) -> Iterator[yaml.Event]:
    if isinstance(value, dict):
        yield yaml.MappingStartEvent(None, None, True)
        for entry in value.items():
            for part in entry:
                yield from _events(part, line_width)
        yield yaml.MappingEndEvent()
    elif isinstance(value, list):
        yield yaml.SequenceStartEvent(None, None, True)
        for item in value:
            yield from _events(item, line_width)
        yield yaml.SequenceEndEvent()
    elif value == "<<":
        yield yaml.ScalarEvent(None, "tag:yaml.org,2002:str", (False, False), str(value), style="'")
    else:
        text = str(ruby.to_s(value))  # libyaml takes no subclass, such as ByteString.
        plain = value is None or isinstance(value, (int, float))
        style = None if plain else _style(text, line_width)
        yield yaml.ScalarEvent(None, None, (True, True), text, style=style)


def dump(value: Any, indentation: int = 2, line_width: int | None = None) -> str:
    events = [
        yaml.StreamStartEvent(),
        yaml.DocumentStartEvent(explicit=True),
        *_events(value, line_width),
        yaml.DocumentEndEvent(),
        yaml.StreamEndEvent(),
    ]
    text: str = yaml.emit(
        events, Dumper=yaml.CSafeDumper, indent=indentation, width=line_width, allow_unicode=True
    )
    return text


def _as_value(data: Any) -> Any:
    if isinstance(data, dict):
        return {hash_key(_as_value(key)): _as_value(item) for key, item in data.items()}
    if isinstance(data, list):
        return list(map(_as_value, data))
    if data is None or isinstance(data, (str, int, float)):
        return data
    raise PuppetError(f"The YAML value {data} is not plain data; put it in quotes")


class _Loader(yaml.CSafeLoader):
    def number(self, node: yaml.ScalarNode) -> float:
        """Ruby reads `1:30` as hours and minutes, and gives a sign to the hours only."""
        is_float = node.tag.endswith("float")
        if ":" not in node.value:
            return self.construct_yaml_float(node) if is_float else self.construct_yaml_int(node)
        parts = map(float if is_float else int, node.value.replace("_", "").split(":"))
        return sum(part * seconds for part, seconds in zip(parts, (3600, 60, 1), strict=False))


_Loader.add_constructor("tag:yaml.org,2002:int", _Loader.number)
_Loader.add_constructor("tag:yaml.org,2002:float", _Loader.number)


def load(text: str) -> Any:
    try:
        # The library's own composer has no limit on nesting or aliases, and crashes in C.
        parse_with(PsychReader, text, "<text>")
        return _as_value(next(yaml.load_all(text, _Loader), None))
    except (yaml.YAMLError, ValueError, InputError) as error:
        raise PuppetError(f"Not valid YAML: {error}") from None
