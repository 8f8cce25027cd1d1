"""`$facts` and `$trusted`: hashes that notice when code asks for what orch may not know."""

from collections.abc import Callable, Mapping
from typing import Any

from orchestrator.language.values.kinds import Deferred, Sensitive


class TravellingWatcher:
    """An `on_unsure` that can be pickled, so that its hash is watched in other processes too."""


class WatchedHash(dict[str, Any]):
    def __init__(
        self,
        entries: Mapping[str, Any],
        on_unsure: Callable[[str | None], None],
        guessed: tuple[str, ...] = (),
    ) -> None:
        """`on_unsure` gets each key that is missing or `guessed`, and None if all keys are used."""
        super().__init__(entries)
        self._on_unsure = on_unsure
        self.guessed = guessed

    def note_key(self, key: Any) -> None:
        if isinstance(key, str) and (key in self.guessed or key not in self):
            self._on_unsure(key)

    def note_listed(self) -> None:
        self._on_unsure(None)

    def get(self, key: Any, default: Any = None) -> Any:
        self.note_key(key)
        return super().get(key, default)

    def __reduce__(self) -> tuple[Any, ...]:
        if isinstance(self._on_unsure, TravellingWatcher):
            return WatchedHash, (dict(self), self._on_unsure, self.guessed)
        return dict, (dict(self),)


def note_listed(*values: Any) -> None:
    """To be called by whatever goes through all the entries of one of these values."""
    for value in values:
        if type(value) is WatchedHash:
            value.note_listed()


def note_written(value: Any) -> None:
    """To be called by whatever writes out or copies a value, with all that it holds."""
    pending, seen = [value], set()
    while pending:
        value = pending.pop()
        if type(value) is WatchedHash:
            value.note_listed()
        elif isinstance(value, list | dict):
            if id(value) not in seen:
                seen.add(id(value))
                pending += value.values() if isinstance(value, dict) else value
        elif isinstance(value, Sensitive):
            pending.append(value.value)
        elif isinstance(value, Deferred):
            pending.append(value.arguments)
