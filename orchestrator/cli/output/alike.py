"""Keeping once what many hosts report alike, since all results stay in memory until the end.

A session does not do this itself, because a program may alter one host's entries.
"""

from typing import Any

from orchestrator import Result

_MOST_REMEMBERED = 20_000


class AlikeEntries:
    def __init__(self) -> None:
        self._entries: dict[str, Any] = {}

    def share(self, result: Result) -> None:
        """Put the entries of earlier results in the place of equal ones."""
        if len(self._entries) > _MOST_REMEMBERED:
            self._entries.clear()
        entries = result.data.get("resources", [])
        # By their text, in which 1, 1.0 and true differ.
        entries[:] = [self._entries.setdefault(repr(entry), entry) for entry in entries]
