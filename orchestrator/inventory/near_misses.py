"""Telling a mistyped name from a host that is simply not in the inventory.

A general likeness score will not do: web1.example.com and db1.example.com are alike by any such
measure, and so are 10.0.0.1 and 10.0.0.2.
"""

import difflib
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from orchestrator.uri import is_ip_address, split_address

_LONGEST_HOST_NAME = 253


class NearMisses:
    def __init__(self, names: Iterable[str], groups: Iterable[str]) -> None:
        self._groups = list(groups)
        self._names = [*self._groups, *names]
        self._series = {_series(name) for name in self._names}
        self._spellings: dict[str, str] = {}
        self._short_names: dict[str, str] = {}
        for name in self._names:
            host = split_address(name)[1].partition(":")[0]
            self._spellings.setdefault(_spelling(host), name)
            self._short_names.setdefault(_spelling(host.partition(".")[0]), name)

    def in_known_series(self, word: str) -> bool:
        """Whether only its numbers set it apart from a known name."""
        return _series(word) in self._series

    def meant(self, word: str) -> str | None:
        """The known name that a bare host name is probably a slip for."""
        if not is_bare_name(word) or len(word) > _LONGEST_HOST_NAME:
            return None
        spelling = _spelling(word)
        if same := self._spellings.get(spelling) or self._short_names.get(spelling):
            return same
        if self.in_known_series(word):
            return None
        lowered = word.lower()
        for key in _with_one_dropped(lowered):
            for name in self._by_dropped.get(key, ()):
                if max(len(name), len(word)) > 2 and _one_slip_apart(lowered, name.lower()):
                    return name
        if re.search(r"[0-9.]", word):
            return None
        return next(iter(difflib.get_close_matches(lowered, self._groups, 1, 0.8)), None)

    @cached_property
    def _by_dropped(self) -> dict[str, list[str]]:
        # Two words one slip apart share a key here, so no word is compared with every name.
        index = defaultdict(list)
        for name in self._names:
            if len(name) <= _LONGEST_HOST_NAME:
                for key in _with_one_dropped(name.lower()):
                    index[key].append(name)
        return index


def is_bare_name(word: str) -> bool:
    """Whether it could be meant as a name from the inventory, and is not plainly an address."""
    return word != "localhost" and not re.search(r"[:@]", word) and not is_ip_address(word)


def _spelling(name: str) -> str:
    return re.sub(r"(?<![0-9])0+(?=[0-9])", "", name.lower().rstrip("."))


def _series(name: str) -> str:
    return re.sub(r"[0-9]+", "#", name.lower())


def _with_one_dropped(word: str) -> list[str]:
    return [word, *(word[:index] + word[index + 1 :] for index in range(len(word)))]


def _one_slip_apart(one: str, other: str) -> bool:
    """One character added, dropped or changed, or two neighbours swapped."""
    same = next((i for i, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), None)
    if same is None:
        return abs(len(one) - len(other)) <= 1
    one, other = one[same:], other[same:]
    return other in (one[1:], other[0] + one, other[0] + one[1:], one[1::-1] + one[2:])
