"""Checks on single settings, wherever they were written.

Each raises ValueError with the rest of a sentence that starts with the setting's name. None
quotes a value that could hold a secret.
"""

import math
import re
from collections.abc import Iterable
from typing import Any

from orchestrator.actions.upgrade.profile import PLACEHOLDER, PLACEHOLDERS
from orchestrator.actions.upgrade.request import LATEST
from orchestrator.yamlfiles import describe

_ENVIRONMENT = "PUPPET_AGENT_ENVIRONMENT"


def is_url(text: str) -> bool:
    return re.match(r"[A-Za-z][A-Za-z0-9+.-]+://", text) is not None


def parse_text(value: Any) -> str:
    if not isinstance(value, str):
        advice = "" if isinstance(value, dict | list) else ". Put it in quotes"
        raise ValueError(f"must be text, but YAML reads it as {describe(value)}{advice}")
    if not value:
        raise ValueError("is empty")
    if re.search(r"[\x00-\x1f\x7f]", value):
        raise ValueError("must be one line, without control characters")
    return value


def parse_version(value: Any) -> str:
    if isinstance(value, float):
        raise ValueError("is a YAML number, which cannot tell 8.10 from 8.1. Put it in quotes")
    text = str(value) if type(value) is int else parse_text(value)
    if text != LATEST and not re.fullmatch(r"v?[0-9][A-Za-z0-9.+~^_:-]*", text):
        raise ValueError(f"must be '{LATEST}' or a version such as 8.10.0, not '{text}'")
    return text.removeprefix("v")


def parse_url(value: Any) -> str:
    text = parse_text(value)
    if re.match(r"[^/]*//[^/]*@", text):
        raise ValueError(
            "must not hold credentials. Set ORCH_REPO_USERNAME and ORCH_REPO_PASSWORD, "
            "or upgrade_repo_username and upgrade_repo_password in the inventory"
        )
    if not re.fullmatch(r"(https?://[^/\s]|file:///)[^\s\"]*", text):
        raise ValueError("must be an http://, https:// or file:/// URL, without spaces or quotes")
    return parse_template(text)


def parse_location(value: Any) -> str:
    """A URL, or a file on the controller."""
    text = parse_text(value)
    return parse_url(text) if is_url(text) else text


def parse_word(value: Any) -> str:
    text = parse_text(value)
    if not re.fullmatch(r"[\w./{][\w.+/{}-]*", text, re.ASCII):
        raise ValueError(f"must be one word, not '{text}'")
    return parse_template(text)


def parse_sha256(value: Any) -> str:
    text = parse_text(value).lower()
    if not re.fullmatch(r"[0-9a-f]{64}", text):
        raise ValueError("must be 64 hexadecimal digits")
    return text


def parse_switch(value: Any) -> bool:
    if not isinstance(value, bool):
        raise ValueError(f"must be true or false, but is {describe(value)}")
    return value


def parse_seconds(value: Any) -> float:
    if type(value) not in (int, float) or not 0 <= value < math.inf:
        raise ValueError("must be a number of seconds, 0 or more")
    return float(value)


def parse_keys(value: Any) -> tuple[str, ...]:
    return tuple(map(parse_location, _one_or_many(value)))


def parse_packages(value: Any) -> tuple[str, ...]:
    names = (name for item in _one_or_many(value) for name in parse_text(item).split(","))
    return tuple(map(parse_word, names))


def parse_properties(value: Any) -> tuple[tuple[str, str], ...]:
    """MSI properties, from NAME=VALUE texts or from a map."""
    # Whatever the shape: no quoting or escaping may hide the name.
    if _ENVIRONMENT in re.sub(r"[^A-Z_]", "", str(value).upper()):
        raise ValueError(
            f"must not hold {_ENVIRONMENT}: an upgrade keeps each host's environment as it is"
        )
    if isinstance(value, dict):
        value = [
            f"{name}={item if type(item) is int else parse_text(item)}"
            for name, item in value.items()
        ]
    return tuple(_property(parse_text(item)) for item in _one_or_many(value))


def _property(assignment: str) -> tuple[str, str]:
    name, equals, text = assignment.strip().partition("=")
    if not equals or not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_.]*", name):
        raise ValueError("must be an MSI property, as NAME=VALUE")
    name = name.upper()
    if name == "PUPPET_AGENT_ACCOUNT_PASSWORD":
        raise ValueError(
            f"must not hold {name}. Set ORCH_ACCOUNT_PASSWORD, or upgrade_account_password in "
            "the inventory"
        )
    if name in ("REBOOT", "REBOOTPROMPT"):
        raise ValueError(f"must not hold {name}: an upgrade never reboots")
    quoted = re.fullmatch(r'"([^"]*)"', text)
    if not quoted and re.search(r'"|\s\w+=', text):
        raise ValueError("takes one NAME=VALUE at a time, with no double quote inside the value")
    return name, quoted[1] if quoted else text


def _one_or_many(value: Any) -> Iterable[Any]:
    return value if isinstance(value, list) else [value]


def parse_template(text: str) -> str:
    for name in PLACEHOLDER.findall(text):
        if name not in PLACEHOLDERS:
            raise ValueError(f"has {{{name}}}, which is none of {', '.join(PLACEHOLDERS)}")
    return text
