"""Ruby's `sprintf`, which has `%b`, `%p`, named and numbered arguments and converts strings."""

import math
import re
from decimal import Decimal
from typing import Any

from orchestrator.language import limits
from orchestrator.language.values import PuppetError, is_number, ruby
from orchestrator.language.values.times import Duration

_DIRECTIVE = re.compile(
    r"%(?P<flags>(?:[-+ 0#]|[1-9]\d*\$|<\w+>)*)(?P<width>\d+|\*)?(?:\.(?P<precision>\d*|\*))?"
    r"(?:\{(?P<verbatim>\w+)\}|(?:<(?P<name>\w+)>)?(?P<kind>.|\Z))",
    re.DOTALL,
)
_BASES = {"d": 10, "i": 10, "u": 10, "x": 16, "X": 16, "o": 8, "b": 2, "B": 2}


def sprintf(template: str, arguments: list[Any]) -> str:
    taken = 0

    def argument(position: int | None = None) -> Any:
        nonlocal taken
        if position is None:
            position = taken = taken + 1
        if position > len(arguments):
            raise PuppetError("too few arguments for the format")
        return arguments[position - 1]

    def number(written: str | None) -> int | None:
        if written is None:
            return None
        return _integer(argument()) if written == "*" else int(written or 0)

    def fill(directive: re.Match[str]) -> str:
        if directive[0] == "%%":
            return "%"
        reference = re.search(r"([1-9]\d*)\$|<(\w+)>", directive["flags"])
        flags = directive["flags"].replace(reference[0] if reference else "", "")
        width, precision = number(directive["width"]) or 0, number(directive["precision"])
        kind = "s" if directive["verbatim"] else directive["kind"]
        if not kind or kind not in "diuxXobBeEfgGaAcsp":
            raise PuppetError(f"malformed format string - {directive[0]}")
        if name := directive["verbatim"] or directive["name"] or (reference and reference[2]):
            named = argument(1)
            if not isinstance(named, dict) or name not in named:
                raise PuppetError(f"key<{name}> not found")
            value = named[name]
        else:
            value = argument(int(reference[1]) if reference else None)
        return format_one(value, kind, flags + "-" * (width < 0), abs(width), precision)

    return _DIRECTIVE.sub(fill, template)


def format_one(value: Any, kind: str, flags: str, width: int, precision: int | None) -> str:
    limits.width(width)
    if kind not in "sp":
        limits.width(precision or 0)
    if kind in _BASES:
        text = _format_integer(_integer(value), kind, flags, width, precision)
    elif kind == "c":
        text = value[:1] if isinstance(value, str) else _character(_integer(value))
    elif kind in "sp":
        text = (ruby.to_s(value) if kind == "s" else ruby.inspect(value))[:precision]
    else:
        text = _format_float(_float(value), kind, flags, width, precision)
    return text.ljust(width) if "-" in flags else text.rjust(width)


def _character(code: int) -> str:
    if not 0 <= code <= 0x10FFFF or 0xD800 <= code <= 0xDFFF:
        raise PuppetError(f"invalid character code {code}")
    return chr(code)


def _integer(value: Any) -> int:
    if isinstance(value, Duration):
        value = value.seconds
    number = ruby.parse_integer(value) if isinstance(value, str) else value
    if number is None or not is_number(number) or not math.isfinite(number):
        raise PuppetError(f"invalid value for Integer(): {ruby.inspect(value)}")
    return int(number)


def _float(value: Any) -> float:
    if isinstance(value, Duration):
        return value.seconds
    number = ruby.parse_float(value) if isinstance(value, str) else value
    if number is None or not is_number(number):
        raise PuppetError(f"invalid value for Float(): {ruby.inspect(value)}")
    return float(number)


def _sign(negative: bool, flags: str) -> str:
    return "-" if negative else "+" if "+" in flags else " " if " " in flags else ""


def _format_integer(number: int, kind: str, flags: str, width: int, precision: int | None) -> str:
    base = _BASES[kind]
    code = "d" if base == 10 else kind.replace("B", "b")
    prefix = ""
    if "#" in flags and number and base != 10:
        prefix = "0" if base == 8 else f"0{kind}"
    if number < 0 and base != 10 and not _sign(False, flags):
        # Without a sign, Ruby shows two's complement: `..f` stands for endless leading ones.
        filler = format(base - 1, code)
        digits = filler + format(number + base ** (number.bit_length() + 1), code).lstrip(filler)
        prefix = ".." if base == 8 else f"{prefix}.."
        precision = precision and precision - 2
    else:
        filler, digits = "0", format(abs(number), code)
        prefix = _sign(number < 0, flags) + prefix
    if precision is None and "0" in flags and "-" not in flags:
        precision = width - len(prefix)
    return prefix + digits.rjust(precision or 0, filler)


def _format_float(number: float, kind: str, flags: str, width: int, precision: int | None) -> str:
    if not math.isfinite(number):
        return _sign(number < 0, flags) + ("NaN" if math.isnan(number) else "Inf")
    places = 6 if precision is None else precision
    if kind == "f" and places < 15 and 0 < abs(number) * 10**places < 1e14:
        # Ruby rounds the number as it is written: 2.675 is a tie, though in binary it falls short.
        number = float(round(Decimal(repr(number)), places))
    if kind not in "aA":
        return f"%{flags}{width or ''}.{places}{kind}" % number
    digits, _, exponent = abs(number).hex().partition("p")
    if precision is None:
        digits = digits.rstrip("0").rstrip(".")
    else:
        scaled = f"{round(float.fromhex(digits) * 16**precision):0{precision + 1}x}"
        digits = f"0x{scaled[0]}.{scaled[1:]}".rstrip(".")
    text = f"{_sign(number < 0, flags)}{digits}p{exponent}"
    return text.upper() if kind == "A" else text
