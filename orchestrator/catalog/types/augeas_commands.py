"""Reading `changes` and `onlyif` as Puppet's augeas_core does, which is not as augtool does.

A command becomes a list: its name, then its arguments with the context applied. A condition is
`{"of": get, values, match or size, "path", "test", "operand"}`.
"""

import re
from typing import Any

from orchestrator.catalog.checks import BadValueError
from orchestrator.catalog.patterns.python import for_target

_SYNONYMS = {"remove": "rm", "move": "mv", "insert": "ins"}
# Each argument is a path or a string.
_COMMANDS = {
    "set": "ps",
    "setm": "pss",
    "rm": "p",
    "clear": "p",
    "clearm": "ps",
    "touch": "p",
    "mv": "pp",
    "rename": "ps",
    "ins": "ssp",
    "defvar": "sp",
    "defnode": "sps",
}
_COMPARATOR = r"==|!=|=~|<=|>=|<|>"
_QUOTED = r"'(?:[^'\\]|\\.)*'" + r'|"(?:[^"\\]|\\.)*"'
_ESCAPE = re.compile(
    r"\\(?:([0-7]{1,3})|x([0-9a-fA-F]{1,2})|u([0-9a-fA-F]{4})|u\{([0-9a-fA-F ]+)\}|(.))"
)
_CONTROLS = dict(zip('abtnvfres"\\', '\a\b\t\n\v\f\r\x1b "\\', strict=True))


class _Line:
    """Errors never quote it, since it may hold a secret."""

    def __init__(self, text: str, context: str) -> None:
        self.rest = text.strip()
        self._context = context if context[-1:] in ("", "/") else f"{context}/"

    def take(self, pattern: str, what: str) -> str:
        found = re.match(rf"\s*({pattern})", self.rest, re.ASCII)
        if found is None:
            raise BadValueError(f"lacks {what}")
        self.rest = self.rest[found.end() :]
        return found[1]

    def string(self) -> str:
        quote = self.rest.lstrip()[:1]
        if quote not in ("'", '"'):
            return self.take(r"\S+", "an argument")
        written = self.take(rf"{quote}(?:[^\\{quote}]|\\.)*", "an argument")
        self.rest = self.rest[1:]
        # Other escapes are for Augeas to read.
        return written[1:].replace(f"\\{quote}", quote)

    def path(self) -> str:
        """It ends at the first space outside brackets and quotes."""
        text = self.rest.lstrip()
        depth, quotes, end = 0, set[str](), len(text)
        for mark in re.finditer(r"""\\.|[\[\]'"\s]""", text, re.ASCII):
            depth += {"[": 1, "]": -1}.get(mark[0], 0)
            quotes ^= {mark[0]} & {"'", '"'}
            if depth < 0:
                raise BadValueError("has a `]` without its `[`")
            if mark[0].isspace() and not depth and not quotes:
                end = mark.start()
                break
        path, self.rest = text[:end], text[end:]
        path = (path[1:-1] if path[:1] in ("'", '"') else path).removesuffix("/")
        return path if path[:1] in ("$", "/") else self._context + path

    def array(self) -> list[str]:
        array = rf"\s*\[\s*(?:(?:{_QUOTED})\s*(?:,\s*|(?=\])))*\]\s*"
        if not re.fullmatch(array, self.rest, re.DOTALL):
            raise BadValueError("needs an array of quoted strings, such as ['a', 'b']")
        return [
            _ESCAPE.sub(_unescaped, item[1:-1])
            if item[0] == '"'
            else re.sub(r"\\(['\\])", r"\1", item[1:-1])
            for item in re.findall(_QUOTED, self.rest, re.DOTALL)
        ]


def _unescaped(escape: re.Match[str]) -> str:
    octal, byte, short, several, letter = escape.groups()
    if letter is not None:
        if letter not in _CONTROLS:
            raise BadValueError("has an unknown escape in its array")
        return _CONTROLS[letter]
    codes = [int(code, 8 if octal else 16) for code in (octal or byte or short or several).split()]
    return "".join(chr(min(code, 0x10FFFF)) for code in codes)


def parse_change(text: str, context: str) -> list[str]:
    line = _Line(text, context)
    name = line.take(r"\w+", "a command")
    name = _SYNONYMS.get(name, name)
    if name not in _COMMANDS:
        raise BadValueError(f"must begin with one of {', '.join([*_COMMANDS, *_SYNONYMS])}")
    arguments = [line.path() if kind == "p" else line.string() for kind in _COMMANDS[name]]
    if name == "ins" and arguments[1] not in ("before", "after"):
        raise BadValueError("must say `before` or `after`")
    return [name, *arguments]


def parse_condition(text: str, context: str) -> dict[str, Any]:
    line = _Line(text, context)
    subject = line.take(r"(?:get|match|values)\b", "`get`, `match` or `values` at its start")
    path = line.path()
    operand: Any
    if subject == "get":
        test, operand = line.take(_COMPARATOR, "a comparator"), line.string()
        operand = for_target(operand) if test == "=~" else operand
    else:
        verbs = ["include", "not_include", "==", "!=", *["size"] * (subject == "match")]
        test = line.take("|".join(verbs), f"one of {', '.join(verbs)}")
        if test == "size":
            subject, test = "size", line.take(r"==|!=|<=|>=|<|>", "a comparator")
            operand = int(line.take(r"[0-9]{0,18}", "a number") or 0)
        else:
            operand = line.array() if test in ("==", "!=") else line.string()
    return {"of": subject, "path": path, "test": test, "operand": operand}
