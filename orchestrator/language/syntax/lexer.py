"""Splits manifests and EPP templates into tokens.

A string with interpolation is one token, whose value holds its text and a list of tokens for each
expression. Heredocs are scanned in place, so positions inside them need no translation.
"""

import re
from collections.abc import Mapping

from orchestrator.language.syntax.source import MAX_NESTING, SourceText, Token

KEYWORDS = frozenset({
    "and", "attr", "case", "class", "default", "define", "else", "elsif", "false", "function",
    "if", "in", "inherits", "node", "or", "private", "true", "type", "undef", "unless",
})  # fmt: skip

_SPACE = r"(?:[\s\u00a0\u1680\u2000-\u200a\u202f\u205f\u3000]+|\#[^\n]*|/\*(?s:.*?)\*/)*+"
_TOKEN = re.compile(
    _SPACE
    + r"""(?:
      (?P<WORD>(?:::)?[a-z_](?:[\w-]*\w)?(?:::[a-z_](?:[\w-]*\w)?)*)
    | (?P<VARIABLE>\$(?:::)?(?:\w+::)*\w+)
    | (?P<STRING>'(?:[^'\\]+|\\(?s:.))*+')
    | (?P<TYPE>(?:::)?[A-Z]\w*(?:::[A-Z]\w*)*)
    | (?P<NUMBER>0[xX]\w*|\d+(?:\.\d+)?(?:[eE]-?\d+)?\w*)
    | (?P<SPECIAL>["/]|@\(|-?%>)
    | (?P<MARK><<\||\|>>|<\||\|>|=>|\+>|->|~>|<-|<~|==|!=|=~|!~|<=|>=|<<|>>|\+=|-=|@@
        |[-+*%=<>!?:;,.|@(){}\[\]])
    | (?P<END>\Z)
    | (?P<OTHER>.)
    )""",
    re.VERBOSE | re.ASCII,
)
_NAME = re.compile(r"(?:::)?[a-z]\w*(?:::[a-z]\w*)*")
_REGEX = re.compile(r"/((?:[^/\\]+|\\.)*+)/", re.DOTALL)
_SINGLE_QUOTED_ESCAPE = re.compile(r"\\([\\'])")
_STRING_STOP = re.compile(r'[\\$"\n]')
_BARE_VARIABLE = re.compile(r"(?:::)?(?:\w+::)*\w+", re.ASCII)
_UNICODE = re.compile(r"u(?:([0-9a-fA-F]{4})|\{([0-9a-fA-F]{1,6})\})")
_HEREDOC = re.compile(r"@\(([^:/\r\n)]+)(?::[ \t]*([a-z][\w+]+)[ \t]*)?(?:/([\w$]*)[ \t]*)?\)")
_TRIMMED = re.compile(r"[ \t]*\r?\n?")
_COMMENT_END = re.compile(r"[^%]%>")

_ESCAPES = {"\\": "\\", "$": "$", "r": "\r", "n": "\n", "t": "\t", "s": " ", "u": "", "\n": ""}
_DOUBLE_QUOTED_ESCAPES = {**_ESCAPES, '"': '"', "'": "'"}
# After these a slash divides; anywhere else it opens a regular expression.
_VALUE_ENDS = frozenset({
    ")", "]", "|>", "|>>", "NAME", "WORD", "TYPE", "NUMBER", "STRING", "TEMPLATE", "REGEX",
    "VARIABLE", "true", "false",
})  # fmt: skip
_STRAY = {
    "'": ("this string is never closed", "Add the closing '."),
    "$": ("'$' must be followed by a variable's name", "Write $name; ${name} is for strings."),
    "&": ("unexpected '&'", "Write 'and' instead of '&&'."),
    **dict.fromkeys("‘’“”", ("unexpected typographic quote", "Use plain ' or \" quotes.")),
}


