"""The parser's place in a list of tokens, and what it says when the next one is wrong."""

from collections.abc import Callable
from typing import TypeVar

from orchestrator.language.syntax.source import ParseError, Token

T = TypeVar("T")

_DESCRIPTIONS = {
    "STRING": "a string",
    "TEMPLATE": "a string",
    "REGEX": "a regular expression",
    "TEXT": "template text",
}
_OPENERS = {"{": "}", "(": ")", "GROUP": ")", "[": "]", "LIST": "]"}


class Cursor:
    def __init__(self, tokens: list[Token]) -> None:
        self.tokens = tokens
        self.index = 0
        self.current = tokens[0]

    def peek(self) -> Token:
        return self.tokens[min(self.index + 1, len(self.tokens) - 1)]

    def advance(self) -> Token:
        token = self.current
        if token.kind != "END":
            self.index += 1
            self.current = self.tokens[self.index]
        return token

    def accept(self, kind: str) -> Token | None:
        return self.advance() if self.current.kind == kind else None

    def expect(self, kind: str, wanted: str | None = None, hint: str | None = None) -> Token:
        if self.current.kind != kind:
            raise self.unexpected(wanted or f"'{kind}'", hint)
        return self.advance()

    def separated(self, item: Callable[[], T], closer: str) -> list[T]:
        """Items between commas, through the closing mark."""
        items = []
        while self.current.kind != closer:
            items.append(item())
            if not self.accept(","):
                break
        self.expect(closer, f"',' or '{closer}'", "Is a comma missing before this?")
        return items

    def unexpected(self, wanted: str, hint: str | None = None) -> ParseError:
        token = self.current
        if token.kind == "END" and token.value is None:
            if opener := self._unclosed():
                return opener.error(
                    f"this '{opener.value}' is never closed",
                    f"Add the closing '{_OPENERS[opener.kind]}'.",
                )
            return token.error(f"expected {wanted}, found the end of the file")
        sigil = "$" if token.kind == "VARIABLE" else ""
        found = _DESCRIPTIONS.get(token.kind, f"'{sigil}{token.value}'")
        if token.kind in ("}", ")", "]") and "comma" in (hint or ""):
            hint = "Check that the brackets match."
        return token.error(f"expected {wanted}, found {found}", hint)

    def _unclosed(self) -> Token | None:
        opened: list[Token] = []
        for token in self.tokens:
            if token.kind in _OPENERS:
                opened.append(token)
            elif opened and token.kind == _OPENERS[opened[-1].kind]:
                opened.pop()
        return opened[-1] if opened else None
