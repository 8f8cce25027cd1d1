"""Reads OpenSSH's client configuration into blocks.

asyncssh has a reader, but it goes through the files again for every host and leaves out
StrictHostKeyChecking.
"""

import glob
import os
import re
import shlex
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from transports.encoding import declared_encoding
from transports.errors import TransportError

_LINE = re.compile(r"([^\s=]+)\s*=?\s*(.*)")
_COMMANDS = frozenset({"proxycommand", "remotecommand", "localcommand", "knownhostscommand"})
_BARE_CRITERIA = frozenset({"all", "canonical", "final"})
_DEEPEST_INCLUDE = 16


class Directive(NamedTuple):
    keyword: str
    arguments: tuple[str, ...]
    place: str

    def error(self, problem: str) -> TransportError:
        return TransportError(f"{self.place}: {self.keyword} {problem}")


class Criterion(NamedTuple):
    name: str
    negated: bool
    argument: str


@dataclass(eq=False)
class Condition:
    """A Host or Match line, and the one under which its file was included."""

    line: Directive
    outer: "Condition | None"
    hosts: tuple[str, ...] = ()
    criteria: tuple[Criterion, ...] = ()


@dataclass
class Block:
    condition: Condition | None
    directives: list[Directive] = field(default_factory=list)


def read_blocks(
    path: Path, base: Path, outer: Condition | None = None, depth: int = 0
) -> list[Block]:
    """The blocks of a file and of all that it includes, which is looked for under `base`."""
    try:
        data = path.read_bytes()
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return []
    except OSError as error:
        raise TransportError(f"Could not read {path}: {error.strerror}") from None
    try:
        text = data.decode(declared_encoding(data), "surrogateescape")
    except UnicodeDecodeError:
        raise TransportError(f"{path} is not valid UTF-16; save it as UTF-8") from None
    current = outer
    blocks = [Block(current)]
    for number, line in enumerate(text.split("\n"), 1):
        directive = _parse_line(line.strip(), f"{path}:{number}")
        if directive is None:
            continue
        keyword = directive.keyword.lower()
        if keyword == "host":
            current = Condition(directive, outer, hosts=directive.arguments)
        elif keyword == "match":
            current = Condition(directive, outer, criteria=_criteria(directive))
        elif keyword == "include":
            if depth == _DEEPEST_INCLUDE:
                raise directive.error("is nested too deeply; does a file include itself?")
            for pattern in directive.arguments:
                if "%" in pattern:
                    # Which file is meant depends on the host, and ssh has to work that out.
                    blocks.append(Block(current, [directive]))
                expanded = os.path.expanduser(os.path.expandvars(pattern))
                for name in sorted(glob.glob(str(base / expanded))):
                    blocks += read_blocks(Path(name), base, current, depth + 1)
        else:
            blocks[-1].directives.append(directive)
            continue
        blocks.append(Block(current))
    return blocks


def _parse_line(line: str, place: str) -> Directive | None:
    found = _LINE.fullmatch(line)
    if found is None or line.startswith("#"):
        return None
    keyword, rest = found.groups()
    try:
        arguments = (rest,) if keyword.lower() in _COMMANDS else _split(rest)
    except ValueError:
        raise TransportError(f"{place}: {keyword} has a quote that is not closed") from None
    if not arguments or not rest:
        raise TransportError(f"{place}: {keyword} needs a value")
    return Directive(keyword, arguments, place)


def _split(text: str) -> tuple[str, ...]:
    if not re.search(r"""["'\\#]""", text):
        return tuple(text.split())
    # A # starts a comment only at the start of a word.
    words = re.findall(r"""(?:"(?:\\.|[^"\\])*"|'[^']*'|\\ |\S)+""", text)
    end = next((index for index, word in enumerate(words) if word[0] == "#"), len(words))
    kept = re.sub(r"""\\(["'\\ ])|\\""", _keep_lone_backslash, " ".join(words[:end]))
    return tuple(shlex.split(kept))


def _keep_lone_backslash(found: re.Match[str]) -> str:
    """As in `User DOMAIN\\name`."""
    return found[0] if found[1] else "\\\\"


def _criteria(line: Directive) -> tuple[Criterion, ...]:
    criteria = []
    words = iter(line.arguments)
    for word in words:
        name, _, argument = word.removeprefix("!").partition("=")
        name = name.lower()
        if name not in _BARE_CRITERIA and not (argument := argument or next(words, "")):
            raise line.error(f"{name} needs a value")
        criteria.append(Criterion(name, word.startswith("!"), argument))
    return tuple(criteria)
