"""Ending the program that the runner waits for, should the runner be killed outright.

Such a program has a session of its own, so nothing else would, and it would still be at work when
the next run takes the lock. A small shell is told each program's group. It acts when its input
ends, which the kernel sees to.
"""

import contextlib
import os
import subprocess
from typing import Iterator, Optional

_WATCHER = """
while read -r line; do group=$line; done
[ -n "$group" ] && kill -TERM "-$group" && sleep 1 && kill -KILL "-$group"
"""

_watcher: Optional["subprocess.Popen[bytes]"] = None


def prepare() -> None:
    """Call before a program starts, so that it is not left unwatched meanwhile."""
    global _watcher
    if _watcher is None:
        _watcher = subprocess.Popen(
            ["/bin/sh", "-c", _WATCHER],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd="/",
            start_new_session=True,
        )


@contextlib.contextmanager
def watched(group: int) -> Iterator[None]:
    _tell(str(group))
    try:
        yield
    finally:
        _tell("")


def _tell(line: str) -> None:
    assert _watcher and _watcher.stdin
    with contextlib.suppress(BrokenPipeError):
        os.write(_watcher.stdin.fileno(), f"{line}\n".encode())