class Lexer:
    def __init__(self, source: SourceText) -> None:
        self._source = source
        self._text = source.text
        self._offset = 0
        self._depth = 0
        self._in_template = False
        # The end of the line that opened a heredoc, and where the code goes on after its text.
        self._heredoc_gap: tuple[int, int] | None = None

    def manifest(self) -> list[Token]:
        tokens: list[Token] = []
        tokens.append(self._code(tokens))
        return tokens

    def template(self) -> list[Token]:
        self._in_template = True
        tokens: list[Token] = []
        while (opening := self._template_text(tokens)) is not None:
            if opening.kind == "<%=":
                tokens.append(opening)
            closing = self._code(tokens)
            if closing.kind == "END":
                raise opening.error("this tag is never closed", "Add the closing %>.")
            if opening.kind == "<%=":
                tokens.append(closing)
            if closing.value == "-%>":
                self._trim_line_end()
        return [*tokens, self._token("END", None, len(self._text))]

    def _token(self, kind: str, value: object, offset: int) -> Token:
        return Token(kind, value, self._source, offset)

    def _code(self, tokens: list[Token], *, interpolated: bool = False) -> Token:
        """Add tokens up to the end of the text, tag or interpolation, and return that end."""
        text, source, braces = self._text, self._source, 0
        while True:
            match = _TOKEN.match(text, self._offset)
            assert match and match.lastgroup
            kind = match.lastgroup
            start, self._offset = match.span(kind)
            if self._heredoc_gap and self._offset > self._heredoc_gap[0]:
                self._offset, self._heredoc_gap = self._heredoc_gap[1], None
                continue
            value = match[kind]
            if kind == "MARK":
                kind = value
                if value == "[":
                    if start == 0 or text[start - 1].isspace():
                        kind = "LIST"
                elif value == "(":
                    if "\n" in text[match.start() : start]:
                        kind = "GROUP"
                elif value == "{":
                    braces += 1
                elif value == "}":
                    braces -= 1
                    if interpolated and braces < 0:
                        return self._token("END", "}", start)
            elif kind == "WORD":
                kind = value if value in KEYWORDS else "NAME" if _NAME.fullmatch(value) else kind
            elif kind == "VARIABLE":
                value = value[1:]
            elif kind == "STRING":
                value = value[1:-1]
                if "\\" in value:
                    value = _SINGLE_QUOTED_ESCAPE.sub(r"\1", value)
            elif kind == "SPECIAL":
                if value.endswith("%>") and self._in_template and not interpolated:
                    return self._token("%>", value, start)
                tokens.append(self._special(value, start, tokens[-1].kind if tokens else ""))
                continue
            elif kind == "END":
                return self._token("END", None, len(text.rstrip()))
            elif kind == "OTHER":
                raise source.error(start, *_STRAY.get(value, (f"unexpected character {value!r}",)))
            tokens.append(Token(kind, value, source, start))

    def _special(self, mark: str, start: int, previous: str) -> Token:
        if mark == '"':
            return self._string(start, len(self._text), _DOUBLE_QUOTED_ESCAPES, quoted=True)
        if mark == "@(":
            return self._heredoc(start)
        if mark != "/":
            raise self._source.error(start, f"unexpected '{mark}' outside an EPP tag")
        if self._text.startswith("/*", start):
            raise self._source.error(start, "this comment is never closed", "Add the closing */.")
        if previous not in _VALUE_ENDS and (match := _REGEX.match(self._text, start)):
            self._offset = match.end()
            return self._token("REGEX", match[1].replace("\\/", "/"), start)
        return self._token("/", "/", start)

    def _string(
        self,
        start: int,
        end: int,
        escapes: Mapping[str, str],
        *,
        quoted: bool = False,
        interpolate: bool = True,
        margin: str = "",
    ) -> Token:
        text = self._text
        parts: list[str | list[Token]] = []
        literal: list[str] = []
        while True:
            at_line_start = margin and text[self._offset - 1] == "\n"
            if at_line_start and text.startswith(margin, self._offset, end):
                self._offset += len(margin)
            stop = _STRING_STOP.search(text, self._offset, end)
            if stop is None:
                if quoted:
                    raise self._source.error(
                        start, "this string is never closed", 'Add the closing ".'
                    )
                literal.append(text[self._offset : end])
                break
            literal.append(text[self._offset : stop.start()])
            self._offset = stop.end()
            char = stop[0]
            if char == '"' and quoted:
                break
            if char == "\\":
                literal.append(self._escape(escapes, end))
            elif char == "$" and interpolate and (expression := self._interpolation(end)):
                parts += ["".join(literal), expression]
                literal = []
            else:
                literal.append(char)
        if not parts:
            return self._token("STRING", "".join(literal), start)
        return self._token("TEMPLATE", [part for part in [*parts, "".join(literal)] if part], start)

    def _escape(self, escapes: Mapping[str, str], end: int) -> str:
        char = self._text[self._offset : min(self._offset + 1, end)]
        if char not in escapes:
            return "\\"
        if char != "u":
            self._offset += 1
            return escapes[char]
        match = _UNICODE.match(self._text, self._offset, end)
        if match is None:
            return "\\"
        code = int(match[1] or match[2], 16)
        if code > 0x10FFFF or 0xD800 <= code <= 0xDFFF:
            raise self._source.error(self._offset - 1, f"\\{match[0]} is not a Unicode character")
        self._offset = match.end()
        return chr(code)

    def _interpolation(self, end: int) -> list[Token] | None:
        start = self._offset - 1
        if match := _BARE_VARIABLE.match(self._text, self._offset, end):
            self._offset = match.end()
            return [self._token("VARIABLE", match[0], start), self._token("END", "}", match.end())]
        if not self._text.startswith("{", self._offset, end):
            return None
        self._offset += 1
        self._depth += 1
        if self._depth > MAX_NESTING:
            raise self._source.error(start, "strings are nested too deeply")
        tokens: list[Token] = []
        tokens.append(self._code(tokens, interpolated=True))
        self._depth -= 1
        if tokens[-1].value != "}" or self._offset > end:
            raise self._source.error(start, "this '${' is never closed", "Add the closing }.")
        first = tokens[0]
        is_word = first.kind in ("NAME", "WORD") or first.kind in KEYWORDS
        is_capture = first.kind == "NUMBER"
        if (is_word or is_capture) and tokens[1].kind in ("END", ".", "["):
            first.kind = "VARIABLE"
        return tokens

    def _heredoc(self, start: int) -> Token:
        text, error = self._text, self._source.error
        header = _HEREDOC.match(text, start)
        if header is None or not header[1].strip(' \t"'):
            raise error(start, "this is not a valid heredoc", "Write @(TAG[:syntax][/escapes]).")
        tag = header[1].strip()
        interpolate = len(tag) > 1 and tag[0] == tag[-1] == '"'
        if interpolate:
            tag = tag[1:-1].strip()
        escapes = {}
        if header[3] is not None:
            letters = header[3] or "trnsuL$"
            if set(letters) - set("trnsuL$") or len(set(letters)) < len(letters):
                raise error(start, "a heredoc's escapes are t, r, n, s, u, L and $, once each")
            escapes = {char: _ESCAPES[char] for char in "\\" + letters.replace("L", "\n")}

        line_end = text.find("\n", header.end())
        line_end, body = self._heredoc_gap or (line_end, line_end + 1)
        end_line = re.compile(
            rf"(?<![ \t])([ \t]*)(?:(\|)[ \t]*)?(?:(-)[ \t]*)?{re.escape(tag)}[ \t]*\r?(?:\n|\Z)"
        )
        closing = end_line.search(text, body) if line_end >= 0 else None
        if closing is None:
            raise error(start, "this heredoc is never closed", f"End it with a line '| {tag}'.")
        end = text.rfind("\n", 0, closing.start()) + 1
        if closing[3]:
            end = max(body, end - 1)
        self._offset, self._heredoc_gap = body, None
        margin = closing[1] if closing[2] else ""
        token = self._string(start, end, escapes, interpolate=interpolate, margin=margin)
        self._offset, self._heredoc_gap = header.end(), (line_end, closing.end())
        token.syntax = header[2]
        return token

    def _template_text(self, tokens: list[Token]) -> Token | None:
        """Add the text up to the next tag that holds code, and return that tag's opening."""
        text, start, literal = self._text, self._offset, ""
        opening = None
        while opening is None:
            tag = text.find("<%", self._offset)
            literal += text[self._offset : tag if tag >= 0 else None].replace("%%>", "%>")
            if tag < 0:
                break
            flag = text[tag + 2 : tag + 3]
            self._offset = tag + (3 if flag in ("%", "-", "=") else 2)
            if flag == "%":
                literal += "<%"
            elif flag == "#":
                closing = _COMMENT_END.search(text, self._offset)
                if closing is None:
                    raise self._source.error(tag, "this comment is never closed", "Add %>.")
                if text[tag + 3] == "-":
                    literal = literal.rstrip(" \t")
                self._offset = closing.end()
                if closing[0] == "-%>":
                    self._trim_line_end()
            else:
                if flag == "-":
                    literal = literal.rstrip(" \t")
                opening = self._token("<%=" if flag == "=" else "<%", "<%", tag)
        if literal:
            tokens.append(self._token("TEXT", literal, start))
        return opening

    def _trim_line_end(self) -> None:
        if match := _TRIMMED.match(self._text, self._offset):
            self._offset = match.end()
