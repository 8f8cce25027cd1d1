"""`new`: makes a value of a type from other values."""

import base64
import copy
import math
import re
import time
from collections.abc import Callable
from functools import cache
from typing import Any

from orchestrator.language.formats.string_formats import format_value
from orchestrator.language.types.inference import kind_name
from orchestrator.language.types.mismatches import mismatch
from orchestrator.language.types.rich import ErrorValue
from orchestrator.language.types.spelling import parse
from orchestrator.language.types.unions import NotUndefType, OptionalType, unaliased
from orchestrator.language.types.wrappers import InitType, elements
from orchestrator.language.values import (
    DEFAULT,
    Binary,
    Deferred,
    PuppetError,
    Regexp,
    Sensitive,
    Type,
    hash_key,
    regexp,
    ruby,
)
from orchestrator.language.values.semver import SemVer, SemVerRange
from orchestrator.language.values.times import SECOND, Duration, Timespan, Timestamp
from orchestrator.language.values.uri import URI

_Maker = Callable[..., Any]
_MAKERS: dict[str, list[tuple[_Maker, dict[str, str], int]]] = {}
_parameter_type = cache(parse)


def _makes(names: str, required: int = 1, /, **parameters: str) -> Callable[[_Maker], _Maker]:
    """Declares a way to make types. Its arguments come in order, or by name in one hash."""

    def declare(maker: _Maker) -> _Maker:
        named = {key.rstrip("_"): kind for key, kind in parameters.items()}
        for name in names.split():
            _MAKERS.setdefault(name, []).append((maker, named, required))
        return maker

    return declare


def construct(target: Type, arguments: list[Any]) -> Any:
    """A value of the target's kind, which may yet be outside its range."""
    kind = unaliased(target)
    if isinstance(kind, (OptionalType, NotUndefType)) and kind.inner:
        return construct(kind.inner, arguments)
    if isinstance(kind, InitType) and kind.target:
        return construct(kind.target, [*arguments, *kind.extra_arguments])
    if kind.name not in _MAKERS:
        raise PuppetError(f"Creation of new instance of type '{target}' is not supported")
    for maker, parameters, required in _MAKERS[kind.name]:
        given = dict(zip(parameters, arguments, strict=False))
        if len(given) == len(arguments) and _fit(given, parameters, required):
            return maker(*arguments)
    if len(arguments) == 1 and isinstance(arguments[0], dict):
        for maker, parameters, required in _MAKERS[kind.name]:
            if _fit(arguments[0], parameters, required):
                return _call_by_name(maker, list(parameters), arguments[0])
    got = ", ".join(map(kind_name, arguments)) or "nothing"
    raise PuppetError(f"Value of type {got} cannot be converted to {kind.name}")


def _fit(given: dict[str, Any], parameters: dict[str, str], required: int) -> bool:
    return all(name in given for name in list(parameters)[:required]) and all(
        name in parameters and _parameter_type(parameters[name]).is_instance(value)
        for name, value in given.items()
    )


def _call_by_name(maker: _Maker, names: list[str], given: dict[str, Any]) -> Any:
    defaults = dict(zip(reversed(names), reversed(maker.__defaults__ or ()), strict=False))
    return maker(*((defaults | given)[name] for name in names))


def convert(target: Type, arguments: list[Any]) -> Any:
    value = construct(target, arguments)
    if not target.is_instance(value):
        raise PuppetError(
            f"Converted value from {target}.new() has wrong type, {mismatch(target, value)}"
        )
    return value


_CONVERTIBLE = "Variant[Numeric, Boolean, String, Timespan, Timestamp]"
_DECIMAL = r"[-+]?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE]-?\d+)?"
_PREFIXED = r"[-+]?0(?:[xX][0-9a-fA-F]+|[bB][01]+|[0-7]+)"


def _unconvertible(text: str, name: str) -> PuppetError:
    return PuppetError(f"The string '{text}' cannot be converted to {name}")


def _without_gap(text: str) -> str:
    return re.sub(r"\A([-+]?)\s*", r"\1", text)


