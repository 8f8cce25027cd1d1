"""Ruby's regular expressions in a form that .NET reads the same way.

It starts from the translation for Python's `re`, so both kinds of target accept the same patterns.
Beyond spelling, .NET differs in matching UTF-16 units: a character above U+FFFF is two of them.
Compile the result with `Multiline` and `CultureInvariant`.
"""

import functools
import re

from orchestrator.catalog.patterns.python import for_target, runs_of

_TOKEN = re.compile(
    r"(?s)\[[^\]]*\]|\\U[0-9a-f]{8}|\\.|\(\?P<|\(\?P=\w+\)|\{,|[.\U00010000-\U0010ffff]"
)
_ASTRAL = re.compile(r"\\U(?!0000)|[\U00010000-\U0010ffff]")
_CODE = r"\\[uU]((?<=u)\w{4}|(?<=U)\w{8})"
_RANGE = re.compile(f"{_CODE}-{_CODE}")
_ANY_PAIR = r"[\ud800-\udbff][\udc00-\udfff]"
_NO_HALF = r"(?![\ud800-\udfff])"
_SPELLINGS = {r"\Z": r"\z", "(?P<": "(?<", "{,": "{0,", ".": f"(?:{_NO_HALF}.|{_ANY_PAIR})"}


@functools.lru_cache(maxsize=4096)
def for_dotnet(source: str) -> str:
    return _TOKEN.sub(lambda match: _rewrite(match[0]), for_target(source))


def _rewrite(token: str) -> str:
    if token in _SPELLINGS:
        return _SPELLINGS[token]
    if token.startswith("(?P="):
        return rf"\k<{token[4:-1]}>"
    if token.startswith("[^"):
        return rf"(?:(?!{_set('[' + token[2:])})(?:[^\ud800-\udfff]|{_ANY_PAIR}))"
    if token[0] == "[":
        return _set(token)
    if token.startswith(r"\U") or len(token) == 1:
        return _set(f"[{token}]")
    return token


def _set(members: str) -> str:
    if not _ASTRAL.search(members):
        return members.replace(r"\U0000", r"\u")
    single, choices = "", []
    for first, last in _runs(members):
        for low, high in ((first, min(last, 0xD7FF)), (max(first, 0xE000), min(last, 0xFFFF))):
            single += _range(low, high) if low <= high else ""
        if last > 0xFFFF:
            choices += _pairs(max(first, 0x10000), last)
    pairs = [rf"(?={_ANY_PAIR})(?:{'|'.join(choices)})"]
    return f"(?:{'|'.join([f'[{single}]', *pairs] if single else pairs)})"


def _runs(members: str) -> list[tuple[int, int]]:
    # A class that has been spelled out has hundreds of ranges, and would take seconds to run.
    if _RANGE.sub("", members) == "[]":
        return [(int(first, 16), int(last, 16)) for first, last in _RANGE.findall(members)]
    return runs_of(members)


def _pairs(first: int, last: int) -> list[str]:
    (start, start_low), (end, end_low) = (divmod(code - 0x10000, 0x400) for code in (first, last))
    if start == end:
        blocks = [(start, start, start_low, end_low)]
    else:
        blocks = [(start, start, start_low, 0x3FF), (start + 1, end - 1, 0, 0x3FF)]
        blocks.append((end, end, 0, end_low))
    return [
        f"[{_range(0xD800 + lead, 0xD800 + last_lead)}][{_range(0xDC00 + low, 0xDC00 + high)}]"
        for lead, last_lead, low, high in blocks
        if lead <= last_lead
    ]


def _range(first: int, last: int) -> str:
    return f"\\u{first:04x}-\\u{last:04x}"
