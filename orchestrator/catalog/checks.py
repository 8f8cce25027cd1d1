"""Checks of attribute values. Each returns the value in the one form that providers get."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple


class BadValueError(Exception):
    """The message completes "ATTRIBUTE ...", and never quotes the value: it may be a secret."""


class Check(NamedTuple):
    accepts: str  # for the reference, and for the error: "must be ..."
    normalise: Callable[[Any], Any]  # returns None for a value that it does not accept

    def __call__(self, value: Any) -> Any:
        normal = self.normalise(value)
        if normal is None:
            raise BadValueError(f"must be {self.accepts}")
        return normal


def _text(value: Any) -> str | None:
    if isinstance(value, bool):
        return str(value).lower()
    return str(value) if isinstance(value, str | int | float) else None


def matching(accepts: str, pattern: str) -> Check:
    compiled = re.compile(pattern, re.DOTALL)

    def normalise(value: Any) -> str | None:
        written = _text(value)
        return written if written is not None and compiled.fullmatch(written) else None

    return Check(accepts, normalise)


def one_of(*choices: str, **synonyms: Any) -> Check:
    """One of some words; `synonyms` maps further words, `true` say, to what they mean."""
    meanings = {choice: choice for choice in choices} | synonyms
    return Check(
        " or ".join(f"`{word}`" for word in meanings),
        lambda value: meanings.get(_text(value) or ""),
    )


def either(*checks: Check) -> Check:
    def normalise(value: Any) -> Any:
        results = (check.normalise(value) for check in checks)
        return next((result for result in results if result is not None), None)

    return Check(" or ".join(check.accepts for check in checks), normalise)


def flatten(value: Any) -> list[Any]:
    """A value or nested arrays of them as one list, without undef."""
    if isinstance(value, list):
        return [item for element in value for item in flatten(element)]
    return [] if value is None else [value]


def list_of(check: Check) -> Check:
    """One value or an array of them; always a list."""

    def normalise(value: Any) -> list[Any] | None:
        items = [check.normalise(item) for item in flatten(value)]
        return None if any(item is None for item in items) else items

    return Check(f"{check.accepts}, or an array of these", normalise)


def _converted(check: Check, convert: Callable[[str], Any]) -> Check:
    def normalise(value: Any) -> Any:
        written = check.normalise(value)
        return None if written is None else convert(written)

    return Check(check.accepts, normalise)


def _boolean(value: Any) -> bool | None:
    words = {"true": True, "yes": True, "false": False, "no": False}
    return words.get((_text(value) or "").lower())


anything = Check("any value", lambda value: value)
text = Check("a string", _text)
line = matching("a string of one line", r"[^\n\r\0]*")
boolean = Check("`true` or `false`", _boolean)
integer = _converted(matching("an integer", r"-?[0-9]+"), int)
whole_number = _converted(matching("a whole number", r"[0-9]+"), int)
seconds = _converted(matching("a number of seconds", r"[0-9]+(\.[0-9]+)?"), float)
absolute_path = matching("an absolute path", r"(/|[A-Za-z]:[/\\]|\\\\)[^\0]*")
