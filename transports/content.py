"""What is to be sent to targets: bytes, or a file on the controller."""

import hashlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import trio

from transports.errors import FileError


@dataclass(frozen=True)
class Content:
    """What to upload. It is hashed once, however many targets it goes to."""

    source: Path | bytes = field(repr=False)
    size: int
    sha256: str

    @classmethod
    def of_bytes(cls, data: bytes) -> Self:
        return cls(data, len(data), hashlib.sha256(data).hexdigest())

    @classmethod
    def of_file(cls, path: Path) -> Self:
        """This reads the whole file, and blocks meanwhile."""
        try:
            if path.exists() and not path.is_file():
                raise FileError(f"Could not read {path}: it is not a file", "READ_ERROR")
            with path.open("rb") as file:
                digest = hashlib.file_digest(file, "sha256").hexdigest()
                return cls(path, file.tell(), digest)
        except OSError as error:
            raise _unreadable(path, error) from None

    async def read(self, offset: int, length: int) -> bytes:
        if isinstance(self.source, bytes):
            return self.source[offset : offset + length]
        return await trio.to_thread.run_sync(_read_part, self.source, offset, length)


def _read_part(path: Path, offset: int, length: int) -> bytes:
    # Opened each time, so that hundreds of uploads do not hold hundreds of descriptors.
    try:
        with path.open("rb") as file:
            file.seek(offset)
            return file.read(length)
    except OSError as error:
        raise _unreadable(path, error) from None


def _unreadable(path: Path, error: OSError) -> FileError:
    return FileError(f"Could not read {path}: {error.strerror}", "READ_ERROR")
