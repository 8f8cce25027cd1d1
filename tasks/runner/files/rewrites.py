"""Writing a file in place, where a rename would not reach every view of it or is not allowed.

Such a write can be cut short, so both contents are recorded first. The next run puts the old one
back into a file that is part of each, and its resources then make their changes again.

Format 1: `rewrites/v1/HASH`, named after the file's path, is a JSON line with `path`, `inode`,
`uid` and `old_size`, followed by the old content and then the new.
"""

import contextlib
import hashlib
import itertools
import json
import os
import signal
import stat
from typing import Callable, Dict, Iterable, List, NamedTuple, Optional

from ..errors import Failure, describe
from . import staging
from .paths import Place, locate

_CHUNK = 1 << 18
_STAGE = "content"


class _Span(NamedTuple):
    """A content that is part of an open file."""

    descriptor: int
    start: int
    size: int

    def read(self, offset: int, most: int = _CHUNK) -> bytes:
        return os.pread(self.descriptor, max(0, min(most, self.size - offset)), self.start + offset)

    def chunks(self) -> Iterable[bytes]:
        return map(self.read, range(0, self.size, _CHUNK))

    def equals(self, other: "_Span") -> bool:
        pairs = zip(self.chunks(), other.chunks())
        return self.size == other.size and all(mine == theirs for mine, theirs in pairs)


def _whole(descriptor: int) -> _Span:
    return _Span(descriptor, 0, os.fstat(descriptor).st_size)


class Rewrites:
    def __init__(self, state_folder: str, warn: Callable[[str], None]) -> None:
        self._folder = os.path.join(state_folder, "rewrites", "v1")
        self._warn = warn
        # By real path, the old content of files that are still half written.
        self.unrestored: Dict[str, bytes] = {}

    def stage(self) -> Place:
        """Where to prepare content for a file whose own folder will not take it."""
        os.makedirs(self._folder, 0o700, exist_ok=True)
        return locate(os.path.join(self._folder, _STAGE))

    def write(
        self,
        place: Place,
        content: int,
        uid: Optional[int],
        gid: Optional[int],
        mode: Optional[int],
    ) -> None:
        """Copy an open file over the one at `place`."""
        record = self._record_of(place.path)
        file = place.open(os.O_RDWR)
        held = signal.pthread_sigmask(
            signal.SIG_BLOCK, {signal.SIGTERM, signal.SIGHUP, signal.SIGINT}
        )
        try:
            if not stat.S_ISREG(os.fstat(file).st_mode):
                raise Failure(f"{place.path} was replaced during the run")
            self._begin(record, place.path, _whole(file), _whole(content))
            try:
                _overwrite(file, _whole(content), uid, gid, mode)
            except OSError:
                self._try_to_restore(record, preview=False)
                raise
            os.unlink(record)
        finally:
            os.close(file)
            signal.pthread_sigmask(signal.SIG_SETMASK, held)

    def restore(self, path: str) -> None:
        """Before a file is backed up or written: it must not be half of an earlier write."""
        if path in self.unrestored:
            self._restore(self._record_of(path), preview=False)

    def restore_all(self, preview: bool) -> None:
        names: List[str] = []
        with contextlib.suppress(FileNotFoundError):
            names = os.listdir(self._folder)
        for name in names:
            record = os.path.join(self._folder, name)
            if not name.startswith("."):
                for news in self._try_to_restore(record, preview):
                    self._warn(news)
            elif not preview:
                os.unlink(record)  # Staged, and never used.

    def _record_of(self, path: str) -> str:
        return os.path.join(self._folder, hashlib.sha256(os.fsencode(path)).hexdigest())

    def _begin(self, record: str, path: str, old: _Span, new: _Span) -> None:
        status = os.fstat(old.descriptor)
        head = {"path": path, "inode": status.st_ino, "uid": status.st_uid, "old_size": old.size}
        line = json.dumps(head).encode("ascii") + b"\n"
        os.makedirs(self._folder, 0o700, exist_ok=True)
        with locate(record) as place:
            staging.replace(place, itertools.chain([line], old.chunks(), new.chunks()), mode=0o600)

    def _try_to_restore(self, record: str, preview: bool) -> List[str]:
        try:
            return self._restore(record, preview)
        except (Failure, OSError) as error:
            self._warn(f"cannot undo a write that was cut short ({record}): {describe(error)}")
            return []

    def _restore(self, record: str, preview: bool) -> List[str]:
        """What the user should be told."""
        with open(record, "rb") as kept:
            line = kept.readline()
            try:
                head = json.loads(line.decode("ascii"))
                path, identity = head["path"], (head["inode"], head["uid"])
                old = _Span(kept.fileno(), len(line), head["old_size"])
                end = old.start + old.size
            except (ValueError, KeyError, TypeError):
                raise Failure("its record is damaged: remove it") from None
            new = _Span(kept.fileno(), end, os.fstat(kept.fileno()).st_size - end)
            news = []
            gone = contextlib.suppress(FileNotFoundError, NotADirectoryError)
            with gone, locate(path, follow=False) as place:
                status = place.status()
                if status and (status.st_ino, status.st_uid) == identity:
                    news = self._restore_file(place, old, new, preview)
        if not preview:
            os.unlink(record)
            self.unrestored.pop(path, None)
        return news

    def _restore_file(self, place: Place, old: _Span, new: _Span, preview: bool) -> List[str]:
        cut_short = f"an earlier run was cut short while it wrote {place.path}"
        with open(place.open(), "rb") as file:
            found = _whole(file.fileno())
            if found.equals(old) or found.equals(new):
                return []
            if not _is_mixture(found, old, new):
                return [f"{cut_short}, which something else has changed since: check it"]
        self.unrestored[place.path] = b"".join(old.chunks())
        if preview:
            return [f"{cut_short}; a real run puts the old content back first"]
        with open(place.open(os.O_RDWR), "r+b") as file:
            _overwrite(file.fileno(), old, None, None, None)
        return [f"{cut_short}; the old content was put back first"]


