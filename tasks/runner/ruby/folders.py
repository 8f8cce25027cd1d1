"""Folders that a runner holds while it uses them, so that no other runner removes them.

The hold is a lock on the folder itself, which the kernel releases if the runner dies.
"""

import contextlib
import fcntl
import os
import shutil
import stat
from typing import Iterator, List, Optional

_TEMPORARY = "orch-ruby-"


class Held:
    def __init__(self, path: str, descriptor: int) -> None:
        self.path = path
        self._descriptor = descriptor

    def release(self) -> None:
        os.close(self._descriptor)

    def remove(self) -> None:
        # Programs may have left folders in it that their owner cannot write.
        for parent, names, _ in os.walk(self.path):
            for path in (os.path.join(parent, name) for name in names):
                if not os.access(path, os.R_OK | os.W_OK | os.X_OK) and not os.path.islink(path):
                    with contextlib.suppress(OSError):
                        os.chmod(path, 0o700)
        shutil.rmtree(self.path, ignore_errors=True)
        self.release()


def hold(path: str, alone: bool = False) -> Optional[Held]:
    """None if it is not a folder of this user's, or is being removed or, with `alone`, used."""
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    except OSError:
        return None
    with contextlib.suppress(OSError):
        status = os.fstat(descriptor)
        if status.st_uid == os.geteuid():
            fcntl.flock(descriptor, (fcntl.LOCK_EX if alone else fcntl.LOCK_SH) | fcntl.LOCK_NB)
            if os.path.samestat(status, os.lstat(path)):
                return Held(path, descriptor)
    os.close(descriptor)
    return None


def temporary_name(parent: str) -> str:
    return os.path.join(parent, _TEMPORARY + os.urandom(8).hex())


def make_temporary(parent: str) -> Held:
    for _ in range(5):
        path = temporary_name(parent)
        os.mkdir(path, 0o700)
        # Until it is held, another runner may take it for a leftover.
        held = hold(path)
        if held:
            return held
        with contextlib.suppress(OSError):
            os.rmdir(path)
    raise OSError(f"a folder in {parent} cannot be locked")


def sweep(parent: str) -> None:
    """Remove the temporary folders of runners that were killed."""
    for name in names_in(parent):
        held = name.startswith(_TEMPORARY) and hold(os.path.join(parent, name), alone=True)
        if held:
            held.remove()


def names_in(folder: str) -> List[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []


def temporary_places() -> Iterator[str]:
    """Where this user can make a folder that no other can rename, best first.

    The unusual ones are for hardened hosts, where nothing may run from the usual ones.
    """
    usual = [os.environ.get("TMPDIR"), "/tmp", "/var/tmp", os.environ.get("XDG_RUNTIME_DIR")]
    for place in dict.fromkeys([*usual, os.path.expanduser("~"), "/var/lib", "/opt", "/dev/shm"]):
        if place and os.path.isabs(place) and os.access(place, os.W_OK | os.X_OK):
            status = os.stat(place)
            guarded = status.st_mode & stat.S_ISVTX or not status.st_mode & 0o022
            if stat.S_ISDIR(status.st_mode) and guarded and status.st_uid in (0, os.geteuid()):
                yield place


def allows_programs(folder: str) -> bool:
    return not os.statvfs(folder).f_flag & os.ST_NOEXEC
