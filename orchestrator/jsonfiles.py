"""The reader for every JSON file that users write.

Python's own lets a later duplicate key win, takes NaN and half of a surrogate pair, which no
target could be sent, and leaves deep nesting to break whatever walks the value next.
"""

import json
import math
import re
from collections.abc import Iterator
from typing import Any

from orchestrator.errors import InputError, Position

MAX_DEPTH = 100
_TOKEN = re.compile(
    r"""(?P<string>"[^"\\]*(?:\\.[^"\\]*)*")(?P<colon>\s*:)?|[][{}]|[^][{}",:\s]+""", re.DOTALL
)
_SURROGATE = re.compile("[\ud800-\udfff]")


class NotJson(InputError):
    """The syntax is wrong, as opposed to the content."""


def parse_json(text: str, name: str, warnings: list[str] | None = None) -> Any:
    """With `warnings`, a key that is written twice is noted there and the later one wins.

    No message quotes a value, since it could be a secret.
    """
    try:
        value = json.loads(text)
    except json.JSONDecodeError as error:
        position = Position(name, error.lineno, error.colno)
        raise NotJson(f"invalid JSON: {error.msg}", position, hint=_hint(error)) from None
    except (RecursionError, ValueError):
        value = None  # Too deep, or too long a number: the search below finds where.
    line, counted = 1, 0
    for offset, problem, earlier in _faults(text):
        line, counted = line + text.count("\n", counted, offset), offset
        position = Position(name, line, offset - text.rfind("\n", 0, offset))
        if earlier is None:
            raise InputError(problem, position)
        if warnings is None:
            first = text.count("\n", 0, earlier) + 1
            hint = "One of the two would be lost. Join them, or remove one."
            raise InputError(f"{problem} is already on line {first}", position, hint=hint)
        warnings.append(f"{position}: {problem} is written twice, and this one wins")
    return value


def _faults(text: str) -> Iterator[tuple[int, str, int | None]]:
    """The offset and description of each. For a repeated key, also the offset of the first."""
    open_keys: list[dict[str, int]] = []
    for token in _TOKEN.finditer(text):
        word, at = token[0], token.start()
        if string := token["string"]:
            string = json.loads(string) if "\\" in string else string[1:-1]
            if not string.isascii() and _SURROGATE.search(string):
                yield at, "this text holds half of a surrogate pair, which is no character", None
            if token["colon"] and (first := open_keys[-1].setdefault(string, at)) != at:
                yield at, f"the key '{string}'", first
        elif word in "[{":
            open_keys.append({})
            if len(open_keys) > MAX_DEPTH:
                yield at, f"this is nested more than {MAX_DEPTH} levels deep", None
        elif word in "]}":
            open_keys.pop()
        elif _is_endless(word):
            yield at, "this number is too large, or is not a number", None


def _is_endless(word: str) -> bool:
    try:
        return not math.isfinite(float(word))
    except ValueError:
        return False


def _hint(error: json.JSONDecodeError) -> str | None:
    before, after = error.doc[: error.pos].rstrip(), error.doc[error.pos : error.pos + 2]
    if after.startswith(("//", "/*", "#")):
        return "JSON has no comments."
    if before.endswith(",") and after.startswith(("]", "}")):
        return "JSON allows no comma after the last item."
    if after.startswith(("'", "\N{LEFT DOUBLE QUOTATION MARK}")):
        return 'Text and keys must be in plain double quotes: "'
    if "escape" in error.msg:
        return "Write a backslash twice."
    return None
