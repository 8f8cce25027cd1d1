"""Functions that match, split and rewrite text by pattern."""

import re
from collections.abc import Callable
from typing import Any

from orchestrator.language import types
from orchestrator.language.evaluation.function import Block
from orchestrator.language.functions.registry import function
from orchestrator.language.types.scalars import PatternType, RegexpType
from orchestrator.language.types.unions import alternatives
from orchestrator.language.values import PuppetError, Regexp, Sensitive, Type, regexp, ruby

_PATTERN = "Variant[String, Regexp, Type[Regexp]]"


def source_of(pattern: Any) -> str:
    if isinstance(pattern, Type):
        pattern = next(iter(_regexps(pattern)), "")
    return str(pattern.source if isinstance(pattern, Regexp) else pattern)


def _regexps(pattern: Any) -> list[Regexp]:
    if isinstance(pattern, (str, Regexp)):
        return [Regexp(source_of(pattern))]
    if isinstance(pattern, list):
        return [each for item in pattern for each in _regexps(item)]
    if isinstance(pattern, Type):
        options = alternatives(pattern)
        if all(isinstance(option, (PatternType, RegexpType)) for option in options):
            return [each for option in options for each in option.parameters()]
    raise PuppetError(f"Expected a String, Regexp or Pattern, got {types.label(pattern)}")


@function("match", "Variant[String, Array[String]], Any", pure=True)
def match(text: str | list[str], pattern: Any) -> Any:
    if isinstance(text, list):
        return [match(each, pattern) for each in text]
    return next(filter(None, (each.captures(text) for each in _regexps(pattern))), None)


@function("split", f"String, {_PATTERN}", pure=True)
def split(text: str, pattern: Any) -> list[str]:
    return regexp.split(regexp.compile_pattern(source_of(pattern)), text)


@function("split", f"Sensitive[String], {_PATTERN}", pure=True)
def split_sensitive(text: Sensitive, pattern: Any) -> Sensitive:
    return Sensitive(split(text.value, pattern))


_SUBSTITUTION = "Variant[String, Array[String]], {}, Variant[String, Hash[String, String]], {}"


@function(
    "regsubst", _SUBSTITUTION.format("Variant[Regexp, Type[Regexp]]", "Enum['', 'G']?"), pure=True
)
@function(
    "regsubst",
    _SUBSTITUTION.format("String", "Optional[String]?, Enum['N','E','S','U']?"),
    pure=True,
)
def regsubst(
    target: Any, pattern: Any, replacement: Any, flags: str | None = None, _encoding: str = "U"
) -> Any:
    letters = flags or ""
    if letters.strip("GEIM"):
        raise PuppetError(f"'regsubst' takes the flags G, E, I and M, got '{flags}'")
    compiled = regexp.compile_pattern(source_of(pattern), letters.replace("E", "x").lower())

    def replace(found: Any) -> str:
        if isinstance(replacement, dict):
            return str(replacement.get(found[0], ""))
        return regexp.expand(replacement, found)

    def rewrite(text: str) -> str:
        return regexp.substitute(compiled, text, replace, every="G" in letters)

    return rewrite(target) if isinstance(target, str) else list(map(rewrite, target))


_SCANNERS: dict[str, tuple[str, Callable[[str], Any]]] = {
    **dict.fromkeys("du", (r"[-+]?\d+", int)),
    **dict.fromkeys("xX", (r"[-+]?(?:0[xX])?[0-9a-fA-F]+", lambda text: int(text, 16))),
    **dict.fromkeys("aefgAEFG", (r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?", float)),
    "i": (r"[-+]?(?:0[xX][0-9a-fA-F]+|0[0-7]*|\d+)", ruby.parse_integer),
    "o": (r"[-+]?[0-7]+", lambda text: int(text, 8)),
    "s": (r"\S+", str),
    "c": (r"(?m).+", str),
}


@function("scanf", "String, String", block="optional", pure=True)
def scanf(text: str, template: str, block: Block | None = None) -> Any:
    found = []
    directives = r"(\s*)(?:%(\*?)(\d*)(\[\^?\]?(?:\[:\w+:\]|[^]])*\]|[a-zA-Z])|%?(\S))"
    for gap, skip, width, kind, literal in re.findall(directives, template):
        if kind and kind[0] != "[" and kind not in _SCANNERS:
            raise PuppetError(f"'scanf' has no conversion %{kind}")
        if gap or kind[:1] not in ("c", "["):
            text = text.lstrip()
        pattern, convert = _SCANNERS.get(
            kind, (f"{kind}+" if kind else regexp.escape(literal), str)
        )
        limit = int(width) if width else 1 if kind == "c" else None
        field = regexp.compile_pattern(pattern).match(text[:limit])
        if not field:
            break
        text = text[field.end() :]
        if kind and not skip:
            found.append(convert(field[0]))
    return block(found) if block else found
