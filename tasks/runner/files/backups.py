"""Replaced content, kept by hash within a bound on space.

Format 1: `backups/v1/SHA256` holds a content, and `backups/v1/index` has a JSON line for each time
that it was replaced, oldest first.
"""

import contextlib
import json
import os
import stat
import time
from typing import Callable, Dict, Optional

from ..contents import digest_of
from ..errors import Failure, describe
from . import staging
from .paths import Place, locate

_BLOCK = 4096
_INDEX_LIMIT = 4 << 20


class Backups:
    def __init__(self, state_folder: str, limit: int, warn: Callable[[str], None]) -> None:
        self._folder = os.path.join(state_folder, "backups", "v1")
        self._index = os.path.join(self._folder, "index")
        self._limit = limit
        self._warn = warn
        self._sizes: Optional[Dict[str, int]] = None  # least recently used first
        self._total = 0

    def keep(self, place: Place) -> None:
        descriptor = place.open()
        try:
            status = os.fstat(descriptor)
            if status.st_size <= self._limit:
                self._store(descriptor, place.path, status)
            elif self._limit:
                self._warn(f"{place.path} is larger than the backup limit and was not backed up")
        except OSError as error:
            raise Failure(f"cannot back up {place.path}: {describe(error)}") from None
        finally:
            os.close(descriptor)

    def _store(self, descriptor: int, path: str, status: os.stat_result) -> None:
        digest = digest_of(descriptor)
        sizes = self._load_sizes()
        kept = os.path.join(self._folder, digest)
        if digest in sizes:
            os.utime(kept)
            sizes[digest] = sizes.pop(digest)
        else:
            size = max(status.st_size, _BLOCK)
            while sizes and self._total + size > self._limit:
                oldest = next(iter(sizes))
                self._total -= sizes.pop(oldest)
                with contextlib.suppress(FileNotFoundError):
                    os.unlink(os.path.join(self._folder, oldest))
            with locate(kept) as place:
                staging.replace(place, staging.read_chunks(descriptor), mode=0o600)
            sizes[digest] = size
            self._total += size
        entry = {
            "time": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
            "path": path,
            "sha256": digest,
            "mode": f"{stat.S_IMODE(status.st_mode):04o}",
            "uid": status.st_uid,
            "gid": status.st_gid,
        }
        with open(self._index, "ab", buffering=0) as index:
            whole_lines = index.tell()
            try:
                staging.write_all(index.fileno(), json.dumps(entry).encode("ascii") + b"\n")
            except OSError:
                index.truncate(whole_lines)
                raise
            too_long = index.tell() > _INDEX_LIMIT
        if too_long:
            self._shorten_index()

    def _load_sizes(self) -> Dict[str, int]:
        if self._sizes is None:
            os.makedirs(self._folder, 0o700, exist_ok=True)
            found = [
                (os.stat(os.path.join(self._folder, name)), name)
                for name in os.listdir(self._folder)
                if len(name) == 64
            ]
            found.sort(key=lambda item: item[0].st_mtime_ns)
            self._sizes = {name: max(status.st_size, _BLOCK) for status, name in found}
            self._total = sum(self._sizes.values())
        return self._sizes

    def _shorten_index(self) -> None:
        with open(self._index, "rb") as index:
            lines = index.readlines()
        with locate(self._index) as place:
            staging.replace(place, lines[len(lines) // 2 :])
