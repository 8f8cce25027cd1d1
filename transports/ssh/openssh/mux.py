"""The control socket of an `ssh` master, as OpenSSH's PROTOCOL.mux describes it.

Unlike ssh's own exit code, this tells a command's 255 from a lost connection.
"""

import asyncio
import os
import socket
import struct
from collections.abc import Sequence
from contextlib import suppress

from transports.base import Admission
from transports.errors import ConnectionLostError
from transports.ssh.errors import SessionRefusedError

_HELLO, _VERSION = 1, 4
_NEW_SESSION, _ALIVE_CHECK, _NEW_STDIO_FORWARD = 0x10000002, 0x10000004, 0x10000008
_TERMINATE = 0x10000005
_EXIT_MESSAGE, _SESSION_OPENED = 0x80000004, 0x80000006
_NO_ESCAPE_CHARACTER = 0xFFFFFFFF
_ANSWER_LIMIT = 60


class Control:
    """One connection to a master. It carries at most one session."""

    def __init__(self) -> None:
        self._socket = socket.socket(socket.AF_UNIX)
        self._socket.setblocking(False)
        self._received = b""
        self._reading: asyncio.Future[None] | None = None

    async def connect(self, path: str) -> None:
        while True:
            try:
                self._socket.connect(path)
                break
            except BlockingIOError:  # Its backlog is full.
                await asyncio.sleep(0.01)
        if await self.ask(_HELLO, _VERSION) != _pack(_HELLO, _VERSION):
            raise ConnectionError("it is not an OpenSSH master")

    async def ask(self, *fields: int | str, descriptors: Sequence[int] = ()) -> bytes:
        message = _pack(*fields)
        whole = len(message).to_bytes(4) + message
        await asyncio.get_running_loop().sock_sendall(self._socket, whole)
        for descriptor in descriptors:
            socket.send_fds(self._socket, [b"\0"], [descriptor])
        reply = await self._next()
        # A greeting may go on to list extensions.
        return reply[:8] if fields[0] == _HELLO else reply

    async def exit_code(self) -> int | None:
        """Wait for the session's end. A signal or a lost connection leaves it no code."""
        code = None
        with suppress(OSError):
            while True:
                if (message := await self._next()).startswith(_pack(_EXIT_MESSAGE)):
                    code = int.from_bytes(message[8:12])
        return code

    def ask_master_to_exit(self) -> None:
        with suppress(OSError):
            self._socket.send(_pack(8, _TERMINATE, 0))

    def close(self) -> None:
        if self._socket.fileno() >= 0:
            asyncio.get_running_loop().remove_reader(self._socket)
            self._socket.close()
        self._wake()

    async def _next(self) -> bytes:
        while len(self._received) < (end := 4 + int.from_bytes(self._received[:4])):
            try:
                if not (data := self._socket.recv(4096)):
                    raise ConnectionResetError("the master hung up")
                self._received += data
            except BlockingIOError:
                await self._readable()
        message, self._received = self._received[4:end], self._received[end:]
        return message

    async def _readable(self) -> None:
        # asyncio's own sock_recv can lose data when it is cancelled.
        loop = asyncio.get_running_loop()
        self._reading = loop.create_future()
        loop.add_reader(self._socket, self._wake)
        try:
            await self._reading
        finally:
            if self._socket.fileno() >= 0:
                loop.remove_reader(self._socket)

    def _wake(self) -> None:
        if self._reading and not self._reading.done():
            self._reading.set_result(None)


class Forward:
    """A TCP connection that a master has made for us. It takes the place of a ProxyCommand."""

    def __init__(self, control: Control, ours: socket.socket) -> None:
        self._control = control
        self.socket = ours

    def complaint(self) -> str:
        return ""

    def end(self) -> None:
        self._control.close()
        self.socket.close()


class Master:
    """A master as one who did not start it sees it. Closing this leaves it running."""

    is_borrowed = True

    def __init__(self, path: str, user: str, *, forward_agent: bool) -> None:
        self.path = path
        self.user = user
        self.admission = Admission(user)
        self._forward_agent = forward_agent
        # While this is open, ControlPersist does not count the master as idle.
        self._held = Control()
        self._checking = asyncio.Lock()
        self._is_closed = False

    async def attach(self) -> None:
        await self._held.connect(self.path)

    async def open_session(self, command: str, descriptors: Sequence[int], tty: bool) -> Control:
        flags = (tty, False, self._forward_agent, False)  # The others are X11 and subsystem.
        fields = (_NEW_SESSION, 0, "", *flags, _NO_ESCAPE_CHARACTER, "dumb" if tty else "", command)
        try:
            async with asyncio.timeout(_ANSWER_LIMIT):
                return await self._open(fields, descriptors)
        except TimeoutError:
            raise ConnectionLostError(
                f"The connection was lost: the master at {self.path} opens no session"
            ) from None
        except OSError as error:
            await self.check()
            # It lives, but listens no more or has no descriptors left.
            raise SessionRefusedError(error.strerror or str(error)) from None

    async def forward(self, host: str, port: int) -> Forward:
        ours, theirs = socket.socketpair()
        try:
            with theirs:
                fields = (_NEW_STDIO_FORWARD, 0, "", host, port)
                return Forward(await self._open(fields, [theirs.fileno()] * 2), ours)
        except BaseException as error:
            ours.close()
            if isinstance(error, SessionRefusedError):
                raise ValueError("the jump host cannot reach it, or may not forward") from None
            raise

    async def check(self) -> None:
        """Raise ConnectionLostError if the master has gone."""
        # An answer that is left over from a cancelled check would vouch for a dead master.
        await asyncio.shield(self._check())
        if self._is_closed:
            raise ConnectionLostError(f"The connection was lost: {await self.last_words()}")

    async def last_words(self) -> str:
        return f"the master at {self.path} has ended"

    @property
    def is_listening(self) -> bool:
        return os.path.exists(self.path)

    def is_closed(self) -> bool:
        return self._is_closed or not self.is_listening

    def close(self) -> None:
        self._is_closed = True
        self._held.close()

    async def wait_closed(self) -> None:
        """A master that we started has a process to wait for."""

    async def _check(self) -> None:
        async with self._checking:
            try:
                await self._held.ask(_ALIVE_CHECK, 0)
            except OSError:
                self._is_closed = True

    async def _open(self, fields: Sequence[int | str], descriptors: Sequence[int]) -> Control:
        control = Control()
        try:
            await control.connect(self.path)
            reply = await control.ask(*fields, descriptors=descriptors)
            if not reply.startswith(_pack(_SESSION_OPENED)):
                raise SessionRefusedError(reply[12:].decode(errors="replace"))
        except BaseException:
            control.close()
            raise
        return control


def _pack(*fields: int | str) -> bytes:
    packed = b""
    for field in fields:
        text = os.fsencode(field) if isinstance(field, str) else b""
        packed += struct.pack(">I", len(text) if isinstance(field, str) else field) + text
    return packed
