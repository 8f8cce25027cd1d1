"""What the POSIX dialect needs from a connection."""

from abc import abstractmethod
from contextlib import AbstractAsyncContextManager

from transports.base import Connection, Process

SIGNAL_WAIT = 0.3
"""Seconds for a signal to work before a process's stdout is closed, which is the surer way."""

END_WAIT = 3.5
"""Seconds after that in which the supervisor notices, sends TERM and then sends KILL."""


class PosixConnection(Connection):
    login_user: str
    has_terminal: bool = False

    @abstractmethod
    def start(
        self, command_line: str, first_input: bytes = b""
    ) -> AbstractAsyncContextManager["PosixProcess"]:
        """Start a command in a new session. `first_input` travels with the request."""


class PosixProcess(Process):
    @abstractmethod
    async def terminate(self) -> None:
        """Send TERM to its group, close its stdout, and wait briefly for its end.

        The signal does not get past sudo or an old sshd, but the watchdog notices the stdout.
        Stdin is closed last, so that input which was cut short does not look complete.
        """

    @abstractmethod
    def close(self) -> None:
        """Close its pipes without a signal. This may be repeated."""
