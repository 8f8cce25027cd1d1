"""Asking on the controlling terminal, wherever stdin and stdout point."""

import contextlib
import getpass
import os
import sys
import termios
from collections.abc import Callable, Iterator

from orchestrator.cli.output.screen import printable

Read = Callable[[str], str | None]


def _open_terminal() -> int | None:
    try:
        return os.open("/dev/tty", os.O_RDWR | os.O_NOCTTY)
    except OSError:
        return None


def has_terminal() -> bool:
    if (terminal := _open_terminal()) is not None:
        os.close(terminal)
    return terminal is not None


def ask_secret(prompt: str) -> str | None:
    try:
        return getpass.getpass(printable(prompt)) if has_terminal() else None
    except EOFError:
        return None


def ask_aloud(prompt: str) -> str | None:
    """As `ask_secret`, but what is typed is shown."""
    if (terminal := _open_terminal()) is None:
        return None
    with open(terminal, "r+b", buffering=0) as file:
        file.write(printable(prompt).encode(errors="replace"))
        line = file.readline()
    return os.fsdecode(line.rstrip(b"\r\n")) if line else None


def read_secret(prompt: str) -> str | None:
    """As `ask_secret`, or without a terminal the next line of stdin."""
    if has_terminal():
        return ask_secret(prompt)
    line = sys.stdin.buffer.readline() if sys.stdin else b""
    return os.fsdecode(line.rstrip(b"\r\n")) if line else None


@contextlib.contextmanager
def restoring_terminal() -> Iterator[None]:
    """Turn echo on again after a prompt that another thread may never return from."""
    if (terminal := _open_terminal()) is None:
        yield
        return
    settings = termios.tcgetattr(terminal)
    try:
        yield
    finally:
        with contextlib.suppress(termios.error):  # The terminal has been closed.
            termios.tcsetattr(terminal, termios.TCSANOW, settings)
        os.close(terminal)
