"""stdlib's `is_*` and `validate_*` functions, which modules used before Puppet had types."""

import re
from collections.abc import Callable
from typing import Any

from orchestrator.language import types
from orchestrator.language.evaluation.calls import CallSite
from orchestrator.language.formats.text import float_text
from orchestrator.language.functions.patterns import source_of
from orchestrator.language.functions.registry import port, stdlib_function
from orchestrator.language.functions.stdlib.network import parse_address
from orchestrator.language.values import (
    PuppetError,
    Regexp,
    Type,
    flatten,
    is_integer,
    is_number,
    ruby,
)

_Test = Callable[[Any], bool]
_INTEGER = r"-?(?:[1-9][0-9]*|0)"
_LABEL = r"[a-zA-Z0-9](?:[a-zA-Z0-9-]{0,61}[a-zA-Z0-9])?"


def _text_like(pattern: str) -> _Test:
    return lambda value: isinstance(value, str) and re.fullmatch(pattern, value) is not None


def _is_float(value: Any) -> bool:
    return isinstance(value, float) or value == float_text(ruby.to_f(value))


def _is_string(value: Any) -> bool:
    if not isinstance(value, str):
        return value is None
    return not _is_float(value) and value != str(ruby.to_i(value))


def _is_domain_name(value: Any) -> bool:
    name = _text_like(rf"\.|(?:{_LABEL}|(?:{_LABEL}\.)+[a-zA-Z]{{1,63}})\.?")
    return name(value) and len(value.removesuffix(".")) <= 255


def _address_of(*versions: int) -> _Test:
    return lambda value: (found := parse_address(value)) is not None and found.version in versions


_TESTS: dict[str, _Test] = {
    "array": lambda value: isinstance(value, list),
    "hash": lambda value: isinstance(value, dict),
    "bool": lambda value: isinstance(value, bool),
    "string": _is_string,
    "float": _is_float,
    "integer": lambda value: is_integer(value) or _text_like(_INTEGER)(value),
    "numeric": lambda value: (
        is_number(value) or _text_like(rf"{_INTEGER}(?:\.[0-9]+)?(?:[eE]-?[0-9]+)?")(value)
    ),
    "absolute_path": _text_like(r"(?s)(?:/|[a-zA-Z]:[\\/]|[\\/]{2}[^\\/]+[\\/][^\\/]).*"),
    "domain_name": _is_domain_name,
    "email_address": _text_like(r"(?ai)(?:[\w+-]\.?)+@[a-z\d-]+(?:\.[a-z]+)*\.[a-z]+"),
    "mac_address": _text_like(r"(?i)[0-9a-f]{1,2}(?:(?::[0-9a-f]{1,2}){5}|(?::[0-9a-f]{1,2}){19})"),
    "ip_address": _address_of(4, 6),
    "ipv4_address": _address_of(4),
    "ipv6_address": _address_of(6),
}
for _kind, _test in _TESTS.items():
    port(f"is_{_kind}", "Any", pure=True)(_test)


def _declare_validator(kind: str, wanted: str, test: _Test | None = None) -> None:
    @port(f"validate_{kind} stdlib::validate_{kind}", "Any, Any*", pure=True)
    def validate(*values: Any) -> None:
        for value in flatten(values) if kind == "absolute_path" else values:
            if not (test or _TESTS[kind])(value):
                raise PuppetError(f"{ruby.inspect(value)} is not {wanted}.")


_declare_validator("array", "an Array")
_declare_validator("hash", "a Hash")
_declare_validator("bool", "a boolean")
_declare_validator("string", "a string", lambda value: value is None or isinstance(value, str))
_declare_validator("absolute_path", "an absolute path")
_declare_validator("domain_name", "a valid domain name")
_declare_validator("email_address", "a valid email address")
_declare_validator("ip_address", "a valid IP address")
_declare_validator("ipv4_address", "a valid IPv4 address")
_declare_validator("ipv6_address", "a valid IPv6 address")


def _declare_range_validator(name: str, wanted: str, parse: Callable[[str], float | None]) -> None:
    def number(value: Any) -> float:
        parsed = parse(ruby.to_s(value))
        if parsed is None:
            raise PuppetError(f"{name}(): Expected {wanted}, got {ruby.inspect(value)}")
        return parsed

    @port(name, "Any, Any?, Any?", pure=True)
    def validate(values: Any, most: Any = None, least: Any = None) -> None:
        for value in map(number, values if isinstance(values, list) else [values]):
            if most not in (None, "") and value > number(most):
                raise PuppetError(f"{name}(): Expected {value} to be smaller or equal to {most}")
            if least is not None and value < number(least):
                raise PuppetError(f"{name}(): Expected {value} to be greater or equal to {least}")


_declare_range_validator("validate_integer", "an Integer", ruby.parse_integer)
_declare_range_validator("validate_numeric", "a Numeric", ruby.parse_float)


@port("validate_re", "String, Variant[String, Regexp, Array], Optional[String]?", pure=True)
def validate_re(text: str, patterns: Any, message: str | None = None) -> None:
    if not any(Regexp(source_of(pattern)).search(text) for pattern in flatten([patterns])):
        usual = f"validate_re(): {ruby.inspect(text)} does not match {ruby.inspect(patterns)}"
        raise PuppetError(message or usual)


@port("validate_slength", "Variant[String, Array[String]], Scalar, Scalar?", pure=True)
def validate_slength(texts: Any, most: Any, least: Any = 0) -> None:
    for text in flatten([texts]):
        if not ruby.to_i(least) <= len(text) <= ruby.to_i(most):
            raise PuppetError(
                f"validate_slength(): Expected length of {ruby.inspect(text)} "
                f"to be between {least} and {most}, was {len(text)}"
            )


@port("validate_legacy", "Variant[Type, String], String, Any, Any*", context=True, pure=True)
def validate_legacy(
    site: CallSite, wanted: Type | str, validator: str, value: Any, *arguments: Any
) -> None:
    if isinstance(wanted, str):
        wanted = types.parse(wanted, site.find_type)
    if wanted.is_instance(value):
        return
    complaint = f"validate_legacy({validator}) {types.mismatch(wanted, value)}"
    try:
        site.call(validator, value, *arguments)
    except PuppetError:
        raise PuppetError(complaint) from None
    site.log("warning", complaint)


@stdlib_function("deprecation", "String, String, Boolean?", context=True, pure=True)
def deprecation(site: CallSite, _key: str, message: str, _strict: bool = True) -> None:
    site.log("warning", message)


@port("type3x", "Any", pure=True)
def type3x(value: Any) -> str:
    kinds = ("array", "hash", "bool", "integer", "float")
    return next((kind for kind in kinds if _TESTS[kind](value)), "string").replace(
        "bool", "boolean"
    )
