"""OpenSSH's patterns, in which only `*`, `?` and a leading `!` are special."""

import re
from collections.abc import Iterable
from functools import cache


def is_literal(pattern: str) -> bool:
    return not re.search(r"[*?!]", pattern)


def matches(name: str, patterns: Iterable[str]) -> bool:
    """Whether some pattern fits the name, and no negated one does."""
    found = False
    for pattern in patterns:
        if _compile(pattern.removeprefix("!")).fullmatch(name):
            if pattern.startswith("!"):
                return False
            found = True
    return found


@cache
def _compile(pattern: str) -> re.Pattern[str]:
    return re.compile(re.escape(pattern).replace(r"\*", ".*").replace(r"\?", "."))
