"""`String(value, format)`: a format for each type of value, and layout for arrays and hashes."""

import base64
import re
from dataclasses import dataclass, replace
from typing import Any

from orchestrator.language import limits
from orchestrator.language.formats.sprintf import format_one
from orchestrator.language.formats.text import quote, to_string
from orchestrator.language.types.inference import kind_name
from orchestrator.language.types.unions import is_assignable
from orchestrator.language.values import (
    DEFAULT,
    Binary,
    PuppetError,
    Regexp,
    Type,
    ValueIterator,
    is_number,
    ruby,
)
from orchestrator.language.values.watched import note_listed

_NUMERIC = "dxXobBeEfgGaA"
_DELIMITERS = {"[": "[]", "{": "{}", "(": "()", "<": "<>", "|": "||", " ": ""}


@dataclass(frozen=True)
class _Format:
    kind: str
    flags: str = ""
    width: int = 0
    precision: int | None = None
    separator: str = ", "
    key_separator: str = " => "
    elements: "_Formats" = ()

    @property
    def alternate(self) -> bool:
        return "#" in self.flags

    def pad(self, text: str) -> str:
        return format_one(text, "s", self.flags, self.width, self.precision)

    def delimiters(self, usual: str) -> tuple[str, str]:
        pair = next((pair for flag, pair in _DELIMITERS.items() if flag in self.flags), usual)
        return pair[:1], pair[1:]

    def choose(self, value: Any, choices: dict[str, str]) -> str:
        if self.kind not in choices:
            raise PuppetError(
                f"Illegal format '{self.kind}' specified for value of {kind_name(value)} type"
            )
        return choices[self.kind]


_Formats = tuple[tuple[Type, _Format], ...]


def _read_format(written: Any) -> _Format:
    if isinstance(written, dict):
        for key in written.keys() - {"format", "separator", "separator2", "string_formats"}:
            raise PuppetError(f"A container's format has no setting '{key}'")
        if "format" not in written:
            raise PuppetError("A container's format needs the setting 'format', such as '%a'")
        return replace(
            _read_format(written["format"]),
            separator=to_string(written.get("separator", ", ")),
            key_separator=to_string(written.get("separator2", " => ")),
            elements=_read_formats(written.get("string_formats", {})),
        )
    match = re.fullmatch(r"%([ \[+#0{<(|-]*)([1-9]\d*)?(?:\.(\d+))?([a-zA-Z])", to_string(written))
    if not match or len(set(match[1])) < len(match[1]):
        raise PuppetError(
            f"The format '{written}' is not a valid format on the form "
            "'%<flags><width>.<prec><format>'"
        )
    return _Format(match[4], match[1], int(match[2] or 0), int(match[3]) if match[3] else None)


def _read_formats(written: Any) -> _Formats:
    if not isinstance(written, dict) or not all(isinstance(key, Type) for key in written):
        raise PuppetError("Formats must be a Hash whose keys are data types")
    narrowest_first = sorted(written, key=lambda key: sum(is_assignable(key, k) for k in written))
    return tuple((kind, _read_format(written[kind])) for kind in narrowest_first)


def format_value(value: Any, formats: Any = DEFAULT) -> str:
    limits.check_printable(value)
    if formats is DEFAULT:
        return value if isinstance(value, str) else _format(value, ())
    if isinstance(formats, str):
        from orchestrator.language.types import parse

        name = kind_name(value) if isinstance(value, (list, dict)) else "Any"
        formats = {parse(name): formats}
    return _format(value, _read_formats(formats))


def _pick(value: Any, formats: _Formats, usual: str) -> _Format:
    return next((chosen for kind, chosen in formats if kind.is_instance(value)), _Format(usual))


def _format(value: Any, formats: _Formats, level: int = 0, own_line: bool = False) -> str:
    if isinstance(value, ValueIterator):
        value = list(value)
    if not isinstance(value, (list, dict)):
        usual = "f" if isinstance(value, float) else "B" if isinstance(value, Binary) else "s"
        return _scalar(value, _pick(value, formats, usual))
    note_listed(value)
    chosen = _pick(value, formats, "p")
    if isinstance(value, dict) and chosen.kind == "a":
        return _format([list(entry) for entry in value.items()], formats, level, own_line)
    usual = chosen.choose(
        value, dict.fromkeys("asp", "[]") if isinstance(value, list) else dict.fromkeys("hsp", "{}")
    )
    opening, closing = chosen.delimiters(usual)
    lay_out = _array_body if isinstance(value, list) else _hash_body
    start = "\n" + "  " * level if own_line else ""
    return start + opening + lay_out(value, chosen, formats, level) + closing