@_makes("Integer", from_=_CONVERTIBLE, radix="Variant[Default, Integer]", abs="Boolean")
def _integer(value: Any, radix: Any = DEFAULT, absolute: bool = False) -> int:
    if radix not in (DEFAULT, 2, 8, 10, 16):
        raise PuppetError(f"Illegal radix: {radix}, expected 2, 8, 10, 16, or default")
    if isinstance(value, str):
        text = _without_gap(value)
        number = ruby.parse_integer(text, None if radix is DEFAULT else radix)
        if number is None or not re.fullmatch(rf"[-+]?\d+|{_PREFIXED}", text):
            raise _unconvertible(value, "Integer")
    elif isinstance(value, float) and not math.isfinite(value):
        raise PuppetError(f"{value} cannot be converted to Integer")
    else:
        number = value.nanoseconds // SECOND if isinstance(value, Duration) else int(value)
    return abs(number) if absolute else number


@_makes("Numeric", from_=_CONVERTIBLE, abs="Boolean")
def _numeric(value: Any, absolute: bool = False) -> Any:
    if isinstance(value, str):
        text = _without_gap(value)
        if not re.fullmatch(f"{_DECIMAL}|{_PREFIXED}", text):
            raise _unconvertible(value, "Numeric")
        integer = ruby.parse_integer(text)
        value = float(text) if integer is None else integer
    value = value.seconds if isinstance(value, Duration) else value + 0
    return abs(value) if absolute else value


@_makes("Float", from_=_CONVERTIBLE, abs="Boolean")
def _float(value: Any, absolute: bool = False) -> float:
    if isinstance(value, str):
        value = re.sub(r"\A([-+]?)0+(?=[0-7]+\Z)", r"\1", value)  # never octal
    return float(_numeric(value, absolute))


@_makes("Boolean", from_="ScalarData")
def _boolean(value: Any) -> bool:
    if not isinstance(value, str):
        return bool(value)
    if value.lower() not in ("true", "yes", "y", "false", "no", "n"):
        raise _unconvertible(value, "Boolean")
    return value.lower() in ("true", "yes", "y")


_makes("String", from_="Any", formats="Variant[Default, String[1], Hash]")(format_value)
_makes("Type", from_="String[1]")(parse)
_makes("URI", from_="String[1]")(URI.parse)
_makes("URI", from_="Hash[String, Variant[String, Integer, Undef]]")(URI.from_parts)
_makes("SemVer", from_="String")(SemVer.parse)
_makes("SemVerRange", from_="String")(SemVerRange.parse)


@_makes("Regexp", from_="String", escape="Boolean")
def _regexp(source: str, escape: bool = False) -> Regexp:
    source = regexp.escape(source) if escape else source
    regexp.compile_pattern(source)
    return Regexp(source)


@_makes("Sensitive", from_="Any")
def _sensitive(value: Any) -> Sensitive:
    return value if isinstance(value, Sensitive) else Sensitive(value)


@_makes(
    "Deferred", name="Pattern[/\\A[$]?[a-z][a-z0-9_]*(::[a-z][a-z0-9_]*)*\\z/]", arguments="Array"
)
def _deferred(name: str, arguments: list[Any] | None = None) -> Deferred:
    return Deferred(name, arguments or [])


_TEXT = "Optional[String]"


@_makes("Error", msg="String[1]", kind=_TEXT, details="Optional[Hash]", issue_code=_TEXT)
def _error(msg: str, kind: Any = None, details: Any = None, issue_code: Any = None) -> ErrorValue:
    return ErrorValue(msg, kind, details, issue_code)


@_makes("Array Tuple", from_="Any", wrap="Boolean")
def _array(value: Any, wrap: bool = False) -> list[Any]:
    if wrap:
        return value if isinstance(value, list) else [value]
    items = value.data if isinstance(value, Binary) else elements(value)
    if items is None:
        raise PuppetError(f"Value of type {kind_name(value)} cannot be converted to Array")
    return list(items)


@_makes("Hash Struct", from_="Iterable")
def _hash(value: Any) -> dict[Any, Any]:
    items = _array(value)
    if not all(isinstance(item, list) and len(item) == 2 for item in items):
        if len(items) % 2:
            raise PuppetError("odd number of arguments for Hash")
        items = list(zip(items[::2], items[1::2], strict=True))
    return {hash_key(key): item for key, item in items}