def _is_mixture(found: _Span, old: _Span, new: _Span) -> bool:
    """Whether `_overwrite` alone can have left this. A crash can leave zeros in what was added."""
    if not min(old.size, new.size) <= found.size <= max(old.size, new.size):
        return False
    for offset in range(0, found.size, _CHUNK):
        have, was, wanted = found.read(offset), old.read(offset), new.read(offset)
        if have not in (was, wanted):
            choices = itertools.zip_longest(was.ljust(len(have), b"\0"), wanted)
            if not all(byte in either for byte, either in zip(have, choices)):
                return False
    return True


def _overwrite(
    file: int, new: _Span, uid: Optional[int], gid: Optional[int], mode: Optional[int]
) -> None:
    old = os.fstat(file)
    mode = stat.S_IMODE(old.st_mode) if mode is None else mode
    # The new content is never open to more users than it is meant for.
    _set_mode(file, old.st_mode & mode)
    if uid not in (None, old.st_uid) or gid not in (None, old.st_gid):
        os.fchown(file, -1 if uid is None else uid, -1 if gid is None else gid)
    # The end comes first, so that a full disk shows while the old content is still whole.
    shared = min(old.st_size, new.size)
    for start, end in ((shared, new.size), (0, shared)):
        os.lseek(file, start, os.SEEK_SET)
        for offset in range(start, end, _CHUNK):
            staging.write_all(file, new.read(offset, min(_CHUNK, end - offset)))
    os.ftruncate(file, new.size)
    _set_mode(file, mode)
    os.fsync(file)


def _set_mode(file: int, mode: int) -> None:
    # A user may be allowed to write a file and not to chmod it.
    if stat.S_IMODE(os.fstat(file).st_mode) != mode:
        os.fchmod(file, mode)
