"""Processes on the controller itself."""

import getpass
import os
import pwd
import signal
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager, suppress

import trio

from transports.base import Admission, Client, Output, Shell, Stream
from transports.errors import TransportError
from transports.options import LocalOptions
from transports.posix.connection import END_WAIT, SIGNAL_WAIT, PosixConnection, PosixProcess
from transports.posix.shell import PosixShell

_READ_SIZE = 65536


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
    # Pipes of our own, since trio's streams cannot be waited on two at a time without loss.
    with ExitStack() as theirs, ExitStack() as ours:

        def pipe(our_end: int) -> tuple[int, int]:
            ends = os.pipe()
            ours.callback(os.close, ends[our_end])
            theirs.callback(os.close, ends[1 - our_end])
            os.set_blocking(ends[our_end], False)
            return ends[our_end], ends[1 - our_end]

        stdin, stdout, stderr = pipe(1), pipe(0), pipe(0)
        child = await trio.lowlevel.open_process(
            ["/bin/sh", "-c", command_line],
            stdin=stdin[1],
            stdout=stdout[1],
            stderr=stderr[1],
            start_new_session=True,
        )
        ours.pop_all()
    return _LocalProcess(child, stdin[0], {stdout[0]: Stream.STDOUT, stderr[0]: Stream.STDERR})


class _LocalProcess(PosixProcess):
    def __init__(self, child: trio.Process, stdin: int, outputs: dict[int, Stream]) -> None:
        self._child = child
        self._stdin: int | None = stdin
        self._outputs = outputs

    async def send(self, data: bytes) -> None:
        rest = memoryview(data)
        await trio.lowlevel.checkpoint()
        with suppress(BrokenPipeError, trio.ClosedResourceError):
            while rest and self._stdin is not None:
                try:
                    rest = rest[os.write(self._stdin, rest) :]
                except BlockingIOError:
                    await trio.lowlevel.wait_writable(self._stdin)

    async def close_stdin(self) -> None:
        self._close_stdin()
        await trio.lowlevel.checkpoint()

    async def receive(self) -> Output | None:
        await trio.lowlevel.checkpoint()
        while self._outputs:
            for descriptor in list(self._outputs):
                try:
                    data = os.read(descriptor, _READ_SIZE)
                except BlockingIOError:
                    continue
                stream = self._outputs.pop(descriptor)
                if data:
                    # It goes to the back, so that a flood on one stream cannot starve the other.
                    self._outputs[descriptor] = stream
                    return Output(stream, data)
                _close(descriptor)
            async with trio.open_nursery() as nursery:
                for descriptor in self._outputs:
                    nursery.start_soon(_cancel_when_readable, descriptor, nursery.cancel_scope)
        return None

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

    def close(self) -> None:
        self._close_outputs()
        self._close_stdin()

    def _close_outputs(self) -> None:
        while self._outputs:
            _close(self._outputs.popitem()[0])

    def _close_stdin(self) -> None:
        if self._stdin is not None:
            _close(self._stdin)
            self._stdin = None


async def _cancel_when_readable(descriptor: int, scope: trio.CancelScope) -> None:
    with suppress(trio.ClosedResourceError):
        await trio.lowlevel.wait_readable(descriptor)
    scope.cancel()


def _close(descriptor: int) -> None:
    trio.lowlevel.notify_closing(descriptor)
    os.close(descriptor)
