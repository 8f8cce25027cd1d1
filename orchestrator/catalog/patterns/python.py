"""Ruby's regular expressions in a form that a target's Python 3.6 `re` reads the same way.

The language's translation is for the `regex` library. What `re` lacks of that is spelled out here
(POSIX classes, properties, nested sets) or refused by name. Compile the result with `re.MULTILINE`.
"""

import functools
import re
import sys
from typing import Any

from orchestrator.catalog.checks import BadValueError
from orchestrator.language.values import PuppetError
from orchestrator.language.values.regexp import compile_pattern

# In a translated set, a bracket that stands for itself is written in hexadecimal.
_TOKEN = (
    r"(?s)(?P<set>\[(?:[^\[\]]|(?&set))*\])|\\[pP]\{[^}]*\}|\\g<[^>]*>|\\."
    r"|\(\?>|\(\?[&0-9]|[*+?]\+"
)
_REFUSED = {
    r"\(\?>": r"an atomic group or \R",
    r"\(\?[&0-9]": r"a subexpression call, \g",
    r"[*+?]\+": "a possessive quantifier",
    r"\\G": r"\G",
    r"\\K": r"\K",
    r"\\X": r"\X",
}


@functools.lru_cache(maxsize=4096)
def for_target(source: str) -> str:
    import regex

    try:
        translated: str = regex.sub(_TOKEN, _rewrite, compile_pattern(source).pattern)
        re.compile(translated)
    except PuppetError as error:
        cause = str(error).rpartition("/: ")[2]
        raise BadValueError(f"must be a valid regular expression ({cause})") from None
    except re.error as error:
        raise BadValueError(f"must be an expression that a target can run ({error.msg})") from None
    return translated


def _rewrite(match: Any) -> str:
    token: str = match[0]
    for pattern, name in _REFUSED.items():
        if re.fullmatch(pattern, token):
            raise BadValueError(f"must do without {name}, which a target cannot run")
    if token.startswith(r"\g<"):
        group = token[3:-1]
        return f"(?:\\{group})" if group.isdigit() else f"(?P={group})"
    if token.startswith((r"\p", r"\P")):
        return f"[{_ranges(token)}]"
    if token[0] == "[" and re.search(r"\[|&&|\\[pP]", token[1:]):
        # The negation stays outermost, where ignoring case treats it as Ruby does.
        opening = "[^" if token[1] == "^" else "["
        return f"{opening}{_ranges('[' + token[len(opening) :])}]"
    return token


@functools.lru_cache(maxsize=256)
def runs_of(members: str) -> list[tuple[int, int]]:
    """The first and last code point of each run of characters in a set."""
    import regex

    runs = regex.finditer(f"(?V1){members}+", _every_character())
    return [(run.start(), run.end() - 1) for run in runs]


def _ranges(members: str) -> str:
    ranges = "".join(f"{_escaped(first)}-{_escaped(last)}" for first, last in runs_of(members))
    if not ranges:
        raise BadValueError("must do without a set that holds no character")
    return ranges


@functools.cache
def _every_character() -> str:
    return "".join(map(chr, range(sys.maxunicode + 1)))


def _escaped(code: int) -> str:
    return f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}"
