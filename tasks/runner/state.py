"""The folder in which the runner keeps its records on a target, and the lock on it."""

import contextlib
import fcntl
import itertools
import os
import stat
import time
from typing import Callable, Iterator, List

from .errors import Failure, describe

QUIET_WAIT = 2.0
# For a user without a home, best first: the first outlasts a reboot.
_SHARED_FOLDERS = ("/var/tmp", "/tmp")


class Locked(Failure):
    """Another run is at work on this host."""

    kind = "locked"


def state_folder() -> str:
    chosen = os.environ.get("ORCH_STATE_DIR")
    if chosen:
        return os.path.abspath(chosen)
    if os.geteuid() == 0:
        return "/var/lib/orch"
    base = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")
    usual = os.path.join(base, "orch")
    if os.path.isdir(usual) and _can_make(usual):
        return usual
    # What is owed there must not be forgotten when the user gains a home.
    in_use = _own_in_shared_folders()
    if in_use:
        return in_use[0]
    shared = [folder for folder in _SHARED_FOLDERS if _is_safe_to_share(folder)]
    if _can_make(usual) or not shared:
        return usual
    # Anybody may have taken a name there.
    suffixes = (f"-{number}" if number else "" for number in itertools.count())
    paths = (f"{shared[0]}/orch-state-{os.geteuid()}{suffix}" for suffix in suffixes)
    return next(path for path in paths if not os.path.lexists(path))


def _can_make(path: str) -> bool:
    if not os.path.isabs(path):
        return False
    while not os.path.lexists(path):
        path = os.path.dirname(path)
    return os.path.isdir(path) and os.access(path, os.W_OK | os.X_OK)


def _is_safe_to_share(folder: str) -> bool:
    """Whether this user can make a folder there that no other can rename."""
    if not os.access(folder, os.W_OK | os.X_OK):
        return False
    status = os.stat(folder)
    guarded = status.st_mode & stat.S_ISVTX or not status.st_mode & 0o022
    return bool(guarded) and status.st_uid in (0, os.geteuid())


def ruby_mark() -> str:
    """An empty file, which says that the last run needed Ruby."""
    return os.path.join(state_folder(), "used-ruby")


def is_private(path: str) -> bool:
    try:
        status = os.lstat(path)
    except OSError:
        return False
    is_own = stat.S_ISDIR(status.st_mode) and status.st_uid == os.geteuid()
    return is_own and not status.st_mode & 0o077


def _has_state_name(path: str) -> bool:
    folder, name = os.path.split(path)
    return folder in _SHARED_FOLDERS and f"{name}-".startswith(f"orch-state-{os.geteuid()}-")


def _own_in_shared_folders() -> List[str]:
    paths: List[str] = []
    for folder in filter(_is_safe_to_share, _SHARED_FOLDERS):
        first = f"{folder}/orch-state-{os.geteuid()}"
        try:
            paths += sorted(os.path.join(folder, name) for name in os.listdir(folder))
        except PermissionError:
            paths.append(first)
    return [path for path in paths if _has_state_name(path) and is_private(path)]


def make_folder(folder: str) -> None:
    os.makedirs(folder, 0o700, exist_ok=True)
    if _has_state_name(folder) and not is_private(folder):
        raise Failure(f"another user has just taken the state folder {folder}: run again")


@contextlib.contextmanager
def locked(folder: str, noop: bool, timeout: float, on_wait: Callable[[], None]) -> Iterator[None]:
    """Hold the host's run lock. The kernel releases it if this process dies."""
    if noop and not os.path.isdir(folder):
        yield  # No run has been here, and a preview creates nothing.
        return
    try:
        make_folder(folder)
        descriptor = os.open(folder, os.O_RDONLY)
    except OSError as error:
        raise Failure(
            f"cannot use the state folder: {describe(error)}. "
            "Set ORCH_STATE_DIR on the target to a folder that this user can write."
        ) from None
    try:
        began = time.monotonic()
        announced = False
        while not _try_lock(descriptor, noop):
            waited = time.monotonic() - began
            if waited >= timeout:
                raise Locked(f"another orch run held the lock on {folder} for {timeout:g} s")
            if waited >= QUIET_WAIT and not announced:
                on_wait()
                announced = True
            time.sleep(0.02)
        yield
    finally:
        os.close(descriptor)


def _try_lock(descriptor: int, shared: bool) -> bool:
    try:
        fcntl.flock(descriptor, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
