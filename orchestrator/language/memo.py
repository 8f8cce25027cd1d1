"""Keeping what was worked out for one host, so that a host with the same inputs is spared it."""

import marshal
from collections.abc import Hashable
from typing import Any, Generic, TypeVar

_Value = TypeVar("_Value")
_BYTES_OF_ENTRY = 300


def exact_bytes(value: Any) -> bytes | None:
    """Equal only for data that is the same in type and order, and `marshal` can read it back.

    None unless all of it is of Python's own classes, which a secret and `$facts` are not.
    """
    try:
        # Later versions of the format also record which parts are one object.
        return marshal.dumps(value, 2)
    except ValueError:
        return None


class Memo(Generic[_Value]):
    """Holds about `most_bytes`, by forgetting what has not been asked for in a while."""

    def __init__(self, most_bytes: int = 16 << 20) -> None:
        self._room = most_bytes // 2
        self._size = 0
        self._recent: dict[Hashable, tuple[_Value, int]] = {}
        self._older: dict[Hashable, tuple[_Value, int]] = {}

    def get(self, key: Hashable) -> _Value | None:
        found = self._recent.get(key)
        if found is None and (found := self._older.pop(key, None)):
            self.keep(key, *found)
        return found[0] if found else None

    def keep(self, key: Hashable, value: _Value, size: int) -> None:
        """`size` is roughly the bytes of key and value."""
        if size > self._room // 4:
            return
        if self._size > self._room:
            self._older, self._recent, self._size = self._recent, {}, 0
        self._recent[key] = value, size
        self._size += size + _BYTES_OF_ENTRY

    def clear(self) -> None:
        self._older, self._recent, self._size = {}, {}, 0
