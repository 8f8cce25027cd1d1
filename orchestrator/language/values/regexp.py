"""Ruby's regular expressions, translated for the `regex` library.

The syntaxes look alike and differ quietly: in Ruby `^` and `$` always match at lines, `(?m)` lets
the dot match a newline, `\\h` is a hex digit, `\\d` and `\\w` are ASCII only, and plain groups stop
capturing once a group has a name. Python's own `re` lacks POSIX classes, set operations, properties
and subexpression calls.
"""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from orchestrator.language.limits import check_length
from orchestrator.language.values import PuppetError

_SETS = {"d": "0-9", "w": "a-zA-Z0-9_", "s": r" \t\r\n\f\v", "h": "0-9a-fA-F"}
_ANCHORS = {"A": r"\A", "z": r"\Z", "Z": r"(?=\n?\Z)", "R": r"(?>\r\n|[\n-\r\x85\u2028\u2029])"}
_ESCAPE = re.compile(
    r"\\(?:[pP]\{[^}]*\}|u\{[^}]*\}|u[0-9a-fA-F]{4}|x[0-9a-fA-F]{1,2}|[kg](?:<[^>]+>|'[^']+')"
    r"|0[0-7]{0,2}|[1-7][0-7]{2}|c.|.)",
    re.DOTALL,
)
_GROUP = re.compile(
    r"\(\?(?:(?P<on>[imxadu]*)(?:-(?P<off>[imx]*))?(?P<end>[:)])|[<'](?P<name>\w+)[>']"
    r"|(?P<comment>\#[^)]*\))|<?[=!]|>)"
)
_INTERVAL = re.compile(r"\{(?:\d+(?:,\d*)?|,\d+)\}")
# The library writes out the least number of repeats, so nested counts multiply its memory.
_MOST_REPEATED = 200_000
_SECONDS_TO_MATCH = 5
_POSIX_CLASS = re.compile(r"\[:\^?[a-z]+:\]")


def _literal_character(char: str) -> str:
    return char if char.isalnum() or not char.isascii() else f"\\x{ord(char):02x}"


def _escape(text: str, in_set: bool) -> str:
    letter, rest = text[1], text[2:]
    if letter.lower() in _SETS:
        return f"[{'^' if letter.isupper() else ''}{_SETS[letter.lower()]}]"
    if letter == "u" and rest:
        return "".join(f"\\U{int(code, 16):08x}" for code in rest.strip("{}").split())
    if letter == "x" and rest:
        return f"\\x{int(rest, 16):02x}"
    if letter == "c" and rest:
        return f"\\x{ord(rest) & 0x1F:02x}"
    if letter in "kg" and rest and not in_set:
        name = rest[1:-1]
        if letter == "k":
            return f"\\g<{name}>"
        return f"(?{name})" if name.isdigit() else f"(?&{name})"
    if letter == "e":
        return r"\x1b"
    if not in_set and letter in _ANCHORS:
        return _ANCHORS[letter]
    if rest or letter in "abfnrtv0123456789" or (not in_set and letter in "BGKX"):
        return text
    return _literal_character(letter)


class _Translation:
    def __init__(self, source: str, extended: bool) -> None:
        self.source = source
        self.at = 0
        self.extended = extended
        self.output: list[str] = []
        self.plain_groups: list[int] = []
        self.has_names = False
        self.size = 0

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        match = pattern.match(self.source, self.at)
        if match:
            self.at = match.end()
        return match

    def run(self) -> str:
        self.sequence()
        if self.at < len(self.source):
            raise ValueError("unmatched close parenthesis")
        if self.has_names:
            for index in self.plain_groups:
                self.output[index] = "(?:"
        return "".join(self.output)

    def sequence(self) -> None:
        """Translates up to the parenthesis that closes the current group."""
        atom = len(self.output)
        repeated = False
        size_before = self.size
        while self.at < len(self.source) and (char := self.source[self.at]) != ")":
            if self.extended and char in " \t\r\n\f\v":
                self.at += 1
            elif self.extended and char == "#":
                self.at = self.source.find("\n", self.at) + 1 or len(self.source)
            elif quantifier := self.quantifier():
                if repeated:  # Ruby allows `a{2}+` and `a+*`, as repeats of a repeat
                    self.output[atom] = f"(?:{self.output[atom]}"
                    self.output.append(")")
                self.output.append(quantifier)
                repeated = True
                if least := re.match(r"\{0*([1-9]\d*)", quantifier):
                    self.size = size_before + (self.size - size_before) * int(least[1])
                    if self.size > _MOST_REPEATED:
                        raise ValueError(f"its repeats come to more than {_MOST_REPEATED:,}")
            else:
                atom, repeated = len(self.output), False
                size_before, self.size = self.size, self.size + 1
                self.output.append("")
                self.atom(char)

    def quantifier(self) -> str | None:
        start = self.at
        if self.source[start] in "*+?":
            self.at += 1
            modifiers: tuple[str, ...] = ("?", "+")
        elif interval := self.take(_INTERVAL):
            modifiers = ("?",) if "," in interval[0] else ()
        else:
            return None
        self.at += self.source.startswith(modifiers, self.at)
        return self.source[start : self.at]

    def atom(self, char: str) -> None:
        if char == "(":
            self.group()
        elif char == "[":
            self.output.append(self.character_set())
        elif escape := self.take(_ESCAPE):
            self.output.append(_escape(escape[0], in_set=False))
        else:
            self.at += 1
            # No line starts after the last newline.
            special = {"^": r"(?:\A|^(?!\Z))", "{": r"\{", "}": r"\}"}
            self.output.append(special.get(char, char))

    def group(self) -> None:
        outer_extended = self.extended
        opening = self.take(_GROUP)
        if opening is None:
            self.at += 1
            self.plain_groups.append(len(self.output))
            self.output.append("(")
        elif opening["comment"]:
            return
        elif opening["name"]:
            self.has_names = True
            self.output.append(f"(?P<{opening['name']}>")
        elif opening["end"]:
            on, off = opening["on"], opening["off"] or ""
            self.extended = "x" in on or (self.extended and "x" not in off)
            on, off = (re.sub("[^im]", "", flags).replace("m", "s") for flags in (on, off))
            self.output.append(f"(?{on}{'-' if off else ''}{off}:")
        else:
            self.output.append(opening[0])
        self.sequence()
        # `(?i)` lasts to the end of the enclosing group, and so has no parenthesis of its own.
        if opening is None or opening["end"] != ")":
            if self.at == len(self.source):
                raise ValueError("end pattern with unmatched parenthesis")
            self.at += 1
        self.output.append(")")
        self.extended = outer_extended

    def character_set(self) -> str:
        opening = "[^" if self.source.startswith("[^", self.at) else "["
        self.at += len(opening)
        parts: list[str] = []
        can_start_range = ends_range = False
        while self.at < len(self.source):
            char = self.source[self.at]
            if char == "]" and parts:
                self.at += 1
                return f"{opening}{''.join(parts)}]"
            if char == "-" and can_start_range and self.source[self.at + 1 : self.at + 2] != "]":
                self.at += 1
                parts.append("-")
                can_start_range, ends_range = False, True
                continue
            parts.append(self.set_member(char))
            can_start_range = not ends_range and parts[-1][0] not in "[&"
            ends_range = False
        raise ValueError("premature end of char-class")

    def set_member(self, char: str) -> str:
        if posix := self.take(_POSIX_CLASS):
            return posix[0]
        if char == "[":
            return self.character_set()
        if escape := self.take(_ESCAPE):
            return _escape(escape[0], in_set=True)
        if self.source.startswith("&&", self.at):
            self.at += 2
            return "&&"
        self.at += 1
        return _literal_character(char)


