"""Waiting, with a bound, for whoever else is changing packages."""

import fcntl
import os
import struct
import time
from typing import Optional, Sequence

from ...errors import Failure
from ...host import Host

TIMEOUT_VARIABLE = "ORCH_PACKAGE_LOCK_TIMEOUT"
DEFAULT_TIMEOUT = 300.0
_FLOCK = struct.Struct("hhqqi4x")  # type, whence, start, length, process


def pause(host: Host, cause: str) -> None:
    """Sleep before another try, or fail once the lock has been waited for long enough."""
    # Shared, so that a stuck lock costs a run one timeout and not one for each package.
    since = host.notes.setdefault("package.locked_since", time.monotonic())
    waited, limit = time.monotonic() - since, _timeout()
    if waited >= limit:
        raise Failure(
            f"another process held the package manager's lock for {limit:g} seconds ({cause})"
        )
    time.sleep(min(0.5 + waited / 4, 5, limit - waited))


def passed(host: Host) -> None:
    host.notes.pop("package.locked_since", None)


def holder(paths: Sequence[str]) -> Optional[str]:
    """Who has locked one of these files, if anyone has. Asking takes no lock."""
    for path in paths:
        try:
            with open(path, "rb") as file:
                answer = fcntl.fcntl(file, fcntl.F_GETLK, _FLOCK.pack(fcntl.F_WRLCK, 0, 0, 0, 0))
        except OSError:
            continue
        kind, *_, process = _FLOCK.unpack(answer)
        if kind != fcntl.F_UNLCK:
            return f"{path} is locked" + (f" by process {process}" if process > 0 else "")
    return None


def _timeout() -> float:
    try:
        return float(os.environ.get(TIMEOUT_VARIABLE, DEFAULT_TIMEOUT))
    except ValueError:
        raise Failure(f"{TIMEOUT_VARIABLE} must be a number of seconds") from None
