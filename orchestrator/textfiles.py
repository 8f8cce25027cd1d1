"""Reading the text files that users write."""

import sys
from pathlib import Path
from typing import BinaryIO

from orchestrator.errors import InputError, Position
from transports.encoding import declared_encoding

LARGEST_FILE = 128 << 20
STDIN = "<stdin>"
_SAVE_AS = "Save the file as UTF-8."


def read_text(path: Path) -> str:
    """The text, with CRLF turned into LF."""
    return _source_text(read_bytes(path), str(path))


def read_stdin() -> str:
    return _source_text(_bounded(sys.stdin.buffer, STDIN), STDIN) if sys.stdin else ""


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return _bounded(file, str(path))
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror}", Position(str(path))) from None
    except ValueError:
        raise InputError(f"{str(path)!r} cannot be the name of a file") from None


def decode_text(data: bytes, name: str) -> str:
    """Decode UTF-8, or UTF-16 with its byte order mark. Line endings stay as they are."""
    encoding = declared_encoding(data)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        position = Position(name, error.object.count(b"\n", 0, error.start) + 1)
        shown = encoding.removesuffix("-sig").upper()
        raise InputError(f"this is not valid {shown}", position, hint=_SAVE_AS) from None
    if (at := text.find("\0")) >= 0:
        raise InputError(
            "this line holds a NUL byte, as a binary file or UTF-16 with no byte order mark does",
            Position(name, text.count("\n", 0, at) + 1),
            hint=_SAVE_AS,
        )
    return text


def _source_text(data: bytes, name: str) -> str:
    text = decode_text(data, name)
    # With CR alone as its line ending, a manifest would be one long comment.
    return text.replace("\r\n" if "\n" in text else "\r", "\n")


def _bounded(file: BinaryIO, name: str) -> bytes:
    data = bytearray()
    while piece := file.read(1 << 16):
        data += piece
        if len(data) > LARGEST_FILE:
            raise InputError(f"this is larger than {LARGEST_FILE >> 20} MiB", Position(name))
    return bytes(data)
