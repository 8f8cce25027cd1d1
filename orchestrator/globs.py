"""Globs, {a,b} alternatives and [01-40] ranges in a selector."""

import fnmatch
import re
from collections import defaultdict
from collections.abc import Iterable

from orchestrator.errors import InputError, Position
from orchestrator.uri import is_bracketed_ipv6, split_address, without_password

MAX_EXPANSION = 100_000

_SPAN = r"[0-9]{1,18}(?:[:-][0-9]{1,18})?"
# One number in brackets is a glob's set of digits.
_RANGE = re.compile(rf"\[(?=[0-9]+[:,-])({_SPAN}(?:,{_SPAN})*)\]")
# As a glob this means what it does as a range, and a glob has no gaps to warn of.
_DIGITS = re.compile(r"\[[0-9]-[0-9]\]")
_ALTERNATIVES = re.compile(r"\{([^{}]*)\}")
_WILDCARD = re.compile(r"[*?\[]")


def is_glob(word: str) -> bool:
    """A wildcard in a password does not count, nor do the brackets of an IPv6 address."""
    if "://" in word or without_password(word) != word:
        return False
    return bool(_WILDCARD.search(word)) and not is_bracketed_ipv6(split_address(word)[1])


def has_digit_range(word: str) -> bool:
    return bool(_DIGITS.search(word))


def expand(word: str, position: Position | None, *, digits: bool = False) -> list[str]:
    """The words that ranges and alternatives stand for, in order. `digits` takes in `[1-3]`."""
    login, address = split_address(word)
    done: dict[str, None] = {}
    pending = [address]
    produced = 0
    while pending:
        text = pending.pop()
        ranges = (it for it in _RANGE.finditer(text) if digits or not _DIGITS.fullmatch(it[0]))
        if match := next(ranges, None):
            choices = _numbers(match[1], word, position)
        elif match := _ALTERNATIVES.search(text):
            choices = [choice.strip() for choice in match[1].split(",")]
        else:
            done[login + text] = None
            continue
        produced += len(choices)
        if produced > MAX_EXPANSION:
            raise _too_many(word, position)
        pending += [
            text[: match.start()] + choice + text[match.end() :] for choice in choices[::-1]
        ]
    return list(done)


class Globs:
    """Several globs as one test that ignores case.

    A range can make thousands, so a name is tried only against those with its literal start.
    """

    def __init__(self, globs: Iterable[str]) -> None:
        by_start = defaultdict(list)
        for glob in globs:
            glob = glob.lower().replace("[^", "[!")
            by_start[_WILDCARD.split(glob, maxsplit=1)[0]].append(fnmatch.translate(glob))
        self._patterns = {start: re.compile("|".join(parts)) for start, parts in by_start.items()}
        self._lengths = {len(start) for start in by_start}

    def match(self, name: str) -> bool:
        name = name.lower()
        for length in self._lengths:
            if (pattern := self._patterns.get(name[:length])) and pattern.match(name):
                return True
        return False


def _numbers(spans: str, word: str, position: Position | None) -> list[str]:
    numbers: list[str] = []
    for span in spans.split(","):
        first, _, last = span.replace("-", ":").partition(":")
        start, stop = int(first), int(last or first)
        if start > stop:
            raise InputError(f"the range in '{without_password(word)}' runs backwards", position)
        if len(numbers) + stop - start >= MAX_EXPANSION:
            raise _too_many(word, position)
        numbers += [str(number).zfill(len(first)) for number in range(start, stop + 1)]
    return numbers


def _too_many(word: str, position: Position | None) -> InputError:
    return InputError(
        f"'{without_password(word)}' stands for more than {MAX_EXPANSION:,} names", position
    )
