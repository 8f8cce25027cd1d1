"""YAML as Ruby's Psych reads it, which is what Hiera's data means to Puppet."""

import base64
import re
from typing import Any

import yaml

from orchestrator.errors import InputError, Position
from orchestrator.language.values import hash_key
from orchestrator.yamlfiles import Reader, YamlMap

_WORDS = {
    **dict.fromkeys(["", "~", "null"]),
    **dict.fromkeys(["yes", "true", "on"], True),
    **dict.fromkeys(["no", "false", "off"], False),
    **{word: float(word.replace(".", "")) for word in (".inf", "+.inf", "-.inf", ".nan")},
}
_INTEGER = re.compile(
    r"[-+]?(?:0b[_,]*[01][01_,]*|0x[_,]*[0-9a-fA-F][0-9a-fA-F_,]*|(?P<octal>0[0-7_,]+)"
    r"|0|[1-9](?:[_,]?[0-9])*)"
)
_FLOAT = re.compile(r"[-+]?(?:[0-9][0-9_,]*\.[0-9]*|\.[0-9]+)(?:[eE][-+][0-9]+)?")
_CLOCK = re.compile(r"[-+]?[0-9][0-9_]*(?::[0-5]?[0-9]){1,2}(\.[0-9_]*)?")


def _plain_scalar(text: str) -> Any:
    if len(text) <= 5 and text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if text[0] not in "0123456789+-.":
        return text
    digits = text.replace("_", "").replace(",", "")
    if match := _INTEGER.fullmatch(text):
        return int(digits, 8 if match["octal"] else 0)
    if _FLOAT.fullmatch(text):
        return float(digits)
    if match := _CLOCK.fullmatch(text):
        # The first part always counts as hours, so 1:30 is 5400.
        parts = map(float if match[1] else int, digits.split(":"))
        return sum(part * weight for part, weight in zip(parts, (3600, 60, 1), strict=False))
    return text


class PsychReader(Reader):
    """Of two equal keys the later wins, even if it comes through `<<`."""

    def __init__(self, text: str, name: str) -> None:
        super().__init__(text, name)
        self.warnings: list[str] = []

    def document(self) -> Any:
        while not isinstance(event := self._next(), yaml.StreamEndEvent):
            if isinstance(event, yaml.DocumentStartEvent):
                value, _ = self._value(self._next(), 0)
                self._next()
                if isinstance(self._next(), yaml.DocumentStartEvent):
                    position = Position(self._name, self._next().start_mark.line + 1)
                    self.warnings.append(f"{position}: only the first YAML document is read")
                return value
        return None

    def _scalar(self, event: yaml.ScalarEvent, position: Position) -> Any:
        try:
            if event.tag == "!" or (event.tag is None and not event.style):
                return _plain_scalar(event.value)
            if event.tag in ("!binary", "tag:yaml.org,2002:binary"):
                return base64.b64decode(event.value).decode()
        except ValueError:
            raise InputError("this value cannot be read as text or a number", position) from None
        return super()._scalar(event, position)

    def _map(self, position: Position, depth: int) -> YamlMap:
        result = YamlMap(position)
        written: set[Any] = set()
        while not isinstance(event := self._next(), yaml.MappingEndEvent):
            key, key_source = self._value(event, depth)
            if key_source.text is None:
                raise InputError("a key cannot be a map or list", key_source.position)
            value, source = self._value(self._next(), depth)
            others = value if isinstance(value, list) else [value]
            if key == "<<" and all(isinstance(other, YamlMap) for other in others):
                for other in reversed(others):
                    for name in other:
                        result.put_from(other, name)
                continue
            if isinstance(key, str) and not key_source.style and re.match(":.", key):
                key = key[1:]  # A Ruby symbol, which Hiera turns into its name.
            key = hash_key(key)
            if key in written:
                self.warnings.append(
                    f"{key_source.position}: the key '{key_source.text}' is written twice,"
                    " and this one wins"
                )
            written.add(key)
            result.put(key, value, key_source, source)
        return result
