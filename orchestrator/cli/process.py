"""Settings for the whole process, which only a program may make, and never a library."""

import atexit
import contextlib
import gc
import os
import sys
import warnings
from collections.abc import Callable
from typing import NoReturn


def run_as_program(work: Callable[[], int]) -> NoReturn:
    """Do the work, and exit with the status that it gives."""
    _collect_garbage_seldom()
    # What cryptography tells asyncssh about deprecated algorithms is nothing a user can act on.
    warnings.filterwarnings("ignore", module="asyncssh")
    # asyncssh does without X.509 if this cannot be imported. orch never uses it.
    sys.modules["asyncssh.crypto.x509"] = None  # type: ignore[assignment]
    statuses: list[int] = []
    # The first to be registered runs last, so all other clean-up has been done by then.
    atexit.register(_leave_at_once, statuses)
    statuses.append(_on_a_long_stack(work))
    sys.exit(statuses[0])


def _collect_garbage_seldom() -> None:
    """At Python's default pace it takes a fifth of the controller's time. Loading leaves none."""

    def keep_pace(*_: object) -> None:
        gc.set_threshold(100_000, 3, 3)

    gc.set_threshold(500_000, 3, 3)
    gc.callbacks.append(keep_pace)


def _on_a_long_stack(work: Callable[[], int]) -> int:
    """CPython maps and unmaps memory for each call that crosses a 16 kB block of its stack.

    Nested imports do that thousands of times. One huge frame makes it take a block that will do.
    """

    def call() -> int:
        return work()

    call.__code__ = call.__code__.replace(co_stacksize=40_000)
    return call()


def _leave_at_once(statuses: list[int]) -> None:
    """Spares the interpreter taking apart all that is loaded."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        with contextlib.suppress(OSError, ValueError):
            stream.flush()
    if statuses:
        os._exit(statuses[0])
