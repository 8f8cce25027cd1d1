"""Fitting the number of targets in flight to the open-file limit."""

import bisect
import contextlib
import itertools
import os
import resource
from collections.abc import Sequence

from orchestrator.inventory.target import Target
from transports.table import TRANSPORTS

DEFAULT_CONCURRENCY = 100

# For the event loops, imports, helper processes and files being read.
_RESERVED = 48


def fit_window(wanted: int, targets: Sequence[Target]) -> int:
    """How many targets can be in flight, after raising the soft limit as far as that takes."""
    # Any mix of targets can meet in the window, so the costly ones count first.
    costs = sorted((TRANSPORTS[target.transport].open_files for target in targets), reverse=True)
    totals = list(itertools.accumulate(costs[:wanted]))
    reserved = _RESERVED + _open_files()
    available = _raise_limit(reserved + max(totals, default=0)) - reserved
    return max(1, bisect.bisect_right(totals, available))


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
