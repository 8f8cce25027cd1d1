"""Marking a value as secret. The mark decides how it is shown, and never what code makes of it."""

import copy
from typing import Any

from orchestrator.secrecy import REDACTED, SecretText


class Markable:
    """A value of a class of its own that can hold a secret's text, as a Binary or a URI can."""


class ByteString(str):
    """A String that Ruby holds as bytes, which a catalog's JSON shows as a Binary."""


class _SecretByteString(SecretText, ByteString): ...


class SecretInteger(int):
    shown = REDACTED


class SecretFloat(float):
    shown = REDACTED


def is_marked(value: Any) -> bool:
    return hasattr(value, "shown")


def marked(value: Any, done: dict[int, Any] | None = None) -> Any:
    """An equal value that is secret through and through."""
    if isinstance(value, str):
        return _SecretByteString(value) if isinstance(value, ByteString) else SecretText(value)
    if isinstance(value, bool):
        return value
    if isinstance(value, int):
        return SecretInteger(value)
    if isinstance(value, float):
        return SecretFloat(value)
    if isinstance(value, Markable):
        value = copy.copy(value)
        vars(value)["shown"] = REDACTED
        return value
    if not isinstance(value, list | dict):
        return value
    done = {} if done is None else done  # `[$a, $a]` doubles a value at no cost.
    if id(value) not in done:
        if isinstance(value, list):
            done[id(value)] = [marked(item, done) for item in value]
        else:
            done[id(value)] = {
                marked(key) if isinstance(key, str) else key: marked(item, done)
                for key, item in value.items()
            }
    return done[id(value)]


def unmarked(value: Any) -> Any:
    """A string or number as the built-in type, which is all that encoders know."""
    if isinstance(value, SecretText):
        return str.__str__(value)
    if isinstance(value, SecretInteger):
        return int(value)
    return float(value) if isinstance(value, SecretFloat) else value
