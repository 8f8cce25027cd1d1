"""Exact input through a pseudo-terminal.

A raw terminal passes every byte but cannot signal the end of input. So the terminal stays in
line mode, control characters are escaped, and lines are cut to fit its buffer.
"""

import re

import asyncssh

_END = b"\x04"
_LITERAL_NEXT = b"\x16"
_LONGEST_LINE = 250
_CONTROL = re.compile(rb"[\x00-\x09\x0b-\x1f\x7f\xff]")

MODES = {
    asyncssh.PTY_ECHO: 0,
    asyncssh.PTY_OPOST: 0,
    asyncssh.PTY_ISIG: 0,
    asyncssh.PTY_IXON: 0,
    asyncssh.PTY_ICRNL: 0,
    asyncssh.PTY_ICANON: 1,
    asyncssh.PTY_IEXTEN: 1,
    asyncssh.PTY_VEOF: _END[0],
    asyncssh.PTY_VLNEXT: _LITERAL_NEXT[0],
}

END_OF_INPUT = _END * 64
"""On a terminal each one ends a single read, and a script may hold several readers."""


def encode_input(data: bytes) -> bytes:
    encoded = bytearray()
    for start in range(0, len(data), _LONGEST_LINE):
        piece = data[start : start + _LONGEST_LINE]
        encoded += _CONTROL.sub(_LITERAL_NEXT + rb"\g<0>", piece)
        if not piece.endswith(b"\n"):
            encoded += _END  # After other bytes, it only hands them to the reader.
    return bytes(encoded)
