"""One command in a session of a master, which reads and writes our pipes itself."""

import os
import signal
import termios
import tty as terminals

import trio

from transports.base import Output
from transports.errors import ConnectionLostError, TransportError
from transports.posix.connection import END_WAIT
from transports.posix.pipes import Ends, PipedProcess, open_pipes
from transports.ssh import terminal
from transports.ssh.bridge import Bridge
from transports.ssh.openssh.mux import Control, Master

# A master passes on no signal, and notices that stdout is closed only at the next heartbeat.
_NOTICE_WAIT = 1


class _MasterProcess(PipedProcess):
    def __init__(
        self, ends: Ends, bridge: Bridge, master: Master, control: Control, *, tty: bool
    ) -> None:
        super().__init__(ends)
        self._bridge = bridge
        self._master = master
        self._control = control
        self._tty = tty
        self._closed = False
        self._exit_code: int | None = None
        self._waiting = trio.Lock()

    async def send(self, data: bytes) -> None:
        await super().send(terminal.encode_input(data) if self._tty else data)

    async def close_stdin(self) -> None:
        if self._tty:
            await super().send(terminal.END_OF_INPUT)
        else:
            await super().close_stdin()

    async def receive(self) -> Output | None:
        output = await super().receive()
        if output is None and not self._closed:
            # The pipes also close when the master dies.
            await self._bridge.call(self._master.check)
        return output

    async def wait(self) -> int:
        async with self._waiting:
            if self._exit_code is None:
                code = await self._bridge.call(self._control.exit_code)
                if code is None:
                    await self._bridge.call(self._master.check)
                    if self._closed:
                        raise ConnectionLostError("The session was closed before it had ended")
                    # ssh does not say which signal it was. The supervisor outlasts TERM and HUP.
                    code = 128 + signal.SIGKILL
                self._exit_code = code
        return self._exit_code

    async def terminate(self) -> None:
        # A terminal cannot be closed by halves, but closing it sends HUP.
        if not self._tty and not self._closed:
            self._close_outputs()
            with trio.move_on_after(_NOTICE_WAIT + END_WAIT):
                async with self._waiting:
                    await self._bridge.call(self._control.exit_code)
        self.close()

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            self._bridge.to_asyncio(self._control.close)
            super().close()


async def open_process(
    bridge: Bridge, master: Master, command_line: str, first_input: bytes, *, tty: bool
) -> PipedProcess:
    try:
        with open_pipes(_open_terminal if tty else os.pipe) as (ours, theirs):
            control = await bridge.call(master.open_session, command_line, theirs, tty)
            if tty:
                # The master has copied the modes for the host. Here, bytes must only pass.
                terminals.setraw(theirs.stdin)
    except OSError as error:
        raise TransportError(f"Could not start a session: {error.strerror}") from None
    process = _MasterProcess(ours, bridge, master, control, tty=tty)
    try:
        await process.send(first_input)
    except BaseException:
        process.close()
        raise
    return process


def _open_terminal() -> tuple[int, int]:
    """A master takes the remote terminal's modes from its stdin. These are `terminal.MODES`."""
    writer, reader = os.openpty()
    modes = termios.tcgetattr(reader)
    modes[terminals.IFLAG] = modes[terminals.OFLAG] = 0
    modes[terminals.LFLAG] = termios.ICANON | termios.IEXTEN
    termios.tcsetattr(reader, termios.TCSANOW, modes)
    return reader, writer
