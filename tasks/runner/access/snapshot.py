"""The files that a login depends on, as they are now, and putting them back."""

import contextlib
import os
import stat
from typing import Dict, Iterable, List, NamedTuple, Optional

from ..errors import Failure
from ..files.paths import Place, locate
from ..files.store import FileStore
from .view import Reads

_LARGEST_KEPT = 32 << 20
# No login reads it, but the tools for accounts expect it to agree with /etc/group.
_ALONG = ("/etc/gshadow",)


class _Kept(NamedTuple):
    mode: int
    uid: int
    gid: int
    content: Optional[bytes]  # a link's target; None for a folder or a program


class Snapshot:
    def __init__(self, reads: Reads) -> None:
        self._listed = set(reads.listed)
        self.kept: Dict[str, Optional[_Kept]] = {
            path: _keep(path) for path in (*reads.paths, *_ALONG)
        }

    def put_back(self, files: FileStore, read_since: Iterable[str]) -> None:
        """As far as that can be done. A file that is new in a listed folder is removed."""
        new = [path for path in read_since if os.path.dirname(path) in self._listed]
        wanted = {**dict.fromkeys(new), **self.kept}
        differing: List[str] = sorted(path for path in wanted if _keep(path) != wanted[path])
        for path in differing:  # A folder comes before what it holds.
            with contextlib.suppress(OSError, Failure), locate(path, follow=False) as place:
                _restore(files, place, wanted[path])


def _keep(path: str) -> Optional[_Kept]:
    try:
        status = os.lstat(path)
    except OSError:
        return None
    content = None
    with contextlib.suppress(OSError, Failure):
        if stat.S_ISLNK(status.st_mode):
            content = os.fsencode(os.readlink(path))
        elif stat.S_ISREG(status.st_mode) and status.st_size <= _LARGEST_KEPT:
            with locate(path, follow=False) as place, open(place.open(), "rb") as file:
                start = file.read(4)
                content = None if start == b"\x7fELF" else start + file.read()
    return _Kept(status.st_mode, status.st_uid, status.st_gid, content)


def _restore(files: FileStore, place: Place, kept: Optional[_Kept]) -> None:
    now, name, folder = place.status(), place.name, place.folder
    is_alike = bool(now and kept and stat.S_IFMT(now.st_mode) == stat.S_IFMT(kept.mode))
    if now and (not is_alike or stat.S_ISLNK(now.st_mode)):
        (os.rmdir if stat.S_ISDIR(now.st_mode) else os.unlink)(name, dir_fd=folder)
    if kept is None:
        return
    mode = stat.S_IMODE(kept.mode)
    if kept.content is None:
        if stat.S_ISDIR(kept.mode) and not is_alike:
            os.mkdir(name, 0o700, dir_fd=folder)
        descriptor = place.open()
        try:
            os.fchown(descriptor, kept.uid, kept.gid)
            os.fchmod(descriptor, mode)
        finally:
            os.close(descriptor)
    elif stat.S_ISLNK(kept.mode):
        os.symlink(os.fsdecode(kept.content), name, dir_fd=folder)
        os.chown(name, kept.uid, kept.gid, dir_fd=folder, follow_symlinks=False)
    else:
        files.write(
            place, [kept.content], uid=kept.uid, gid=kept.gid, mode=mode, backup=False, edits=True
        )
