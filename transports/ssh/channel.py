"""One command on one SSH channel.

Output is queued by the asyncio thread and taken by trio, which is woken only if it is waiting,
so a burst costs one thread hop. The channel stops reading while the queue is long.
"""

import asyncio
import threading
from collections import deque
from contextlib import suppress

import asyncssh
import trio

from transports.base import Output, Stream
from transports.errors import ConnectionLostError
from transports.posix.connection import END_WAIT, SIGNAL_WAIT, PosixProcess
from transports.ssh import terminal
from transports.ssh.bridge import Bridge
from transports.ssh.errors import SessionRefusedError

_QUEUE_LIMIT = 512 * 1024
_SEND_SIZE = 1024 * 1024  # Each piece costs a hop to the other thread and back.


class _Session(asyncssh.SSHClientSession[bytes]):
    """The asyncio side. `take` alone is called from trio."""

    channel: asyncssh.SSHClientChannel[bytes]

    def __init__(self, bridge: Bridge, first_input: bytes) -> None:
        self._bridge = bridge
        self._first_input = first_input
        self._lock = threading.Lock()
        self._queue: deque[Output] = deque()
        self._queued = 0
        self._paused = False
        self._resuming = False
        self._wake: trio.Event | None = None
        self._output_ended = False
        self._abandoned = False
        self._opened = False
        self._writable = asyncio.Event()
        self._writable.set()
        self.closed = trio.Event()
        self.exit_code: int | None = None
        self.loss: Exception | None = None

    def connection_made(self, chan: asyncssh.SSHClientChannel[bytes]) -> None:
        self.channel = chan
        self._opened = True
        # This runs once the request for the command is out, a round trip before its answer.
        asyncio.get_running_loop().call_soon(self._write, self._first_input)

    def data_received(self, data: bytes, datatype: int | None) -> None:
        if self._abandoned:
            return
        with self._lock:
            self._queue.append(Output(Stream.STDOUT if datatype is None else Stream.STDERR, data))
            self._queued += len(data)
            if self._queued > _QUEUE_LIMIT and not self._resuming:
                self._paused = True
                self.channel.pause_reading()
            self._wake_reader()

    def eof_received(self) -> bool:
        self._end_output()
        return True

    def connection_lost(self, exc: Exception | None) -> None:
        code = self.channel.get_returncode()
        if code is not None:
            self.exit_code = code if code >= 0 else 128 - code
        # An exit code overtakes output that asyncssh holds back, and drops with the connection.
        if code is None or (exc and not self._output_ended):
            self.loss = exc or ConnectionError("the host closed the session without an exit code")
        self._writable.set()
        self._end_output()
        self._bridge.to_trio(self.closed.set)

    def pause_writing(self) -> None:
        self._writable.clear()

    def resume_writing(self) -> None:
        self._writable.set()

    def take(self) -> Output | trio.Event | None:
        """Some output, or an event to wait for, or None after the last."""
        with self._lock:
            if not self._queue:
                self._wake = None if self._output_ended else trio.Event()
                return self._wake
            stream = self._queue[0].stream
            pieces = []
            while self._queue and self._queue[0].stream is stream:
                pieces.append(self._queue.popleft().data)
            data = b"".join(pieces)
            self._queued -= len(data)
            if self._paused and not self._queue:
                self._paused = False
                self._bridge.to_asyncio(self._resume)
            return Output(stream, data)

    def _resume(self) -> None:
        # asyncssh reopens the whole window on any delivery, however much it still holds. Pausing
        # again before it has handed all of that over would let its backlog grow without end.
        self._resuming = True
        self.channel.resume_reading()
        self._resuming = False

    async def write(self, data: bytes) -> None:
        await self._writable.wait()
        self._write(data)

    def write_eof(self) -> None:
        with suppress(OSError):
            self.channel.write_eof()

    def signal(self) -> None:
        # What the script prints as it ends must not block it.
        self._abandoned = True
        self.channel.resume_reading()
        with suppress(OSError):
            self.channel.terminate()

    def refuse_output(self) -> None:
        """Have sshd close the command's stdout alone. asyncssh has no public call for this."""
        with suppress(OSError):
            self.channel._send_request(b"eow@openssh.com")

    def abort(self) -> None:
        if self._opened:
            self.channel.abort()
        self._writable.set()
        self._end_output()

    def _write(self, data: bytes) -> None:
        with suppress(BrokenPipeError):
            self.channel.write(data)

    def _end_output(self) -> None:
        with self._lock:
            self._output_ended = True
            self._wake_reader()

    def _wake_reader(self) -> None:
        if self._wake is not None:
            self._bridge.to_trio(self._wake.set)
            self._wake = None


class SshProcess(PosixProcess):
    def __init__(self, bridge: Bridge, first_input: bytes, *, tty: bool) -> None:
        self._bridge = bridge
        self._tty = tty
        self._session = _Session(bridge, b"" if tty else first_input)
        self._terminal_input = first_input if tty else b""
        self._closed = False

    async def open(self, connection: asyncssh.SSHClientConnection, command_line: str) -> None:
        await self._bridge.call(self._open, connection, command_line)
        if self._terminal_input:
            await self.send(self._terminal_input)

    async def _open(self, connection: asyncssh.SSHClientConnection, command_line: str) -> None:
        try:
            await connection.create_session(
                lambda: self._session,
                command_line,
                encoding=None,
                env=connection.get_extra_info("environment"),
                request_pty="force" if self._tty else False,
                term_type="dumb" if self._tty else None,
                term_modes=terminal.MODES,
            )
        except (asyncssh.Error, OSError) as error:
            if isinstance(error, asyncssh.ChannelOpenError) and not connection.is_closed():
                raise SessionRefusedError(error.reason) from None
            raise _lost(error) from None

    async def send(self, data: bytes) -> None:
        for start in range(0, len(data), _SEND_SIZE):
            piece = data[start : start + _SEND_SIZE]
            if self._closed or self._session.closed.is_set():
                break
            await self._bridge.call(
                self._session.write, terminal.encode_input(piece) if self._tty else piece
            )
        await trio.lowlevel.checkpoint()

    async def close_stdin(self) -> None:
        if self._tty:
            await self._bridge.call(self._session.write, terminal.END_OF_INPUT)
        else:
            self._bridge.to_asyncio(self._session.write_eof)

    async def receive(self) -> Output | None:
        await trio.lowlevel.checkpoint()
        while isinstance(taken := self._session.take(), trio.Event):
            await taken.wait()
        if taken is None and self._session.loss and not self._closed:
            raise _lost(self._session.loss)
        return taken

    async def wait(self) -> int:
        await self._session.closed.wait()
        if self._session.exit_code is None:
            raise _lost(self._session.loss)
        return self._session.exit_code

    async def terminate(self) -> None:
        self._bridge.to_asyncio(self._session.signal)
        with trio.move_on_after(SIGNAL_WAIT):
            await self._session.closed.wait()
        # A terminal cannot be closed by halves, but closing it sends HUP.
        self._bridge.to_asyncio(self._session.abort if self._tty else self._session.refuse_output)
        with trio.move_on_after(END_WAIT):
            await self._session.closed.wait()
        self.close()

    def close(self) -> None:
        if not self._closed and not self._session.closed.is_set():
            self._bridge.to_asyncio(self._session.abort)
        self._closed = True


def _lost(cause: Exception | None) -> ConnectionLostError:
    reason = getattr(cause, "strerror", None) or str(cause)
    if reason == "Connection lost":
        reason = "the host closed it"
    return ConnectionLostError(f"The connection was lost: {reason}")
