"""Ruby's way with values, where it shows through Puppet's functions.

`join` and `sprintf`, for example, print a hash as `{"a"=>1}`, unlike interpolation.
"""

import re
from collections.abc import Callable, Iterator
from typing import Any

from orchestrator.language import limits
from orchestrator.language.formats.text import to_string
from orchestrator.language.types import ClassType, ResourceType, label
from orchestrator.language.values import (
    DEFAULT,
    Ordered,
    PuppetError,
    Regexp,
    Sensitive,
    is_number,
)

WHITESPACE = " \t\n\v\f\r\0"
_NAMED_ESCAPES = dict(zip('\n\t\r\f\v\b\a\x1b"\\#', 'ntrfvbae"\\#', strict=True))
_DIGITS = r"[0-9]+(?:_[0-9]+)*"
_FLOAT = rf"\s*[-+]?(?:{_DIGITS}(?:\.{_DIGITS})?|\.{_DIGITS})(?:[eE][-+]?{_DIGITS})?"


def to_s(value: Any) -> str:
    if isinstance(value, (list, dict)):
        return inspect(value)
    if isinstance(value, Regexp):
        return f"(?-mix:{str(value)[1:-1]})"
    return to_string(value)


def legacy_form(value: Any) -> Any:
    """A reference or regular expression as the text that a legacy function sees of it."""
    if isinstance(value, (ResourceType, ClassType)):
        return value.ref
    return str(value) if isinstance(value, Regexp) else value


def inspect(value: Any) -> str:
    limits.check_printable(value)
    return _inspect(value)


def _inspect(value: Any) -> str:
    if isinstance(value, str):
        escaped = re.sub(r'["\\\x00-\x1f\x7f-\x9f]|#(?=[{$@])', _escape, value)
        return f'"{escaped}"'
    if isinstance(value, list):
        return f"[{', '.join(map(_inspect, value))}]"
    if isinstance(value, dict):
        entries = (f"{_inspect(key)}=>{_inspect(item)}" for key, item in value.items())
        return f"{{{', '.join(entries)}}}"
    if isinstance(value, Sensitive):
        return f"#<{value}>"
    if value is DEFAULT:
        return ":default"
    return "nil" if value is None else to_string(value)


def _escape(match: re.Match[str]) -> str:
    char = match[0]
    if char in _NAMED_ESCAPES:
        return f"\\{_NAMED_ESCAPES[char]}"
    return "\\x7F" if char == "\x7f" else f"\\u{ord(char):04X}"


def join(items: list[Any], separator: str = "") -> str:
    limits.check_printable(items)
    return limits.joined(list(_pieces(items)), separator)


def _pieces(items: list[Any]) -> Iterator[str]:
    for item in items:
        if isinstance(item, list):
            yield from _pieces(item or [""])  # An empty array still takes a separator.
        else:
            yield to_s(item)


def equal(left: Any, right: Any) -> bool:
    """`==`: case counts, and 1 is 1.0."""
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(equal, left, right))
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(equal(left[key], right[key]) for key in left)
    return isinstance(left, bool) == isinstance(right, bool) and bool(left == right)


def order(left: Any, right: Any) -> int:
    """`<=>`: case counts, and arrays compare element by element."""
    if (isinstance(left, str) and isinstance(right, str)) or (is_number(left) and is_number(right)):
        return int(left > right) - int(left < right)
    if isinstance(left, list) and isinstance(right, list):
        return next(filter(None, map(order, left, right)), order(len(left), len(right)))
    if isinstance(left, Ordered) and (result := left.compare_to(right)) is not None:
        return order(result, 0)
    if isinstance(right, Ordered) and (result := right.compare_to(left)) is not None:
        return order(0, result)
    if equal(left, right):
        return 0
    raise PuppetError(f"Cannot compare {label(left)} with {label(right)}")


def to_i(value: Any) -> int:
    """The number that a value starts with, or else 0."""
    if is_number(value):
        return int(value)
    match = re.match(rf"\s*[-+]?{_DIGITS}", to_s(value))
    return int(match[0]) if match else 0


def to_f(value: Any) -> float:
    match = re.match(_FLOAT, to_s(value))
    return float(match[0]) if match else 0.0


def parse_integer(text: str, radix: int | None = None) -> int | None:
    """`Integer()`: the whole text must be a number, and a leading 0 makes it octal."""
    if radix is None:
        radix = 8 if re.match(r"\s*[-+]?0[0-9_]", text) else 0
    try:
        return int(text, radix) if text.isascii() else None
    except ValueError:
        return None


def parse_float(text: str) -> float | None:
    """`Float()`."""
    if re.fullmatch(r"\s*[-+]?0[xX][0-9a-fA-F]+\s*", text):
        return float(int(text, 16))
    return float(text) if re.fullmatch(rf"{_FLOAT}\s*", text) else None


def strip(text: str) -> str:
    return text.strip(WHITESPACE)


def seeded_random(seed: int) -> Callable[[int], int]:
    """`Random.new(seed).rand`. Python has the same generator, but draws ranges its own way."""
    import random

    generator = random.Random(seed)

    def below(limit: int) -> int:
        if limit < 1:
            raise PuppetError(f"The limit of a random number must be positive, got {limit}")
        bits = (limit - 1).bit_length()
        while True:
            number = 0
            for shift in reversed(range(0, bits, 32)):
                number = (number | generator.getrandbits(32) << shift) & ((1 << bits) - 1)
                if number >= limit:
                    break
            else:
                return number

    return below
