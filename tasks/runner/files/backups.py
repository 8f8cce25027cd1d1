"""Replaced content, kept by hash within a bound on space.

Format 1: `backups/v1/SHA256` holds a content, and `backups/v1/index` has a JSON line for each time
that it was replaced, oldest first. A content is stored before it is listed, and unlisted before it
is removed. Only the backups of earlier runs make room for new ones.
"""

import contextlib
import json
import os
import re
import stat
import time
from typing import Callable, Dict, Optional, Set

from ..contents import digest_of
from ..errors import Failure, describe
from . import staging
from .paths import Place, locate

_BLOCK = 4096
_INDEX_LIMIT = 4 << 20
_SMALL = 64 << 10
_MOST_NAMED = 20
_LISTED = re.compile(rb'"sha256": "([0-9a-f]{64})".*\n')


class Backups:
    def __init__(self, state_folder: str, limit: int, warn: Callable[[str], None]) -> None:
        self.state_folder = state_folder
        self.warn = warn
        self._folder = os.path.join(state_folder, "backups", "v1")
        self._index = os.path.join(self._folder, "index")
        self._limit = limit
        self.are_on = limit > 0
        self._earlier: Optional[Dict[str, int]] = None  # sizes, least recently used first
        self._earlier_size = 0
        self._own: Set[str] = set()
        self._own_size = 0
        self._left_out = 0
        self._written: Dict[str, str] = {}  # by path, the hash of what this run left there

    def note_written(self, path: str, descriptor: int) -> None:
        """What this run wrote itself needs no backup: the file's earlier content has one."""
        if self.are_on:
            self._written[path] = digest_of(descriptor)

    def keep(self, place: Place, required: bool = False) -> None:
        if not self.are_on:
            return
        descriptor = place.open()
        try:
            status = os.fstat(descriptor)
            written = None if required else self._written.get(place.path)
            if written and written == digest_of(descriptor):
                return
            if status.st_size > self._limit and not required:
                self._leave_out(f"{place.path} is larger than the backup limit")
            elif not self._store(descriptor, place.path, status, required):
                self._leave_out(f"{place.path} does not fit beside this run's other backups")
        except OSError as error:
            raise Failure(f"cannot back up {place.path}: {describe(error)}") from None
        finally:
            os.close(descriptor)

    def _leave_out(self, why: str) -> None:
        self._left_out += 1
        if self._left_out <= _MOST_NAMED:
            self.warn(f"{why} and was not backed up; --backup-limit gives more room")
        elif self._left_out == _MOST_NAMED + 1:
            self.warn("further files were not backed up either")

    def _store(self, descriptor: int, path: str, status: os.stat_result, required: bool) -> bool:
        digest = digest_of(descriptor)
        earlier = self._load()
        kept = os.path.join(self._folder, digest)
        if digest in earlier:
            os.utime(kept)
            self._own_size += earlier[digest]
            self._earlier_size -= earlier.pop(digest)
        elif digest not in self._own:
            size = max(status.st_size, _BLOCK)
            # Large files leave some room for the configuration files that come after them.
            reserve = self._limit // 16 if size > _SMALL and self._own else 0
            if self._own_size + size > self._limit - reserve and not required:
                return False
            self._make_room(earlier, size)
            with locate(kept) as place:
                staging.replace(place, staging.read_chunks(descriptor), mode=0o600)
            self._own_size += size
        self._own.add(digest)
        self._list(path, digest, status)
        return True

    def _list(self, path: str, digest: str, status: os.stat_result) -> None:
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

    def _make_room(self, earlier: Dict[str, int], size: int) -> None:
        lacking = self._earlier_size + self._own_size + size - self._limit
        if lacking <= 0 or not earlier:
            return
        evicted, freed = set(), 0
        for digest, taken in earlier.items():
            # A little more than is needed, so that the index is not rewritten for every file.
            if freed >= lacking and freed + taken > lacking + self._limit // 64:
                break
            evicted.add(digest)
            freed += taken
        self._list_only((earlier.keys() - evicted) | self._own)
        for digest in evicted:
            self._earlier_size -= earlier.pop(digest)
            with contextlib.suppress(FileNotFoundError):
                os.unlink(os.path.join(self._folder, digest))

    def _load(self) -> Dict[str, int]:
        if self._earlier is None:
            os.makedirs(self._folder, 0o700, exist_ok=True)
            found = [
                (os.stat(os.path.join(self._folder, name)), name)
                for name in os.listdir(self._folder)
                if len(name) == 64
            ]
            found.sort(key=lambda item: item[0].st_mtime_ns)
            self._list_only({name for _, name in found}, shorten=True)
            self._earlier = {name: max(status.st_size, _BLOCK) for status, name in found}
            self._earlier_size = sum(self._earlier.values())
        return self._earlier

    def _list_only(self, digests: Set[str], shorten: bool = False) -> None:
        try:
            with open(self._index, "rb") as index:
                lines = index.readlines()
        except FileNotFoundError:
            return
        listed = ((line, _LISTED.search(line)) for line in lines)
        kept = [line for line, found in listed if found and found.group(1).decode() in digests]
        if shorten and sum(map(len, kept)) > _INDEX_LIMIT:
            # Of the times that one file lost one content, the last is enough to find it.
            last = {line.partition(b'"path"')[2]: number for number, line in enumerate(kept)}
            kept = [kept[number] for number in sorted(last.values())[-_INDEX_LIMIT // 64 :]]
        if kept != lines:
            with locate(self._index) as place:
                staging.replace(place, [b"".join(kept)])
