"""The folder in which the runner keeps its records on a target, and the lock on it."""

import contextlib
import fcntl
import os
import time
from typing import Callable, Iterator

from .errors import Failure, describe

_QUIET_WAIT = 2.0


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
    return os.path.join(base, "orch")


@contextlib.contextmanager
def locked(folder: str, noop: bool, timeout: float, on_wait: Callable[[], None]) -> Iterator[None]:
    """Hold the host's run lock. The kernel releases it if this process dies."""
    if noop and not os.path.isdir(folder):
        yield  # No run has been here, and a preview creates nothing.
        return
    try:
        os.makedirs(folder, 0o700, exist_ok=True)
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
            if waited >= _QUIET_WAIT and not announced:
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
