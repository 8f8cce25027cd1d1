"""The reader for every YAML file that users write.

Maps and lists come back as `YamlMap` and `YamlList`: a dict and a list that also know where and
how each member was written. Scalars follow YAML 1.1, as in Puppet and Bolt, and dates stay text.

The values are built from the C parser's events. PyYAML's own composer recurses in C without a
limit, lets a later duplicate key win, and forgets positions.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import yaml
from yaml.constructor import SafeConstructor
from yaml.resolver import Resolver

from orchestrator.errors import InputError, Position, suggest
from orchestrator.textfiles import read_text

MAX_DEPTH = 100
# Aliases may stand for this many values, plus so many more for each value that is written out.
_FREE_EXPANSION = 1_000_000
_EXPANSION_PER_VALUE = 100
# Python refuses to print a number of several thousand digits.
_LONGEST_NUMBER = 1000

_TAG = "tag:yaml.org,2002:"
_TYPED_SCALARS = {_TAG + name for name in ("null", "bool", "int", "float")}
_CONSTRUCTOR = SafeConstructor()
_QUOTE_IT = "If it is meant as text, put it in single quotes."
# PyYAML built without libyaml has only the slower parser.
_Parser = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_Dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
_Dialect = TypeVar("_Dialect", bound="Reader")


class YamlSource(NamedTuple):
    """Where and how a value was written."""

    position: Position
    # For a scalar, its text before it was given a type.
    text: str | None = None
    # For a scalar: "" if plain, else one of ' " | >
    style: str = ""


class YamlMap(dict[Any, Any]):
    __slots__ = ("key_sources", "position", "sources")

    def __init__(self, position: Position) -> None:
        self.position = position
        self.key_sources: dict[Any, YamlSource] = {}
        self.sources: dict[Any, YamlSource] = {}

    def put(self, key: Any, value: Any, key_source: YamlSource, source: YamlSource) -> None:
        self[key] = value
        self.key_sources[key] = key_source
        self.sources[key] = source

    def put_from(self, other: "YamlMap", key: Any) -> None:
        self.put(key, other[key], other.key_sources[key], other.sources[key])


class YamlList(list[Any]):
    __slots__ = ("position", "sources")

    def __init__(self, position: Position) -> None:
        self.position = position
        self.sources: list[YamlSource] = []


def read_yaml(path: Path) -> Any:
    return parse_yaml(read_text(path), str(path))


def parse_yaml(text: str, name: str) -> Any:
    """The one document in `text`, or None if it is empty. `name` is the file, for messages.

    An alias is the same object as its anchor, so copy (with `plain`) before changing anything.
    No message quotes a value, since it could be a secret.
    """
    return parse_with(Reader, text, name)[0]


def parse_with(dialect: type[_Dialect], text: str, name: str) -> tuple[Any, _Dialect]:
    """As `parse_yaml`, by other rules. The reader comes back too, for what it has noted."""
    try:
        reader = dialect(text, name)
        return reader.document(), reader
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(error, text, name) from None
    except (yaml.reader.ReaderError, UnicodeEncodeError):
        found = yaml.reader.Reader.NON_PRINTABLE.search(text)
        position = Position(name, text.count("\n", 0, found.start()) + 1 if found else None)
        raise InputError("this line holds a character that YAML does not allow", position) from None


def to_yaml(value: Any) -> str:
    """Ordinary dicts, lists and scalars as YAML text, in their own order."""
    return yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True)


def plain(value: Any) -> Any:
    """A deep copy made of ordinary dicts and lists."""
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [plain(item) for item in value]
    return value


def describe(value: Any) -> str:
    """What kind of value this is, for a message."""
    if value is None:
        return "nothing"
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int | float):
        return "a number"
    return "text" if isinstance(value, str) else "a map" if isinstance(value, dict) else "a list"


def expect_text(value: Any, source: YamlSource, what: str) -> str:
    """`value` if it is text; else an error that explains how YAML read it. Not for secrets."""
    if isinstance(value, str):
        return value
    if not source.text:
        raise InputError(f"{what} must be text, but is {describe(value)}", source.position)
    reading = f"the number {value}" if describe(value) == "a number" else describe(value)
    raise InputError(
        f"{what} must be text, but YAML reads {source.text} as {reading}",
        source.position,
        hint=f"Put it in quotes: '{source.text}'",
    )


def misread_numbers(container: YamlMap | YamlList, *keys: Any) -> Iterator[str]:
    """A warning for each number, under `keys` or all, that differs from its looks: 8.10, 0644."""
    for key in keys or (container if isinstance(container, dict) else range(len(container))):
        value = container[key]
        if isinstance(value, YamlMap | YamlList):
            yield from misread_numbers(value)
        elif type(value) in (int, float):
            source = container.sources[key]
            text = (source.text or "").lstrip("+-")
            if ":" in text:
                effect = "a number in base 60"
            elif isinstance(value, int) and text.isdigit() and text[0] == "0" and len(text) > 1:
                effect = "an octal number"
            elif text.endswith("0") and text.replace(".", "").isdigit() and "." in text[:-2]:
                effect = "a number and drops its last zero, as 8.10 becomes 8.1"
            else:
                continue
            yield f"{source.position}: YAML reads this value as {effect}. {_QUOTE_IT}"


class _Anchor(NamedTuple):
    value: Any
    source: YamlSource
    size: int
    height: int


class Reader:
    def __init__(self, text: str, name: str) -> None:
        self._next: Any = _Parser(text).get_event
        self._name = name
        self._anchors: dict[str, _Anchor] = {}
        self._written = 0
        self._expanded = 0
        self._deepest = 0

    def document(self) -> Any:
        result = None
        while not isinstance(event := self._next(), yaml.StreamEndEvent):
            if isinstance(event, yaml.DocumentStartEvent):
                value, source = self._value(self._next(), 0)
                if result is None:
                    result = value
                elif value is not None:
                    raise InputError(
                        "a second YAML document starts here, and a file may hold only one",
                        source.position,
                        hint="Remove the '---' above it.",
                    )
        return result

    def _value(self, event: Any, depth: int) -> tuple[Any, YamlSource]:
        position = Position(self._name, event.start_mark.line + 1, event.start_mark.column + 1)
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event.anchor or "", position, depth)
        if event.anchor is None:
            return self._build(event, position, depth)
        self._anchors.pop(event.anchor, None)
        size_before, deepest_before = self._written + self._expanded, self._deepest
        self._deepest = depth
        value, source = self._build(event, position, depth)
        if value is None and not source.text:
            raise InputError("'&' starts a YAML anchor, with no value", position, hint=_QUOTE_IT)
        size = self._written + self._expanded - size_before
        self._anchors[event.anchor] = _Anchor(value, source, size, self._deepest - depth)
        self._deepest = max(self._deepest, deepest_before)
        return value, source

    def _alias(self, name: str, position: Position, depth: int) -> tuple[Any, YamlSource]:
        anchor = self._anchors.get(name)
        if anchor is None:
            raise InputError(
                "'*' starts a YAML alias, but no anchor of this name is complete above it",
                position,
                hint=suggest(name, self._anchors) or _QUOTE_IT,
            )
        self._reach(depth + anchor.height, position)
        self._expanded += anchor.size
        if self._expanded > _FREE_EXPANSION + _EXPANSION_PER_VALUE * self._written:
            raise InputError("aliases make this file expand to too many values", position)
        return anchor.value, anchor.source._replace(position=position)

    def _reach(self, depth: int, position: Position) -> None:
        if depth > self._deepest:
            if depth > MAX_DEPTH:
                raise InputError(f"this is nested more than {MAX_DEPTH} levels deep", position)
            self._deepest = depth

    def _build(self, event: Any, position: Position, depth: int) -> tuple[Any, YamlSource]:
        self._reach(depth, position)
        self._written += 1
        if isinstance(event, yaml.ScalarEvent):
            self._written += len(event.value) // 64
            value = self._scalar(event, position)
            if len(event.value) > _LONGEST_NUMBER and isinstance(value, int):
                raise InputError("this number is too large", position, hint=_QUOTE_IT)
            return value, YamlSource(position, event.value, event.style or "")
        if event.tag not in (None, _TAG + "map", _TAG + "seq"):
            raise _unsupported_tag(position)
        if isinstance(event, yaml.MappingStartEvent):
            return self._map(position, depth + 1), YamlSource(position)
        items = YamlList(position)
        while not isinstance(event := self._next(), yaml.SequenceEndEvent):
            value, source = self._value(event, depth + 1)
            items.append(value)
            items.sources.append(source)
        return items, YamlSource(position)

    def _scalar(self, event: yaml.ScalarEvent, position: Position) -> Any:
        return _scalar(event, position)

    def _map(self, position: Position, depth: int) -> YamlMap:
        result = YamlMap(position)
        written: dict[Any, Position] = {}
        while not isinstance(event := self._next(), yaml.MappingEndEvent):
            key, key_source = self._value(event, depth)
            if key_source.text is None:
                raise InputError(
                    "a key cannot be a map or list", key_source.position, hint=_QUOTE_IT
                )
            merging = key == "<<" and not key_source.style
            if key in written:
                raise InputError(
                    f"the key '{key_source.text}' is already on line {written[key].line}",
                    key_source.position,
                    hint="Merge several maps with <<: [*first, *second]"
                    if merging
                    else "One of the two would be lost. Join them, or remove one.",
                )
            written[key] = key_source.position
            value, source = self._value(self._next(), depth)
            if merging:
                _merge_into(result, value, source)
            else:
                result.put(key, value, key_source, source)
        return result


def _merge_into(result: YamlMap, value: Any, source: YamlSource) -> None:
    for other in value if isinstance(value, list) else [value]:
        if not isinstance(other, YamlMap):
            raise InputError(f"'<<' merges maps, but this is {describe(other)}", source.position)
        for key in other:
            if key not in result:
                result.put_from(other, key)


def _scalar(event: yaml.ScalarEvent, position: Position) -> Any:
    text, tag = event.value, event.tag
    if tag == _TAG + "str" or (tag is None and event.style):
        return text
    if tag is None:
        candidates = Resolver.yaml_implicit_resolvers.get(text[:1], ())
        tag = next((tag for tag, pattern in candidates if pattern.match(text)), None)
        if tag not in _TYPED_SCALARS:
            return text
    elif tag not in _TYPED_SCALARS:
        raise _unsupported_tag(position)
    try:
        return SafeConstructor.yaml_constructors[tag](_CONSTRUCTOR, yaml.ScalarNode(tag, text))
    except (ValueError, LookupError, OverflowError):
        kind = tag.removeprefix(_TAG)
        raise InputError(f"this is not a valid YAML {kind}", position, hint=_QUOTE_IT) from None


def _unsupported_tag(position: Position) -> InputError:
    return InputError("'!' starts a YAML tag that orch does not support", position, hint=_QUOTE_IT)


def _syntax_error(error: yaml.MarkedYAMLError, text: str, name: str) -> InputError:
    message = f"invalid YAML: {error.problem}"
    mark, start = error.problem_mark, error.context_mark
    if mark is None:
        return InputError(message, Position(name))
    if error.context and start and start.line != mark.line:
        message += f" ({error.context} that starts on line {start.line + 1})"
    # The parser often notices a mistake only on the line after it.
    lines = dict(enumerate(text.split("\n")))
    before, line = lines.get(mark.line - 1, ""), lines.get(mark.line, "")
    hint = None
    if "\t" in line[: len(line) - len(line.lstrip())]:
        hint = "This line is indented with a tab. YAML allows only spaces."
    elif "\N{NO-BREAK SPACE}" in before + line:
        hint = "This line or the one above holds a no-break space. Use an ordinary one."
    elif "double-quoted" in (error.context or "") or "escape" in (error.problem or ""):
        hint = "A backslash is special in double quotes. Use single quotes."
    elif line.lstrip(" -").startswith("[") or "any token" in (error.problem or ""):
        hint = "Text that starts with one of [ { @ % ` * & ! must be in quotes."
    return InputError(message, Position(name, mark.line + 1, mark.column + 1), hint=hint)
