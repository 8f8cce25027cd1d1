"""Semantic versions, and ranges of them in npm's notation."""

import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from orchestrator.language.values import Ordered, PuppetError, ValueSet

_NUMBER = r"(0|[1-9]\d*)"
_SUFFIXES = r"(?:-([0-9A-Za-z-]+(?:\.[0-9A-Za-z-]+)*))?(?:\+([0-9A-Za-z-]+(?:\.[0-9A-Za-z-]+)*))?"
_PART = r"(\d+|[xX*])"
_CONDITION = rf"(<=|>=|<|>|=|~>|~=|~|\^)?v?{_PART}(?:\.{_PART}(?:\.{_PART}{_SUFFIXES})?)?"


@dataclass(frozen=True)
class SemVer(Ordered):
    major: int
    minor: int
    patch: int
    prerelease: str | None = None
    build: str | None = None

    @classmethod
    def parse(cls, text: str) -> Self:
        match = re.fullmatch(rf"{_NUMBER}\.{_NUMBER}\.{_NUMBER}{_SUFFIXES}", text)
        if not match:
            raise PuppetError(f"Unable to parse '{text}' as a semantic version identifier")
        return cls(int(match[1]), int(match[2]), int(match[3]), match[4], match[5])

    @property
    def rank(self) -> tuple[Any, ...]:
        words = self.prerelease.split(".") if self.prerelease else []
        ranks = tuple((0, int(word)) if word.isdigit() else (1, word) for word in words)
        return self.major, self.minor, self.patch, self.prerelease is None, ranks

    def compare_to(self, other: Any) -> int | None:
        if not isinstance(other, SemVer):
            return None
        return (self.rank > other.rank) - (self.rank < other.rank)

    def __str__(self) -> str:
        prerelease = f"-{self.prerelease}" if self.prerelease else ""
        build = f"+{self.build}" if self.build else ""
        return f"{self.major}.{self.minor}.{self.patch}{prerelease}{build}"


class _Span(NamedTuple):
    """Each end is a version's rank, then -1, 0 or 1 for just before, at or just after it."""

    low: tuple[Any, ...] = ((-1,), 0)
    high: tuple[Any, ...] = ((float("inf"),), 0)

    def includes(self, version: SemVer) -> bool:
        # A prerelease is only within a range that names a prerelease of the same version.
        named = any(end[0][:4] == version.rank[:4] for end in self)
        within = self.low <= (version.rank, 0) <= self.high
        return within and (named or not version.prerelease or self == _Span())


def _span(condition: str) -> _Span:
    match = re.fullmatch(_CONDITION, condition)
    if not match:
        raise PuppetError(f"Unparsable version range: '{condition}'")
    operator = match[1] or "="
    numbers: list[int] = []
    for part in match.group(2, 3, 4):
        if not (part and part.isdigit()):
            break
        numbers.append(int(part))
    if not numbers:
        return _Span()

    def rank(parts: list[int], prerelease: str | None = None) -> tuple[Any, ...]:
        major, minor, patch = [*parts, 0, 0][:3]
        return SemVer(major, minor, patch, prerelease).rank

    fixed = len(numbers)
    if operator[0] == "~":
        fixed = min(fixed, 2)
    elif operator == "^":
        fixed = next((at + 1 for at, number in enumerate(numbers[:2]) if number), min(fixed, 2))
    first = rank(numbers, match[5])
    last = (first, 0) if fixed == 3 else (rank([*numbers[: fixed - 1], numbers[fixed - 1] + 1]), -1)
    return {
        "<": _Span(high=(first, -1)),
        "<=": _Span(high=last),
        ">": _Span(low=(last[0], last[1] + 1)),
        ">=": _Span(low=(first, 0)),
    }.get(operator, _Span((first, 0), last))


@dataclass(frozen=True)
class SemVerRange(ValueSet):
    text: str = field(compare=False)
    spans: tuple[_Span, ...]

    @classmethod
    def parse(cls, text: str) -> Self:
        spans = []
        for choice in text.split("||"):
            choice = re.sub(r"(\S+)\s+-\s+(\S+)", r">=\1 <=\2", choice)
            conditions = [_Span(), *map(_span, re.sub(r"([<>=~^])\s+", r"\1", choice).split())]
            lows, highs = zip(*conditions, strict=True)
            spans.append(_Span(max(lows), min(highs)))
        return cls(text, tuple(spans))

    def includes(self, value: Any) -> bool:
        if isinstance(value, str):
            try:
                value = SemVer.parse(value)
            except PuppetError:
                return False
        return isinstance(value, SemVer) and any(span.includes(value) for span in self.spans)

    def covers(self, other: "SemVerRange") -> bool:
        return all(
            any(mine.low <= theirs.low and theirs.high <= mine.high for mine in self.spans)
            for theirs in other.spans
        )

    def __str__(self) -> str:
        return self.text