def _element(value: Any, parent: _Format, formats: _Formats, level: int, own_line: bool) -> str:
    if isinstance(value, (list, dict)):
        return _format(value, formats, level + 1, own_line)
    return _scalar(value, _pick(value, parent.elements, "p"))


def _indents(value: Any, formats: _Formats) -> bool:
    return _pick(value, formats, "p").alternate


def _hash_body(entries: Any, chosen: _Format, formats: _Formats, level: int) -> str:
    lines = [
        chosen.key_separator.join(_element(each, chosen, formats, level, False) for each in entry)
        for entry in entries.items()
    ]
    if not chosen.alternate:
        return chosen.separator.join(lines)
    indent = "  " * level
    body = f"{chosen.separator.rstrip()}\n".join(f"{indent}  {line}" for line in lines)
    return f"\n{body}\n{indent}"


def _array_body(items: Any, chosen: _Format, formats: _Formats, level: int) -> str:
    texts = [
        _element(item, chosen, formats, level, chosen.alternate or _indents(item, formats))
        for item in items
    ]
    nested = [isinstance(item, (list, dict)) for item in items]
    run = widest = 0
    for text, is_nested in zip(texts, nested, strict=True):
        run = 0 if is_nested else run + len(text)
        widest = max(widest, run)
    one_per_line = chosen.alternate and 0 < chosen.width < widest
    parts = []
    for index, text in enumerate(texts):
        if index == 0:
            parts.append(f" {text}" if one_per_line and not nested[0] else text)
        elif text.startswith("\n"):
            parts.append(chosen.separator.rstrip() + text)
        elif one_per_line or (chosen.alternate and nested[index - 1]):
            parts.append(f"{chosen.separator.rstrip()}\n{'  ' * (level + 1)}{text}")
        else:
            parts.append(chosen.separator + text)
    return "".join(parts)


def _scalar(value: Any, chosen: _Format) -> str:
    if isinstance(value, (int, float)) and chosen.kind in _NUMERIC:
        number = int(value) if isinstance(value, bool) else value
        return format_one(number, chosen.kind, chosen.flags, chosen.width, chosen.precision)
    if is_number(value) and isinstance(value, int) and chosen.kind == "c":
        char = format_one(value, "c", "", 0, None)
        return chosen.pad(f'"{char}"' if chosen.alternate else char)
    return chosen.pad(chosen.choose(value, _spellings(value, chosen)))


def _spellings(value: Any, chosen: _Format) -> dict[str, str]:
    alternate = chosen.alternate
    text = to_string(value)
    quoted = f'"{text}"' if alternate else text
    if isinstance(value, str):
        changed = {
            "c": value.capitalize(),
            "C": "::".join(map(str.capitalize, value.split("::"))),
            "u": value.upper(),
            "d": value.lower(),
            "t": ruby.strip(value),
        }
        spellings = {kind: quote(each) if alternate else each for kind, each in changed.items()}
        return {**spellings, "s": value, "p": quote(value, double=alternate)}
    if value is None:
        return {
            **dict.fromkeys(_NUMERIC, "NaN"),
            "n": "null" if alternate else "nil",
            "u": "undefined" if alternate else "undef",
            "v": "n/a",
            "V": "N/A",
            "s": quoted,
            "p": '"undef"' if alternate else "undef",
        }
    if isinstance(value, bool):
        answer = "yes" if value else "no"
        words = {"t": text, "T": text.capitalize(), "y": answer, "Y": answer.capitalize()}
        short = {kind: word[0] for kind, word in words.items()}
        return {**(short if alternate else words), "s": text, "p": text}
    if value is DEFAULT:
        return {**dict.fromkeys("dsp", quoted), "D": quoted.replace("d", "D")}
    if isinstance(value, Regexp):
        return {"s": quote(value.source) if alternate else value.source, "p": text}
    if isinstance(value, Binary):
        return {
            "s": _binary_text(value) if chosen.kind == "s" else "",
            "p": f'Binary("{text}")',
            "b": re.sub(".{1,60}", "\\g<0>\n", text),
            "B": text,
            "u": base64.urlsafe_b64encode(value.data).decode(),
            "t": "Binary",
            "T": "BINARY",
        }
    name = kind_name(value)
    if name == "URI":
        return {"s": quote(text) if alternate else text, "p": f"URI({quote(text)})"}
    if name == "Sensitive":
        return {"s": text, "p": ruby.inspect(value)}
    return {"s": quoted, "p": text}


def _binary_text(value: Binary) -> str:
    try:
        return value.data.decode()
    except UnicodeDecodeError:
        raise PuppetError("The Binary is not valid UTF-8 text") from None
