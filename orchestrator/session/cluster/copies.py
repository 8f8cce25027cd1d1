"""A worker's copies of the controller's files. None of them is written to a disk."""

import contextlib
import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from orchestrator import relocation
from orchestrator.errors import OrchError

_PREFIX = "orch-copy-"
_KEPT_BYTES = 512 << 20


class Entry(NamedTuple):
    """A file if it has a digest, a link if it has that, and else a folder."""

    digest: bytes = b""
    link: str = ""
    mode: int = 0o700
    modified: int = 0


class Contents:
    """By hash, for as long as the worker lives. The least recently used go first."""

    def __init__(self) -> None:
        self.by_digest: dict[bytes, bytes] = {}

    def lacking(self, digests: Iterable[bytes]) -> list[bytes]:
        lacking = []
        for digest in digests:
            if digest in self.by_digest:
                self.by_digest[digest] = self.by_digest.pop(digest)
            else:
                lacking.append(digest)
        return lacking

    def trim(self) -> None:
        size = sum(map(len, self.by_digest.values()))
        while size > _KEPT_BYTES:
            size -= len(self.by_digest.pop(next(iter(self.by_digest))))


class Copy:
    """One call's folder. Each file has the controller's path, below `root`."""

    def __init__(self) -> None:
        holder = Path(os.environ.get("ORCH_WORKER_DIR") or "/dev/shm")
        if not holder.is_dir():
            raise OrchError(f"it has no {holder}. Name a folder in memory in $ORCH_WORKER_DIR")
        _remove_abandoned(holder)
        fresh = Path(tempfile.mkdtemp(prefix=f".{_PREFIX}", dir=holder))
        self._lock = os.open(fresh, os.O_RDONLY)
        fcntl.flock(self._lock, fcntl.LOCK_EX)
        # Only now does it get a name that another worker would look at.
        self.folder = fresh.rename(holder / fresh.name.removeprefix("."))
        self.root = self.folder / relocation.ROOT
        self.root.mkdir()

    def place(
        self, entries: Mapping[str, Entry], sent: Iterable[str], contents: Mapping[bytes, bytes]
    ) -> None:
        """No entry lies behind a link. `sent` are the paths below which nothing is left out."""
        for name, entry in entries.items():
            path = self.root / name.lstrip("/")
            path.parent.mkdir(parents=True, exist_ok=True)
            if path.is_symlink() or path.is_file():
                path.unlink()
            if entry.link:
                is_absolute = entry.link.startswith("/")
                path.symlink_to(f"{self.root}{entry.link}" if is_absolute else entry.link)
            elif entry.digest:
                path.write_bytes(contents[entry.digest])
                path.chmod(entry.mode | 0o400)
                os.utime(path, ns=(entry.modified, entry.modified))
            else:
                path.mkdir(exist_ok=True)
                path.chmod(entry.mode | 0o700)
        with (self.folder / relocation.SENT).open("ab") as listing:
            listing.write(b"".join(os.fsencode(each) + b"\0" for each in sent))

    def remove(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
        os.close(self._lock)


def _remove_abandoned(holder: Path) -> None:
    """Those of a worker that was killed together with its deputy."""
    for folder in holder.glob(f"{_PREFIX}*"):
        with contextlib.suppress(OSError):
            handle = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
            try:
                fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
                if os.fstat(handle).st_uid == os.getuid():
                    shutil.rmtree(folder)
            finally:
                os.close(handle)
