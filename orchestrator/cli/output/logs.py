"""Where the `orch` logger's lines go: to stderr with `-v`, and to `--log-file`."""

import logging
import os
import stat
from datetime import datetime
from pathlib import Path

from orchestrator.cli.output.screen import Line, Outlet, Screen
from orchestrator.errors import InputError, Position


class _Handler(logging.Handler):
    def __init__(self, outlet: Outlet, screen: Screen) -> None:
        super().__init__()
        self._outlet = outlet
        self._screen = screen

    def emit(self, record: logging.LogRecord) -> None:
        is_on_screen = self._outlet is self._screen.err
        if self._outlet.error or (is_on_screen and hasattr(record, "only_to_file")):
            return
        when = datetime.fromtimestamp(record.created).astimezone()
        text = record.getMessage().replace("\n", "\\n")
        self._outlet.print(Line(f"{when.isoformat(timespec='milliseconds')} {text}", "dim"))
        if error := self._outlet.error:
            self._screen.warn(f"cannot write the log: {error}")


def log_to_file(text: str) -> None:
    """For what the screen shows in its own way."""
    logging.getLogger("orch").info("%s", text, extra={"only_to_file": True})


def start_logging(screen: Screen, *, verbose: bool, file: Path | None) -> None:
    outlets = [screen.err] if verbose else []
    if file:
        outlets.append(Outlet(_open_privately(file), color=False))
    logger = logging.getLogger("orch")
    logger.setLevel(logging.INFO)
    logger.handlers = [_Handler(outlet, screen) for outlet in outlets]


def _open_privately(path: Path) -> int:
    try:
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
        # Not under /dev, where /dev/stderr may stand for any file.
        if stat.S_ISREG(os.fstat(descriptor).st_mode) and not path.is_relative_to("/dev"):
            os.fchmod(descriptor, 0o600)
    except OSError as error:
        raise InputError(f"cannot log to it: {error.strerror}", Position(str(path))) from None
    return descriptor
