"""Selecting resources by `--tags` and `--skip-tags`."""

from collections.abc import Iterable
from typing import Self

import msgspec

from orchestrator.errors import InputError
from orchestrator.language.compiled import Resource


class TagFilter(msgspec.Struct, frozen=True):
    wanted: frozenset[str] = frozenset()
    skipped: frozenset[str] = frozenset()

    @classmethod
    def parse(cls, wanted: Iterable[str], skipped: Iterable[str]) -> Self:
        return cls(_split("--tags", wanted), _split("--skip-tags", skipped))

    def selects(self, resource: Resource) -> bool:
        if not self.skipped.isdisjoint(resource.tags):
            return False
        return not self.wanted or not self.wanted.isdisjoint(resource.tags)


def _split(flag: str, values: Iterable[str]) -> frozenset[str]:
    tags: set[str] = set()
    for value in values:
        words = value.lower().replace(",", " ").split()
        if not words:
            # An unset shell variable must not turn a narrow run into a full one.
            raise InputError(f"{flag} was given no tag")
        tags.update(words)
    return frozenset(tags)
