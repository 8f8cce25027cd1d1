"""Reaching a path without being led astray.

Root often works in folders that an ordinary user can write. That user could put a symlink where a
file or folder is expected, before or during the run. So a path is walked one name at a time and
then used through its open folder. Another user's symlink is followed only to what is theirs, unless
it is in a folder where only root can have put it.
A hard link does not tell who made it, so in such a folder only the owner's own are used.
"""

import contextlib
import errno
import os
import stat
from typing import Any, Optional

from .. import accounts
from ..errors import Failure

# Some builds of Python lack the name, although Linux has the flag. It needs no right to read.
_PATH_ONLY = getattr(os, "O_PATH", 0o10000000 if os.uname().sysname == "Linux" else os.O_RDONLY)
_FOLDER = _PATH_ONLY | os.O_DIRECTORY | os.O_NOFOLLOW
_MAX_LINKS = 40


class Place:
    """A name in an open folder: pass `name` with `dir_fd=folder`. Use it in a `with` block."""

    def __init__(self, folder: int, name: str, path: str) -> None:
        self.folder = folder
        self.name = name
        self.path = path  # the real path
        # A file that is known not to have been planted, whoever has the folder by now.
        self.vouched: Optional[os.stat_result] = None

    def __enter__(self) -> "Place":
        return self

    def __exit__(self, kind: Any, error: Any, traceback: Any) -> None:
        os.close(self.folder)
        if isinstance(error, OSError) and not str(error.filename).startswith("/"):
            error.filename = self.path

    def status(self) -> Optional[os.stat_result]:
        try:
            return os.stat(self.name, dir_fd=self.folder, follow_symlinks=False)
        except FileNotFoundError:
            return None

    def open(self, flags: int = os.O_RDONLY) -> int:
        """Open what is here, never through a symlink or planted hard link, nor waiting on a pipe.

        With O_PATH, which cannot read or write, it is for the caller to `refuse_planted`.
        """
        descriptor = os.open(self.name, flags | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=self.folder)
        try:
            if not flags & _PATH_ONLY:
                self.refuse_planted(os.fstat(descriptor))
        except Failure:
            os.close(descriptor)
            raise
        return descriptor

    def is_planted(self, status: os.stat_result) -> bool:
        """Whether an ordinary user could have hard-linked another's file to this name."""
        if status.st_nlink < 2 or stat.S_ISDIR(status.st_mode) or os.geteuid() != 0:
            return False
        if self.vouched and os.path.samestat(self.vouched, status):
            return False
        keeper = os.fstat(self.folder).st_uid
        return status.st_uid != keeper if keeper else not self.only_root_writes()

    def only_root_writes(self) -> bool:
        """Whether nobody else can add or replace a name in the folder."""
        folder = os.fstat(self.folder)
        if folder.st_uid != 0 or folder.st_mode & stat.S_IWOTH:
            return False
        if not folder.st_mode & stat.S_IWGRP:
            return True
        # With an access list, the group's bits stand for all whom it names.
        return folder.st_gid == 0 and not _has_access_list(os.path.dirname(self.path))

    def refuse_planted(self, status: os.stat_result) -> None:
        if self.is_planted(status):
            raise Failure(
                f"refusing to use {self.path}: it is a hard link to a file of "
                f"{accounts.user_name(status.st_uid)}, in a folder that another user can write"
            )

    def child(self, name: str) -> "Place":
        """A name in this place, which must be a folder."""
        folder = os.open(self.name, _FOLDER, dir_fd=self.folder)
        return Place(folder, name, os.path.normpath(os.path.join(self.path, name)))


def _has_access_list(path: str) -> bool:
    try:
        return hasattr(os, "listxattr") and "system.posix_acl_access" in os.listxattr(path)
    except OSError as error:
        return error.errno != errno.ENOTSUP


def locate(path: str, follow: bool = True) -> Place:
    """Find an absolute path; `follow` says whether its last name may be a symlink to follow.

    The last name need not exist. A missing folder raises FileNotFoundError, and a file in the
    place of one NotADirectoryError.
    """
    return _walk(Place(os.open("/", _FOLDER), ".", "/"), path, follow, 0)


def check_route(path: str) -> None:
    """Refuse what `locate` would, for a path that goes to another program and need not exist."""
    with contextlib.suppress(FileNotFoundError, NotADirectoryError, PermissionError), locate(path):
        pass


def _walk(place: Place, path: str, follow: bool, depth: int) -> Place:
    names = [name for name in path.split("/") if name not in ("", ".")]
    for number, name in enumerate(names, 1):
        with place as parent:
            place = parent.child(name)
        if follow or number < len(names):
            place = _through_link(place, depth)
    return place


def _through_link(link: Place, depth: int) -> Place:
    try:
        status = link.status()
    except OSError:
        with link:
            raise
    if status is None or not stat.S_ISLNK(status.st_mode):
        return link
    with link:
        if depth >= _MAX_LINKS:
            raise OSError(errno.ELOOP, os.strerror(errno.ELOOP))
        link.refuse_planted(status)
        target = os.readlink(link.name, dir_fd=link.folder)
        again = link.status()
        if not again or (again.st_ino, again.st_ctime_ns) != (status.st_ino, status.st_ctime_ns):
            raise Failure(f"the symlink {link.path} was replaced while it was read")
        untrusted = os.geteuid() == 0 and status.st_uid != 0 and not link.only_root_writes()
        if target.startswith("/"):
            start = Place(os.open("/", _FOLDER), ".", "/")
        else:
            start = Place(os.dup(link.folder), ".", os.path.dirname(link.path))
    end = _walk(start, target, True, depth + 1)
    if untrusted and (end.status() or os.fstat(end.folder)).st_uid != status.st_uid:
        with end:
            raise Failure(
                f"refusing to follow the symlink {link.path}: it belongs to "
                f"{accounts.user_name(status.st_uid)}, and {end.path} does not"
            )
    return end