@lru_cache(maxsize=4096)
def compile_pattern(source: str, flags: str = "") -> Any:
    """A compiled pattern of the `regex` library. `flags` are Ruby's: any of i, m and x."""
    import regex

    options = regex.V1 | regex.MULTILINE
    options |= (regex.IGNORECASE if "i" in flags else 0) | (regex.DOTALL if "m" in flags else 0)
    try:
        return regex.compile(_Translation(source, "x" in flags).run(), options)
    except (ValueError, regex.error) as error:
        cause = getattr(error, "msg", error)
        raise PuppetError(f"Invalid regular expression /{source}/: {cause}") from None
    except RecursionError:
        raise PuppetError("This regular expression is nested too deeply") from None


def search(pattern: Any, text: str, start: int = 0) -> Any:
    """The first match of a compiled pattern. The text may be a fact, which a target chooses."""
    try:
        return pattern.search(text, start, timeout=_SECONDS_TO_MATCH)
    except (TimeoutError, MemoryError):
        raise PuppetError(
            f"A regular expression found no answer within {_SECONDS_TO_MATCH} seconds",
            hint="Does it repeat something that itself repeats, as (a+)+ does?",
        ) from None


def literal(source: str) -> str:
    """The expression between slashes."""
    escaped = re.sub(r"\\.|/", lambda match: r"\/" if match[0] == "/" else match[0], source)
    return f"/{escaped}/"


def escape(text: str) -> str:
    """An expression that matches just this text."""
    controls = {"\n": "n", "\t": "t", "\r": "r", "\f": "f", "\v": "v"}
    special = r"[][.*?+^$|\\(){}\- #\n\t\r\f\v]"
    return re.sub(special, lambda match: "\\" + controls.get(match[0], match[0]), text)


def _matches(pattern: Any, text: str) -> Any:
    """Every match. After an empty one Ruby moves on a character, where Python would try again."""
    at = 0
    while at <= len(text) and (match := search(pattern, text, at)):
        yield match
        at = match.end() + (match.end() == match.start())


def substitute(pattern: Any, text: str, replace: Callable[[Any], str], *, every: bool) -> str:
    parts: list[str] = []
    done = added = 0
    for match in _matches(pattern, text):
        parts += text[done : match.start()], replace(match)
        added += len(parts[-1])
        check_length(added)
        done = match.end()
        if not every:
            break
    return "".join(parts) + text[done:]


def expand(template: str, match: Any) -> str:
    """A replacement with its back references filled in."""

    def reference(found: re.Match[str]) -> str:
        code = found[1]
        if code.startswith("k"):
            if code[2:-1] not in match.re.groupindex:
                raise PuppetError(f"undefined group name reference: {code[2:-1]}")
            return match[code[2:-1]] or ""
        if code.isdigit():
            numbered = code == "0" or (int(code) <= match.re.groups and not match.re.groupindex)
            return (match[int(code)] or "") if numbered else ""
        before, after = match.string[: match.start()], match.string[match.end() :]
        return str({"&": match[0], "`": before, "'": after, "\\": "\\"}[code])

    return re.sub(r"\\([0-9&`'\\]|k<\w+>)", reference, template)


def split(pattern: Any, text: str) -> list[str]:
    """The fields between matches, with captured separators and without empty fields at the end."""
    fields: list[str] = []
    done = 0
    for match in _matches(pattern, text):
        if match.end() == match.start() and match.start() in (done, len(text)):
            continue
        fields.append(text[done : match.start()])
        fields += (group for group in match.groups() if group is not None)
        done = match.end()
    fields.append(text[done:])
    while fields and not fields[-1]:
        fields.pop()
    return fields