@_makes("Hash Struct", 2, from_="Array[Tuple[Array, Any]]", option="Enum[tree, hash_tree]")
def _tree(entries: list[Any], option: str) -> dict[Any, Any]:
    tree: dict[Any, Any] = {}
    for path, value in entries:
        value = copy.deepcopy(value) if isinstance(value, (list, dict)) else value
        if isinstance(value, list) and (option == "hash_tree" or not path):
            value = {hash_key(index): item for index, item in enumerate(value)}
        try:
            branch = tree
            for key in map(hash_key, path[:-1]):
                branch = branch.setdefault(key, {}) if isinstance(branch, dict) else branch[key]
            if path:
                branch[hash_key(path[-1])] = value
            else:
                tree.update(value)
        except (TypeError, IndexError, ValueError):
            raise PuppetError(f"The path {format_value(path)} does not fit the tree") from None
    return tree


@_makes("Binary", value="Array[Integer[0, 255]]")
def _bytes(values: list[int]) -> Binary:
    return Binary(bytes(values))


@_makes("Binary", value="String", format="Enum['%b', '%u', '%B', '%s', '%r']")
def _binary(text: str, form: str = "%B") -> Binary:
    if form in ("%s", "%r"):
        return Binary(text.encode())
    try:
        if form == "%B":
            return Binary(base64.b64decode(text, validate=True))
        return Binary(base64.b64decode(f"{text}==", b"-_" if form == "%u" else None))
    except ValueError:
        raise PuppetError("The string is not valid base64") from None


_COUNT = "Integer[0]"


@_makes("SemVer", 3, major=_COUNT, minor=_COUNT, patch=_COUNT, prerelease=_TEXT, build=_TEXT)
def _version(major: int, minor: int, patch: int, label: Any = None, build: Any = None) -> SemVer:
    return SemVer.parse(str(SemVer(major, minor, patch, label, build)))


_LIMIT = "Variant[Default, SemVer]"


@_makes("SemVerRange", 2, min=_LIMIT, max=_LIMIT, exclude_max="Boolean")
def _version_range(low: Any, high: Any, exclude_high: bool = False) -> SemVerRange:
    limits = (">=", low), ("<" if exclude_high else "<=", high)
    text = " ".join(f"{operator}{limit}" for operator, limit in limits if limit is not DEFAULT)
    return SemVerRange.parse(text or "*")


def _templates(given: Any, usual: list[str]) -> list[str]:
    return usual if given is DEFAULT else _array(given, wrap=True)


_FORMATS = "Variant[Default, String[2], Array[String[2], 1]]"


@_makes("Timestamp", 0, seconds="Variant[Numeric, Timestamp]")
def _timestamp(seconds: Any = None) -> Timestamp:
    if isinstance(seconds, Timestamp):
        return seconds
    if seconds is None:
        return Timestamp(time.time_ns())
    return Timestamp.from_seconds(seconds)


@_makes("Timestamp", string="String[1]", format=_FORMATS, timezone="String[1]")
def _parsed_timestamp(text: str, templates: Any = DEFAULT, zone: str | None = None) -> Timestamp:
    from orchestrator.language.formats.time_formats import TIMESTAMP_FORMATS, parse_timestamp

    return parse_timestamp(text, _templates(templates, TIMESTAMP_FORMATS), zone)


@_makes("Timespan", seconds="Variant[Numeric, Timespan]")
def _timespan(seconds: Any) -> Timespan:
    return seconds if isinstance(seconds, Timespan) else Timespan.from_seconds(seconds)


@_makes("Timespan", string="String[1]", format=_FORMATS)
def _parsed_timespan(text: str, templates: Any = DEFAULT) -> Timespan:
    from orchestrator.language.formats.time_formats import TIMESPAN_FORMATS, parse_timespan

    return parse_timespan(text, _templates(templates, TIMESPAN_FORMATS))


_FIELDS = {
    "days": 86400 * SECOND,
    "hours": 3600 * SECOND,
    "minutes": 60 * SECOND,
    "seconds": SECOND,
    "milliseconds": 10**6,
    "microseconds": 10**3,
    "nanoseconds": 1,
}


@_makes("Timespan", 4, **dict.fromkeys(_FIELDS, "Integer"))
def _timespan_of_fields(*counts: int) -> Timespan:
    return Timespan(sum(n * unit for n, unit in zip(counts, _FIELDS.values(), strict=False)))


@_makes("Timespan", fields=f"Hash[Enum[negative, {', '.join(_FIELDS)}], Variant[Integer, Boolean]]")
def _timespan_of_hash(fields: dict[str, Any]) -> Timespan:
    total = sum(fields.get(name, 0) * unit for name, unit in _FIELDS.items())
    return Timespan(-total if fields.get("negative") else total)
