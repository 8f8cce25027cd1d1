"""From one transport's map in an inventory to its checked options."""

import difflib
import re
from collections.abc import Mapping
from functools import cache
from typing import Any

import msgspec

from transports.options import SECRET_KEYS, OptionError, Options
from transports.table import BOLT_TRANSPORTS, TRANSPORT_NAMES, TRANSPORTS

_EXPECTED = {
    "port": "a number from 1 to 65535",
    "connect-timeout": "a positive number of seconds",
    "disconnect-timeout": "a positive number of seconds",
    "host-key-check": "true, false or accept-new",
    "private-key": "a path, or a map with 'key-data'",
    "login-shell": "bash, sh, zsh, dash, ksh, csh, tcsh, fish or powershell",
    "password": "a string (put it in quotes)",
    "sudo-password": "a string (put it in quotes)",
    "interpreters": "a map from extensions to commands",
    "extensions": "a list of strings",
    "ssh-command": "a program, or a list of it and its arguments",
    "copy-command": "a program, or a list of it and its arguments",
}
_NUMERIC_KEYS = ("port", "connect-timeout", "disconnect-timeout")


def parse_options(transport: str, options: Mapping[str, Any]) -> Options:
    """Check one transport's map from an inventory. Nulls count as unset."""
    if transport not in TRANSPORTS:
        problem = "is not supported" if transport in BOLT_TRANSPORTS else "is unknown"
        raise OptionError(f"The transport '{transport}' {problem}; use {TRANSPORT_NAMES}")
    given = {
        key: _unquote(key, value)
        for key, value in options.items()
        if value is not None and _applies(transport, key, value)
    }
    try:
        parsed: Options = msgspec.convert(given, TRANSPORTS[transport].options)
    except msgspec.ValidationError:
        raise _find_wrong_value(transport, given) from None
    parsed.check()
    return parsed


@cache
def _fields(transport: str) -> dict[str, msgspec.structs.FieldInfo]:
    return {
        field.encode_name: field for field in msgspec.structs.fields(TRANSPORTS[transport].options)
    }


def _applies(transport: str, key: str, value: object) -> bool:
    if key in _fields(transport):
        return True
    if key in TRANSPORTS[transport].unsupported:
        harmless, reason = TRANSPORTS[transport].unsupported[key]
        if value == harmless:
            return False
        raise OptionError(f"The {transport} option '{key}' is not supported: {reason}", key)
    near = difflib.get_close_matches(str(key), _fields(transport), n=1, cutoff=0.7)
    hint = f". Did you mean '{near[0]}'?" if near else ""
    raise OptionError(f"Unknown {transport} option '{key}'{hint}", key)


def _unquote(key: str, value: object) -> object:
    """Plugins and templates give numbers as strings."""
    if key in _NUMERIC_KEYS and isinstance(value, str) and re.fullmatch(r"[0-9]{1,9}", value):
        return int(value)
    return value


def _find_wrong_value(transport: str, given: Mapping[str, object]) -> OptionError:
    key = next(key for key, value in given.items() if not _fits(transport, key, value))
    if key in _EXPECTED:
        expected = _EXPECTED[key]
    elif key == "run-as-command" or key.endswith("-algorithms"):
        expected = "a list of strings that is not empty"
    elif _fields(transport)[key].type in (bool, bool | None):
        expected = "true or false"
    else:
        expected = "a string that is not empty"
    hidden = key in SECRET_KEYS or isinstance(given[key], Mapping | list) or key == "private-key"
    found = "" if hidden else f", not {given[key]!r}"
    return OptionError(f"The {transport} option '{key}' must be {expected}{found}", key)


def _fits(transport: str, key: str, value: object) -> bool:
    try:
        msgspec.convert({key: value}, TRANSPORTS[transport].options)
    except msgspec.ValidationError:
        return False
    return True
