"""The controller's folder for one target's downloads, which nothing may be written outside of."""

import fcntl
import hashlib
import os
import re
import secrets
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO
from urllib.parse import quote

from orchestrator.actions.transfer.modes import mode_over

_STAGE = re.compile(r"\.orch-[0-9a-f]{16}")


def folder_name(target: str) -> str:
    """URL-encoded, so that different targets have different names and none is a path."""
    name = quote(target, safe="", errors="surrogateescape")
    return name if name.strip(".") else name.replace(".", "%2E")


def is_plain(name: str) -> bool:
    return "\0" not in name and not {"", ".", ".."} & set(name.split("/"))


class DownloadFolder:
    """Names are opened a part at a time, so that no link under the folder is ever followed."""

    def __init__(self, parent: Path, target: str) -> None:
        parent.mkdir(parents=True, exist_ok=True)
        self._parent = parent
        self._name = folder_name(target)
        self.path = parent / self._name
        with self._open([]) as folder:
            status = os.fstat(folder)
            _sweep(folder)
        self.identity = status.st_dev, status.st_ino

    def make_folder(self, name: str, mode: int) -> None:
        """One that exists is never opened to more users."""
        *above, last = name.split("/")
        with self._open(above) as parent:
            old = _status(parent, last)
        with self._open([*above, last]) as folder:
            os.fchmod(folder, mode & (old.st_mode if old else mode) | 0o700)
            _sweep(folder)

    def digest(self, name: str, size: int) -> str | None:
        """That of the regular file of this name and size, if there is one."""
        *above, last = name.split("/")
        with self._open(above) as folder, suppress(FileNotFoundError, PermissionError):
            status = os.stat(last, dir_fd=folder, follow_symlinks=False)
            if stat.S_ISREG(status.st_mode) and status.st_size == size:
                with open(os.open(last, os.O_RDONLY | os.O_NOFOLLOW, dir_fd=folder), "rb") as file:
                    return hashlib.file_digest(file, "sha256").hexdigest()
        return None

    def set_mode(self, name: str, mode: int) -> None:
        *above, last = name.split("/")
        with (
            self._open(above) as folder,
            open(os.open(last, os.O_RDONLY | os.O_NOFOLLOW, dir_fd=folder), "rb") as file,
        ):
            os.fchmod(file.fileno(), mode_over(os.fstat(file.fileno()).st_mode, mode) & 0o755)

    @contextmanager
    def replacing(self, name: str, mode: int) -> Iterator[BinaryIO]:
        """A file that takes this name if the block ends well, and else vanishes."""
        *above, last = name.split("/")
        stage = f".orch-{secrets.token_hex(8)}"
        with self._open(above) as folder:
            flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
            try:
                with open(os.open(stage, flags, 0o600, dir_fd=folder), "wb") as file:
                    with suppress(OSError):
                        fcntl.flock(file, fcntl.LOCK_EX)
                    yield file
                    file.flush()
                    if (old := _status(folder, last)) and stat.S_ISREG(old.st_mode):
                        mode = mode_over(old.st_mode, mode) & 0o755
                        with suppress(PermissionError):
                            os.fchown(file.fileno(), old.st_uid, old.st_gid)
                    os.fchmod(file.fileno(), mode)
                    os.replace(stage, last, src_dir_fd=folder, dst_dir_fd=folder)
            finally:
                with suppress(FileNotFoundError):
                    os.unlink(stage, dir_fd=folder)

    @contextmanager
    def _open(self, parts: list[str]) -> Iterator[int]:
        folder = os.open(self._parent, os.O_RDONLY | os.O_DIRECTORY)
        try:
            for part in (self._name, *parts):
                # Private, since the folders that guarded a file on its target are not copied.
                with suppress(FileExistsError):
                    os.mkdir(part, 0o700, dir_fd=folder)
                inner = os.open(part, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=folder)
                os.close(folder)
                folder = inner
            yield folder
        finally:
            os.close(folder)


def _status(folder: int, name: str) -> os.stat_result | None:
    try:
        return os.stat(name, dir_fd=folder, follow_symlinks=False)
    except FileNotFoundError:
        return None


def _sweep(folder: int) -> None:
    """Remove what a killed download had staged. One that is at work holds a lock on its file."""
    flags = os.O_RDWR | os.O_NOFOLLOW | os.O_NONBLOCK
    for name in filter(_STAGE.fullmatch, os.listdir(folder)):
        with suppress(OSError), open(os.open(name, flags, dir_fd=folder), "rb") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            os.unlink(name, dir_fd=folder)
