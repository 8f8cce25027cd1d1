"""The errors that orch reports to its user, as opposed to bugs."""

import difflib
from collections.abc import Iterable
from typing import Any, NamedTuple


class Position(NamedTuple):
    """A place in a user's file. Lines and columns count from 1."""

    file: str
    line: int | None = None
    column: int | None = None

    def __str__(self) -> str:
        return ":".join(str(part) for part in self if part is not None)


class OrchError(Exception):
    """A failure with a stable kind, a message for people and details for programs."""

    kind = "orch/error"

    def __init__(
        self, message: str, *, kind: str | None = None, details: dict[str, Any] | None = None
    ) -> None:
        super().__init__(message)
        self.message = message
        self.details = details or {}
        if kind is not None:
            self.kind = kind


class InputError(OrchError):
    """Something that the user wrote is wrong: a flag, a file, a manifest."""

    kind = "orch/input-error"

    def __init__(
        self,
        message: str,
        position: Position | None = None,
        *,
        hint: str | None = None,
        kind: str | None = None,
    ) -> None:
        super().__init__(message, kind=kind)
        self.position = position
        self.hint = hint

    def __str__(self) -> str:
        text = f"{self.position}: {self.message}" if self.position else self.message
        return f"{text}\n{self.hint}" if self.hint else text


def suggest(name: str, known: Iterable[str]) -> str | None:
    """A hint that names what was probably meant by a misspelt name."""
    matches = difflib.get_close_matches(name, list(known), n=1, cutoff=0.7)
    return f"Did you mean '{matches[0]}'?" if matches else None
