"""The supervisor's messages, which travel inside the script's output and are taken out again.

A marker is the byte 0xFE, a random token, a letter and three digits. It is written at once, so
nothing comes between its bytes, but it may arrive in pieces. 0xFE never occurs in UTF-8, so text
is never held back for looking like the start of one, and other bytes only until the next beat.
"""

import enum
import secrets
from typing import NamedTuple


class Mark(enum.Enum):
    ESCALATING = b"S"
    READY = b"R"
    BEAT = b"B"
    EXITED = b"X"
    """The script has ended, with this exit code, and its stdout is complete."""
    DRAINED = b"D"
    """Its stderr is complete."""


class Marker(NamedTuple):
    mark: Mark
    number: int


_MARKS = {mark.value: mark for mark in Mark}


def new_token() -> str:
    return "orch" + secrets.token_hex(8)


def printf_format(token: str, mark: Mark, number: str = "000") -> str:
    return f"\\376{token}{mark.value.decode()}{number}"


class MarkerScanner:
    """Splits one stream into data and markers."""

    def __init__(self, token: str, digits: int = 3) -> None:
        self._tail_length = 1 + digits
        self._lead = b"\xfe" + token.encode()
        self._held = b""

    def feed(self, data: bytes) -> list[bytes | Marker]:
        data = self._held + data
        pieces: list[bytes | Marker] = []
        position = 0
        while (start := data.find(self._lead, position)) >= 0:
            end = start + len(self._lead) + self._tail_length
            if end > len(data):
                break
            tail = data[end - self._tail_length : end]
            if tail[:1] in _MARKS and tail[1:].isdigit():
                pieces += [data[position:start], Marker(_MARKS[tail[:1]], int(tail[1:]))]
                position = end
            else:
                pieces.append(data[position : start + 1])
                position = start + 1
        else:
            start = data.rfind(self._lead[:1], max(position, len(data) - len(self._lead)))
            if start < 0 or not self._lead.startswith(data[start:]):
                start = len(data)
        pieces.append(data[position:start])
        self._held = data[start:]
        return [piece for piece in pieces if piece]

    def flush(self) -> bytes:
        held, self._held = self._held, b""
        return held
