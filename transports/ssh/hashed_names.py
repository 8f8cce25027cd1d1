"""The hashed lines of known_hosts.

Each has a salt of its own, so finding all lines of a name means trying every line. But a host
shows its key, and to find that key under its name takes only the lines that hold the key.
"""

import base64
import hashlib
import hmac
import os
from collections import defaultdict
from functools import cached_property
from typing import Any, NamedTuple

_INNER_PAD = bytes(byte ^ 0x36 for byte in range(256))
_OUTER_PAD = bytes(byte ^ 0x5C for byte in range(256))


class Entry(NamedTuple):
    marker: str
    algorithm: str
    key: str
    place: str


class _Line:
    def __init__(self, field: str, entry: Entry) -> None:
        self._salt, self._digest = (base64.b64decode(part) for part in field.split("|")[2:])
        self.entry = entry

    @cached_property
    def _halves(self) -> tuple[Any, Any]:
        """The part of the HMAC that is the same for all names."""
        block = self._salt.ljust(64, b"\0")
        return hashlib.sha1(block.translate(_INNER_PAD)), hashlib.sha1(block.translate(_OUTER_PAD))

    def is_for(self, name: bytes) -> bool:
        inner, outer = self._halves
        inner, outer = inner.copy(), outer.copy()
        inner.update(name)
        outer.update(inner.digest())
        return bool(outer.digest() == self._digest)


class HashedNames:
    """A line stands for one name. Once that is known, the line is tried for no other."""

    def __init__(self) -> None:
        self.algorithms: set[str] = set()
        self._unsolved: dict[_Line, None] = {}
        self._unsolved_by_key: dict[str, dict[_Line, None]] = defaultdict(dict)
        self._solved: dict[str, list[Entry]] = defaultdict(list)
        self._searched: set[str] = set()

    def __len__(self) -> int:
        """What it costs to `find` a new name."""
        return len(self._unsolved)

    def add(self, field: str, entry: Entry) -> None:
        line = _Line(field, entry)
        self._unsolved[line] = self._unsolved_by_key[entry.key][line] = None
        self.algorithms.add(entry.algorithm)

    def find(self, name: str) -> list[Entry]:
        if self._unsolved and name not in self._searched:
            encoded = os.fsencode(name)
            for line in [line for line in self._unsolved if line.is_for(encoded)]:
                self._solve(line, name)
            self._searched.add(name)
        return self._solved.get(name, [])

    def has(self, name: str, key: str) -> bool:
        if any(entry.key == key for entry in self._solved.get(name, ())):
            return True
        encoded = os.fsencode(name)
        lines = self._unsolved_by_key.get(key, ())
        if line := next((line for line in lines if line.is_for(encoded)), None):
            self._solve(line, name)
        return line is not None

    def _solve(self, line: _Line, name: str) -> None:
        del self._unsolved[line], self._unsolved_by_key[line.entry.key][line]
        self._solved[name].append(line.entry)


def hashed(name: str) -> str:
    salt = os.urandom(20)
    digest = hmac.digest(salt, os.fsencode(name), "sha1")
    return f"|1|{base64.b64encode(salt).decode()}|{base64.b64encode(digest).decode()}"
