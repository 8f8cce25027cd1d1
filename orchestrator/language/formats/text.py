"""Values as text, the way that interpolation shows them."""

import math
from typing import Any

from orchestrator.language.limits import check_printable
from orchestrator.language.values import Deferred, ValueIterator
from orchestrator.language.values.watched import note_written


def to_string(value: Any) -> str:
    """What `"${value}"` gives."""
    if isinstance(value, str):
        return value
    if isinstance(value, (list, dict)):
        note_written(value)
        check_printable(value)
    return _text(value)


def _text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float):
        return float_text(value)
    if isinstance(value, list):
        return f"[{', '.join(map(_text, value))}]"
    if isinstance(value, dict):
        entries = (f"{_text(key)} => {_text(item)}" for key, item in value.items())
        return f"{{{', '.join(entries)}}}"
    if isinstance(value, Deferred):
        from orchestrator.language.formats.string_formats import format_value

        arguments = {"arguments": value.arguments} if value.arguments else {}
        return f"Deferred({format_value({'name': value.name, **arguments})})"
    if isinstance(value, ValueIterator):
        from orchestrator.language.types import infer

        return f"{infer(value)}-Value"
    return str(value)


def float_text(number: float) -> str:
    """As Ruby prints it: always with a fraction, `1.0e+16` rather than `1e+16`."""
    if math.isnan(number):
        return "NaN"
    if math.isinf(number):
        return "Infinity" if number > 0 else "-Infinity"
    digits, marker, exponent = repr(number).partition("e")
    if 1e15 <= abs(number) < 1e16 and number.is_integer():  # Ruby switches a digit sooner
        digits, marker, exponent = f"{number:.15e}".partition("e")
        digits = digits.rstrip("0").rstrip(".")
    return f"{digits if '.' in digits else digits + '.0'}{marker}{exponent}"


_ESCAPES = {"\t": "\\t", "\n": "\\n", "\r": "\\r", '"': '\\"', "$": "\\$", "\\": "\\\\"}


def quote(text: str, *, double: bool = False) -> str:
    """A string literal, in single quotes unless it holds control characters."""
    if double or any(char < " " for char in text):
        escaped = (
            _ESCAPES.get(char, char if char >= " " else f"\\u{{{ord(char):X}}}") for char in text
        )
        return f'"{"".join(escaped)}"'
    parts = []
    chars = iter(text)
    for char in chars:
        if char == "\\":
            parts.append(char + next(chars, "\\"))
        else:
            parts.append("\\'" if char == "'" else char)
    return f"'{''.join(parts)}'"
