"""The part of Ruby that a Puppetfile needs: calls whose arguments are literals. Nothing is run."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from orchestrator.errors import InputError, Position, suggest

_STRING = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*" """.strip()
_TOKEN = re.compile(
    rf"""
    (?P<blank> ^=begin\b.*?^=end\b[^\n]* | ^__END__$.* | [ \t\r\f]+ | \\\r?\n | \#[^\n]* )
    | (?P<end> [\n;] )
    | (?P<label> (?: [A-Za-z_]\w* | {_STRING} ) :(?!:) )
    | (?P<string> {_STRING} )
    | (?P<symbol> : (?: [A-Za-z_]\w* | {_STRING} ) )
    | (?P<word> [A-Za-z_]\w* )
    | (?P<number> \d[\w.]* )
    | (?P<mark> => | [,(){{}}] )
    | (?P<other> . )
    """,
    re.VERBOSE | re.DOTALL | re.MULTILINE | re.ASCII,
)
_CONSTANTS = {"true": True, "false": False, "nil": None}
_NO_RUBY = "orch does not run Ruby in a Puppetfile. Write each value out."


class Symbol(NamedTuple):
    name: str


Literal = str | Symbol | bool | None


class Value(NamedTuple):
    literal: Literal
    position: Position


class Call(NamedTuple):
    name: str
    position: Position
    arguments: list[Value]
    options: dict[str, Value]


class _Token(NamedTuple):
    kind: str
    text: str
    position: Position


def parse_calls(text: str, file: str, known: Collection[str]) -> Iterator[Call]:
    parser = _Parser(_tokens(text, file), known)
    parser.skip_ends()
    while parser.token.kind != "eof":
        yield parser.call()
        parser.skip_ends()


def _tokens(text: str, file: str) -> Iterator[_Token]:
    line, line_start = 1, 0
    for match in _TOKEN.finditer(text):
        if match.lastgroup != "blank":
            kind = match[0] if match.lastgroup == "mark" else str(match.lastgroup)
            yield _Token(kind, match[0], Position(file, line, match.start() - line_start + 1))
        if newlines := match[0].count("\n"):
            line, line_start = line + newlines, match.start() + match[0].rindex("\n") + 1
    while True:
        yield _Token("eof", "", Position(file, line - text.endswith("\n")))


class _Parser:
    def __init__(self, tokens: Iterator[_Token], known: Collection[str]) -> None:
        self._tokens = tokens
        self._known = known
        self.token = next(tokens)

    def skip_ends(self) -> None:
        while self._accept("end"):
            pass

    def call(self) -> Call:
        head = self.token
        if head.kind != "word" or head.text not in self._known:
            raise self._unexpected(head)
        self._take()
        call = Call(head.text, head.position, [], {})
        if self._accept("("):
            self._enclosed(call, ")")
        elif self.token.kind not in ("end", "eof"):
            self._argument(call)
            while self._accept(","):
                self.skip_ends()
                self._argument(call)
        if self.token.kind not in ("end", "eof"):
            raise self._unexpected(self.token)
        return call

    def _enclosed(self, call: Call, closing: str) -> None:
        self.skip_ends()
        while not self._accept(closing):
            self._argument(call, may_be_hash=closing == ")")
            self.skip_ends()
            if not self._accept(",") and self.token.kind != closing:
                raise self._unexpected(self.token)
            self.skip_ends()

    def _argument(self, call: Call, *, may_be_hash: bool = True) -> None:
        first = self.token
        if may_be_hash and self._accept("{"):
            return self._enclosed(call, "}")
        if self._accept("label"):
            key = _unquoted(first.text[:-1], first.position)
        else:
            value = self._value()
            if not self._accept("=>"):
                if call.options or not may_be_hash:
                    raise InputError("an option needs a name and a value", first.position)
                return call.arguments.append(value)
            if not isinstance(value.literal, Symbol):
                raise InputError("an option's name must be a symbol, such as :git", first.position)
            key = value.literal.name
        self.skip_ends()
        call.options[key] = self._value()
        return None

    def _value(self) -> Value:
        token = self._take()
        if token.kind == "string":
            text = _unquoted(token.text, token.position)
            while self.token.kind == "string":  # Ruby joins neighbours.
                text += _unquoted(self._take().text, token.position)
            return Value(text, token.position)
        if token.kind == "symbol":
            return Value(Symbol(_unquoted(token.text[1:], token.position)), token.position)
        if token.kind == "word" and token.text in _CONSTANTS:
            return Value(_CONSTANTS[token.text], token.position)
        if token.kind == "word" and token.text in self._known:
            raise InputError("the line before this one ends in a stray comma", token.position)
        raise self._unexpected(token)

    def _take(self) -> _Token:
        token, self.token = self.token, next(self._tokens)
        return token

    def _accept(self, kind: str) -> bool:
        return self.token.kind == kind and bool(self._take())

    def _unexpected(self, token: _Token) -> InputError:
        hint = None
        if token.kind in ("eof", "end"):
            message = "this declaration is not complete"
        elif token.kind in ("label", "symbol", "string"):
            message = "a comma is missing before this"
        elif token.kind == "number":
            message = f"{token.text} must be in quotes"
        elif token.text in ("'", '"'):
            message = "this quote is never closed"
        else:
            message = f"'{token.text}' is Ruby, and not a plain declaration"
            hint = suggest(token.text, self._known) or _NO_RUBY
        return InputError(message, token.position, hint=hint)


def _unquoted(text: str, position: Position) -> str:
    if text[0] == "'":
        return re.sub(r"\\(['\\])", r"\1", text[1:-1])
    if text[0] != '"':
        return text

    def replace(match: re.Match[str]) -> str:
        if match[1] is None or match[1].isalnum():
            message = f"'{match[0]}' in double quotes is Ruby, and not plain text"
            raise InputError(message, position, hint=_NO_RUBY)
        return match[1].strip("\n")

    return re.sub(r"\\(.)|#[{$@]", replace, text[1:-1], flags=re.DOTALL)
