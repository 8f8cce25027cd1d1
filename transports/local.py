"""Processes on the controller itself."""

import getpass
import os
import pwd
import signal
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import trio

from transports.base import Admission, Client, Shell
from transports.errors import TransportError
from transports.options import LocalOptions
from transports.posix.connection import END_WAIT, SIGNAL_WAIT, PosixConnection, PosixProcess
from transports.posix.pipes import Ends, PipedProcess, open_pipes
from transports.posix.shell import PosixShell


class LocalConnection(PosixConnection):
    def __init__(self) -> None:
        self.login_user = local_user()

    @asynccontextmanager
    async def start(
        self, command_line: str, first_input: bytes = b""
    ) -> AsyncIterator[PosixProcess]:
        try:
            process = await _spawn(command_line)
        except OSError as error:
            raise TransportError(f"Could not start a local shell: {error.strerror}") from None
        try:
            await process.send(first_input)
            yield process
        finally:
            process.close()
            with trio.move_on_after(SIGNAL_WAIT, shield=True):
                await process.wait()


class LocalClient(Client[LocalOptions]):
    @asynccontextmanager
    async def connect(self, options: LocalOptions) -> AsyncIterator[Shell]:
        connection = LocalConnection()
        shell = PosixShell(connection, options)
        shell.admission = Admission(connection.login_user)
        yield shell


def local_user() -> str:
    """Who this process is. $USER can be left over from before `su`."""
    with suppress(KeyError):
        return pwd.getpwuid(os.geteuid()).pw_name
    with suppress(KeyError, OSError):
        return getpass.getuser()
    return str(os.geteuid())


async def _spawn(command_line: str) -> "_LocalProcess":
    with open_pipes() as (ours, theirs):
        child = await trio.lowlevel.open_process(
            ["/bin/sh", "-c", command_line],
            stdin=theirs.stdin,
            stdout=theirs.stdout,
            stderr=theirs.stderr,
            start_new_session=True,
        )
    return _LocalProcess(child, ours)


class _LocalProcess(PipedProcess):
    def __init__(self, child: trio.Process, ends: Ends) -> None:
        super().__init__(ends)
        self._child = child

    async def wait(self) -> int:
        code = await self._child.wait()
        return code if code >= 0 else 128 - code

    async def terminate(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._child.pid, signal.SIGTERM)
        with trio.move_on_after(SIGNAL_WAIT):
            await self.wait()
        self._close_outputs()
        with trio.move_on_after(END_WAIT):
            await self.wait()
        self.close()
