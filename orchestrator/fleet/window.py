"""Fitting the number of targets in flight to the open-file limit."""

import contextlib
import os
import resource
from collections.abc import Sequence

from orchestrator.inventory.target import Target

DEFAULT_CONCURRENCY = 100

# For the event loops, imports, helper processes and files being read.
_RESERVED = 48
# A socket, the SSH agent's socket, and a file being sent.
_PER_REMOTE_TARGET = 3
# Three pipes and a process handle, and their other ends while the process starts.
_PER_LOCAL_TARGET = 8


def fit_window(wanted: int, targets: Sequence[Target]) -> int:
    """How many targets can be in flight, after raising the soft limit as far as that takes."""
    window = min(wanted, len(targets))
    local = min(window, sum(target.transport == "local" for target in targets))
    reserved = _RESERVED + _open_files()
    needed = local * _PER_LOCAL_TARGET + (window - local) * _PER_REMOTE_TARGET
    available = _raise_limit(reserved + needed) - reserved
    # Any mix of targets can meet in the window, so the costly ones count first.
    if available < local * _PER_LOCAL_TARGET:
        return max(1, available // _PER_LOCAL_TARGET)
    return max(
        1, min(window, local + (available - local * _PER_LOCAL_TARGET) // _PER_REMOTE_TARGET)
    )


def _open_files() -> int:
    try:
        return len(os.listdir("/dev/fd"))
    except OSError:
        return 3


def _raise_limit(needed: int) -> int:
    """No further than needed, since processes on local targets inherit the limit."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft == resource.RLIM_INFINITY or soft >= needed:
        return needed
    wanted = needed if hard == resource.RLIM_INFINITY else min(needed, hard)
    with contextlib.suppress(OSError, ValueError):  # macOS has a ceiling below its hard limit.
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
    return resource.getrlimit(resource.RLIMIT_NOFILE)[0]
