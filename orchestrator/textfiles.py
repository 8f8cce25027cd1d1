"""Reading the text files that users write."""

import codecs
from pathlib import Path

from orchestrator.errors import InputError, Position


def decode_text(data: bytes, name: str) -> str:
    """Decode UTF-8, or UTF-16 with its byte order mark, and turn CRLF into LF."""
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return data.decode("utf-16" if wide else "utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError as error:
        position = Position(name, data.count(b"\n", 0, error.start) + 1)
        raise InputError(
            f"this is not valid {'UTF-16' if wide else 'UTF-8'}",
            position,
            hint="Save the file as UTF-8.",
        ) from None


def read_text(path: Path) -> str:
    try:
        return decode_text(path.read_bytes(), str(path))
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror}", Position(str(path))) from None
