"""Functions on text."""

import re
from collections.abc import Callable
from typing import Any

from orchestrator.language import types
from orchestrator.language.functions.registry import function
from orchestrator.language.values import (
    PuppetError,
    ValueIterator,
    flatten,
    hash_key,
    is_number,
    ruby,
)
from orchestrator.language.values.times import Timespan, Timestamp


def _declare_mapping(name: str, change: Callable[[str], str], *, nested: bool = False) -> None:
    """A function that changes a string, or those in an array, and lets numbers through."""

    def apply(value: Any) -> Any:
        if isinstance(value, str):
            return change(value)
        if isinstance(value, (list, ValueIterator)):
            return [apply(item) for item in value]
        if isinstance(value, dict):
            return {hash_key(apply(key)): apply(item) for key, item in value.items()}
        if not is_number(value):
            raise PuppetError(f"'{name}' expects strings or numbers, got {types.label(value)}")
        return value

    many = "Collection, Iterator" if nested else "Iterable[Variant[String, Numeric]]"
    function(name, f"Variant[String, Numeric, {many}]", pure=True)(apply)


_declare_mapping("upcase", str.upper, nested=True)
_declare_mapping("downcase", str.lower, nested=True)
_declare_mapping("capitalize", str.capitalize)
_declare_mapping("camelcase", lambda text: "".join(map(str.capitalize, text.split("_"))))
_declare_mapping("strip", ruby.strip)
_declare_mapping("lstrip", lambda text: text.lstrip(ruby.WHITESPACE))
_declare_mapping("rstrip", lambda text: text.rstrip(ruby.WHITESPACE))
_declare_mapping("chomp", lambda text: text.removesuffix("\n").removesuffix("\r"))
_declare_mapping("chop", lambda text: text[: -2 if text.endswith("\r\n") else -1])


@function("sprintf", "String, Any*", legacy=True, pure=True)
def sprintf(template: str, *arguments: Any) -> str:
    from orchestrator.language.formats import sprintf

    return sprintf.sprintf(template, list(map(ruby.legacy_form, arguments)))


@function("shellquote", "Variant[String, Array]*", legacy=True, pure=True)
def shellquote(*words: Any) -> str:
    def quote(word: str) -> str:
        if re.fullmatch(r"[a-zA-Z0-9@%_+=:,./-]+", word):
            return word
        escaped = re.sub(r'[!"`$\\]', r"\\\g<0>", word)
        return f"'{word}'" if escaped != word and "'" not in word else f'"{escaped}"'

    return " ".join(quote(ruby.to_s(word)) for word in flatten(words))


@function("versioncmp", "String, String, Boolean?", pure=True)
def versioncmp(left: str, right: str, ignore_trailing_zeroes: bool = False) -> int:
    if ignore_trailing_zeroes:
        left, right = (re.sub(r"\A([^-]*?)[.0]*(?=-|\Z)", r"\1", each) for each in (left, right))
    pieces = (re.findall(r"[-.]|[0-9]+|[^-.0-9]+", each) for each in (left, right))
    for mine, theirs in zip(*pieces, strict=False):
        if mine == theirs:
            continue
        for separator in "-.":
            if separator in (mine, theirs):
                return -1 if mine == separator else 1
        if mine[0] in "123456789" and theirs[0] in "123456789":
            return ruby.order(int(mine), int(theirs))
        return ruby.order(mine.upper(), theirs.upper())
    return ruby.order(left, right)


@function("strftime", "Timestamp, String, String?", pure=lambda *given: "current" not in given)
@function("strftime", "Timespan, String", pure=True)
def strftime(time: Timestamp | Timespan, template: str, zone: str | None = None) -> str:
    from orchestrator.language.formats.time_formats import format_timespan, format_timestamp

    if isinstance(time, Timespan):
        return format_timespan(time, template)
    return format_timestamp(time, template, zone)


@function("strftime", "String, String?")
def strftime_now(template: str, zone: str | None = None) -> str:
    return strftime(types.new(types.parse("Timestamp"), []), template, zone)
