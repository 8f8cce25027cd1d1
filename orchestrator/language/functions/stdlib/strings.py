"""stdlib's functions on text, paths and conversions between scalars."""

import re
from collections.abc import Callable
from typing import Any

from orchestrator.language.evaluation.function import Unported
from orchestrator.language.functions.registry import port, stdlib_function
from orchestrator.language.values import ByteString, PuppetError, flatten, is_number, regexp, ruby


@stdlib_function("str2bool", "Variant[String, Boolean]", legacy=True, pure=True)
def str2bool(value: str | bool) -> bool:
    word = ruby.to_s(value).removesuffix("\n").lower()
    if word in ("1", "t", "y", "true", "yes"):
        return True
    if word in ("", "0", "f", "n", "false", "no", "undef", "undefined"):
        return False
    raise PuppetError(f"str2bool(): Unknown type of boolean given: '{value}'")


@stdlib_function("num2bool", "Variant[String, Numeric]", legacy=True, pure=True)
def num2bool(value: Any) -> bool:
    number = ruby.parse_float(value) if isinstance(value, str) else value
    if number is None:
        raise PuppetError(f"num2bool(): '{value}' does not look like a number")
    return bool(number >= 1)


@stdlib_function("any2bool", "Any", legacy=True, pure=True)
def any2bool(value: Any) -> bool:
    if is_number(value) or (isinstance(value, str) and ruby.parse_float(value) is not None):
        return num2bool(value)
    return str2bool(value) if isinstance(value, (str, bool)) else True


@stdlib_function("bool2num", "Variant[String, Boolean]", legacy=True, pure=True)
def bool2num(value: str | bool) -> int:
    return int(str2bool(value))


@stdlib_function("bool2str", "Boolean, String, String", legacy=True, pure=True)
@stdlib_function("bool2str", "Boolean", legacy=True, pure=True)
def bool2str(value: bool, if_true: str = "true", if_false: str = "false") -> str:
    return if_true if value else if_false


@stdlib_function("to_bytes", "Variant[String, Numeric]", legacy=True, pure=True)
def to_bytes(size: Any) -> Any:
    if not isinstance(size, str):
        return size
    number, unit = re.findall(r"([0-9.e+-]*)\s*([^bB]?)", size)[0]
    if unit not in "kMGTPE":
        raise PuppetError(f"to_bytes(): Unknown prefix {unit}")
    return int(ruby.to_f(number) * 1024 ** " kMGTPE".index(unit))


@stdlib_function("clamp", pure=True)
def clamp(*values: Any) -> int:
    numbers = flatten(values)
    if len(numbers) != 3 or not all(is_number(n) or ruby.to_s(n).isdigit() for n in numbers):
        raise Unported("clamp(): Needs three numbers")
    return sorted(map(ruby.to_i, numbers))[1]


@stdlib_function("convert_base", "Variant[Integer, String], Variant[Integer, String]", pure=True)
def convert_base(value: int | str, radix: int | str) -> str:
    number, base = abs(ruby.to_i(value)), ruby.to_i(radix)
    if not 2 <= base <= 36:
        raise PuppetError("convert_base(): The base must be between 2 and 36")
    digits = ""
    while number or not digits:
        number, digit = divmod(number, base)
        digits = "0123456789abcdefghijklmnopqrstuvwxyz"[digit] + digits
    return "-" * (ruby.to_i(value) < 0) + digits


def _each_string(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, str):
        return change(value)
    return [change(item) if isinstance(item, str) else item for item in value]


@stdlib_function("swapcase", "Variant[String, Array]", legacy=True, pure=True)
def swapcase(value: Any) -> Any:
    return _each_string(value, str.swapcase)


@stdlib_function("regexpescape", "Variant[String, Array]", legacy=True, pure=True)
def regexpescape(value: Any) -> Any:
    return _each_string(value, regexp.escape)


@stdlib_function("uriescape", "Variant[String, Array]", legacy=True, pure=True)
def uriescape(value: Any) -> Any:
    from urllib.parse import quote

    return _each_string(value, lambda text: quote(text, safe="!*'();/?:@&=+$,[]"))


@stdlib_function("squeeze", "Variant[String, Array], String[1]?", pure=True)
def squeeze(value: Any, characters: str = "") -> Any:
    runs = regexp.compile_pattern(f"([{characters}])\\1+" if characters else r"(?m)(.)\1+")
    return _each_string(value, lambda text: runs.sub(r"\1", text))


@stdlib_function("dos2unix", "String", legacy=True, pure=True)
def dos2unix(text: str) -> str:
    return text.replace("\r\n", "\n")


@stdlib_function("unix2dos", "String", legacy=True, pure=True)
def unix2dos(text: str) -> str:
    return re.sub(r"\r*\n", "\r\n", text)


_AFFIXES = "String, Variant[String[1], Array[String[1], 1]]"


@port("stdlib::start_with", _AFFIXES, pure=True)
def start_with(text: str, prefixes: Any) -> bool:
    return text.startswith(tuple(flatten([prefixes])))


@port("stdlib::end_with", _AFFIXES, pure=True)
def end_with(text: str, suffixes: Any) -> bool:
    return text.endswith(tuple(flatten([suffixes])))


@stdlib_function("basename", "String, String?", legacy=True, pure=True)
def basename(path: str, extension: str = "") -> str:
    name = path.rstrip("/").rpartition("/")[2] or path[:1]
    return name.removesuffix(extname(name) if extension == ".*" else extension) or name


@stdlib_function("dirname", "String[1]", pure=True)
def dirname(path: str) -> str:
    parent = path.rstrip("/").rpartition("/")[0].rstrip("/")
    return re.sub(r"\A/+", "/", parent) or ("/" if path.startswith("/") else ".")


@port("stdlib::extname", "String", pure=True)
def extname(path: str) -> str:
    _, dot, extension = basename(path).lstrip(".").rpartition(".")
    return dot and dot + extension


@stdlib_function(
    "base64", "Enum[encode, decode], String, Enum['default', strict, urlsafe]?", pure=True
)
def base64_(action: str, text: str, method: str = "default") -> str:
    import base64

    alphabet = b"-_" if method == "urlsafe" else None
    if action == "encode":
        encoded = base64.b64encode(text.encode(errors="surrogateescape"), alphabet).decode()
        return re.sub(".{1,60}", "\\g<0>\n", encoded) if method == "default" else encoded
    strict = method == "strict"
    try:
        data = base64.b64decode(text if strict else f"{text}==", alphabet, validate=strict)
    except ValueError:
        raise Unported("base64(): The string is not valid base64") from None
    return ByteString(data.decode(errors="surrogateescape"))


@stdlib_function("sprintf_hash", "String, Hash", pure=True)
def sprintf_hash(template: str, named: dict[Any, Any]) -> str:
    from orchestrator.language.formats.sprintf import sprintf

    return sprintf(template, [named])
