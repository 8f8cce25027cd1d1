"""Which facts a module defines in Ruby, read from its source without running it."""

import fnmatch
import re
from collections.abc import Iterator
from pathlib import Path

ANY_NAME = "*"
_DEFINITION = re.compile(r"Facter(?:\.|::)(?:add|define_fact)\b[(\s]*([^\n]*)")
_LITERAL = re.compile(r""":?'([^'\n]*)'|:?"((?:#\{[^}]*\}|[^"\n])*)"|:(\w+)""")
_WORDS = re.compile(r"%[wWiI][\[({]([^\])}]*)[\])}]|\b(\w+):\s")
_WHOLE_ARGUMENT = re.compile(r"(?:\.(?:to_sym|intern|to_s|downcase))*\s*(?:[,){#]|do\b|$)")
# Older stdlib reads facts.d through this file, and orch reads that folder itself.
_READS_FACTS_D = "facter_dot_d.rb"


def defined_facts(module: Path) -> frozenset[str]:
    """Their names in lower case, with `*` for each part that Ruby computes."""
    names = {name for argument, source in _definitions(module) for name in _names(argument, source)}
    # `*_*` says next to nothing, and would claim every unset variable with an underscore.
    names = {name if re.search(r"[^\W_]", name) else ANY_NAME for name in names}
    # `a.b` is a part of the structured fact `a`.
    return frozenset(part.lower() for name in names for part in (name, name.partition(".")[0]))


def literal_facts(module: Path) -> frozenset[str]:
    """Only those whose names are written out where they are defined."""
    found = (argument for argument, _ in _definitions(module) if _LITERAL.match(argument))
    return frozenset(name.lower() for argument in found for name in _names(argument, ""))


def _definitions(module: Path) -> Iterator[tuple[str, str]]:
    for path in module.glob("lib/facter/**/*.rb"):
        if path.is_file() and path.name != _READS_FACTS_D:
            source = re.sub(r"(?m)^\s*#.*", "", path.read_text("utf-8", errors="replace"))
            yield from ((argument, source) for argument in _DEFINITION.findall(source))


def is_among(fact: str, defined: frozenset[str], *, even_by_any_name: bool) -> bool:
    patterns = defined if even_by_any_name else defined - {ANY_NAME}
    return any(fnmatch.fnmatchcase(fact.lower(), pattern) for pattern in patterns)


def _names(argument: str, source: str) -> set[str]:
    if literal := _LITERAL.match(argument):
        is_whole = _WHOLE_ARGUMENT.match(argument, literal.end())
        return {_pattern(literal) + ("" if is_whole else ANY_NAME)}
    variable = re.match(r"\w+", argument)
    if variable and _WHOLE_ARGUMENT.match(argument, variable.end()):
        if assigned := re.findall(rf"""(?m)^\s*{variable[0]}\s*=\s*([:'"].*)""", source):
            return {name for value in assigned for name in _names(value, "")}
        if _loops_over_literal(variable[0], source):
            words = (word for found in _WORDS.findall(source) for word in " ".join(found).split())
            return {*map(_pattern, _LITERAL.finditer(source)), *words} - {ANY_NAME}
    return {ANY_NAME}


def _pattern(literal: re.Match[str]) -> str:
    return re.sub(r"#\{[^}]*\}", ANY_NAME, literal[1] or literal[2] or literal[3] or "")


def _loops_over_literal(variable: str, source: str) -> bool:
    """Whether the variable goes through an array or hash that is written out in the source."""
    block = rf"(?:\.freeze)?\.each\w*\s*(?:do|\{{)\s*\|\s*{variable}\b"
    written = r"(?:%[wWiI][\[({][^\])}]*[\])}]|\[[^\]]+\]|\{[^}]+\})"
    if re.search(rf"(?m)^\s*{written}{block}", source):
        return True
    loop = re.search(rf"(?m)^\s*(\w+){block}", source)
    if loop is None or re.search(
        rf"\b{loop[1]}(?:\[[^\]]*\]\s*=[^=]|\s*<<|\.(push|merge!))", source
    ):
        return False
    return re.search(rf"(?m)^\s*{loop[1]}\s*=\s*{written}(?:\.freeze)?\s*$", source) is not None
