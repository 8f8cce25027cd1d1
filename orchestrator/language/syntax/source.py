"""Source text, its tokens, and errors that point into it."""

import re
from bisect import bisect_right
from functools import cached_property
from typing import Any

import msgspec

from orchestrator.errors import InputError, Position

# Deeper than any real manifest, and shallow enough for Python's stack.
MAX_NESTING = 100
_EXCERPT_WIDTH = 120
_MENTIONS_SECRET = re.compile("sensitive|passw|secret|token", re.IGNORECASE)
_QUOTED = re.compile(r"""(['"])((?:\\.|(?!\1).)*)(\1?)""")


class ParseError(InputError):
    kind = "orch/syntax-error"


class SourceText:
    def __init__(self, name: str, text: str) -> None:
        self.name = name
        self.text = text

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.text))]

    def position(self, offset: int) -> Position:
        line = bisect_right(self._line_starts, offset)
        return Position(self.name, line, offset - self._line_starts[line - 1] + 1)

    def excerpt(self, offset: int) -> str:
        """The line that holds the offset, over a caret that points at it."""
        start = max(self.text.rfind("\n", 0, offset) + 1, offset - _EXCERPT_WIDTH)
        line = self.text[start : offset + _EXCERPT_WIDTH].partition("\n")[0]
        if _MENTIONS_SECRET.search(line):
            # Errors reach logs and the history, where a password must not.
            line = _QUOTED.sub(lambda match: match[1] + "*" * len(match[2]) + match[3], line)
        shown = "".join(char if char.isprintable() else " " for char in line).rstrip()
        return f"    {shown}\n    {' ' * (offset - start)}^"

    def error(self, offset: int, message: str, hint: str | None = None) -> ParseError:
        advice = "\n".join(filter(None, [self.excerpt(offset), hint]))
        return ParseError(message, self.position(offset), hint=advice)


class Token(msgspec.Struct, eq=False):
    """Keywords and punctuation have their own text as their kind; other kinds are in capitals."""

    kind: str
    value: Any
    source: SourceText
    offset: int
    # What a heredoc says that its text is written in.
    syntax: str | None = None
    _position: Position | None = None

    @property
    def position(self) -> Position:
        if self._position is None:
            self._position = self.source.position(self.offset)
        return self._position

    def error(self, message: str, hint: str | None = None) -> ParseError:
        return self.source.error(self.offset, message, hint)
