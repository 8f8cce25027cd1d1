"""Reads a type from a string, as in `Type('Array[String]')` and in functions' signatures."""

import re
from collections.abc import Callable
from typing import Any

from orchestrator.language.types.names import by_name, parameterize
from orchestrator.language.values import DEFAULT, PuppetError, Regexp, Type

_TOKEN = re.compile(
    r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|/(?:\\.|[^/\\])*/"""
    # A bare word may hold hyphens, as in `Enum[dist-upgrade]`.
    r"""|-?\d+(?:\.\d+)?(?:[eE]-?\d+)?|[a-z_](?:[\w:-]*\w)?|[\w:]+|=>|\S"""
)
_KEYWORDS = {"default": DEFAULT, "true": True, "false": False, "undef": None}


def parse(text: str, find_type: Callable[[str], Type | None] = by_name) -> Type:
    tokens: list[str] = ["", *reversed(_TOKEN.findall(text))]
    invalid = PuppetError(f"The expression <{text}> is not a valid type specification.")

    def items(closer: str) -> list[Any]:
        found = []
        while tokens[-1] != closer:
            found.append(value())
            if tokens[-1] in (",", "=>"):
                tokens.pop()
            elif tokens[-1] != closer:
                raise invalid
        tokens.pop()
        return found

    def value() -> Any:
        token = tokens.pop()
        if token == "[":
            return items("]")
        if token == "{":
            flat = items("}")
            return dict(zip(flat[::2], flat[1::2], strict=False))
        if len(token) > 1 and token[0] in "'\"":
            return re.sub(r"""\\([\\'"])""", r"\1", token[1:-1])
        if len(token) > 1 and token[0] == "/":
            return Regexp(token[1:-1])
        if re.fullmatch(r"-?\d{1,100}(\.\d+)?([eE]-?\d+)?", token):
            return int(token) if token.lstrip("-").isdigit() else float(token)
        if token[:1].islower() or token.startswith("_"):
            return _KEYWORDS.get(token, token)
        if not token.removeprefix("::")[:1].isupper():
            raise invalid
        kind = by_name(token) or find_type(token)
        if kind is None:
            raise PuppetError(f"Unknown type '{token}'")
        if tokens[-1] != "[":
            return kind
        tokens.pop()
        return parameterize(kind, items("]"))

    result = value()
    if tokens != [""] or not isinstance(result, Type):
        raise invalid
    return result
