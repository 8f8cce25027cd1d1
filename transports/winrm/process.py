"""A command in a remote shell. One task polls for its output while another feeds its stdin."""

import trio

from transports.base import Output, Process
from transports.errors import TransportError
from transports.winrm import replies, requests
from transports.winrm.client import WsmanClient
from transports.winrm.faults import (
    BusyError,
    FaultError,
    PipeClosedError,
    TimedOutError,
    TooLargeError,
)
from transports.winrm.http import UnsentError

_STDIN_BUFFER = 1 << 20
_EXIT_NOTICE_SECONDS = 2
_FIRST_PAUSE = 0.1
_LONGEST_PAUSE = 5


class WinrmProcess(Process):
    def __init__(self, client: WsmanClient, shell_id: str, command_id: str) -> None:
        self._client = client
        self._ids = shell_id, command_id
        self._to_reader, self._output = trio.open_memory_channel[Output](1)
        self._stdin = bytearray()
        self._stdin_closed = False
        self._stdin_dropped = False
        self._stdin_changed = trio.Event()
        self._ended = trio.Event()
        self._failure: TransportError | None = None
        self.exit_code: int | None = None

    async def send(self, data: bytes) -> None:
        await trio.lowlevel.checkpoint()
        for at in range(0, len(data), _STDIN_BUFFER):
            while len(self._stdin) >= _STDIN_BUFFER:
                await self._stdin_changed.wait()
            if self._stdin_dropped or self._stdin_closed:
                break
            self._stdin += data[at : at + _STDIN_BUFFER]
            self._announce_stdin()

    async def close_stdin(self) -> None:
        self._stdin_closed = True
        self._announce_stdin()
        await trio.lowlevel.checkpoint()

    async def receive(self) -> Output | None:
        try:
            return await self._output.receive()
        except trio.EndOfChannel:
            pass
        self._raise_failure()
        return None

    async def wait(self) -> int:
        await self._ended.wait()
        self._raise_failure()
        assert self.exit_code is not None
        return self.exit_code

    async def run(self) -> None:
        """Move data until the command ends. A failure is kept for `receive` and `wait`."""
        with self._to_reader:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(self._feed, nursery.cancel_scope)
                try:
                    await self._poll()
                except TransportError as error:
                    self._failure = error
                nursery.cancel_scope.cancel()
        self._ended.set()

    def _raise_failure(self) -> None:
        if self._failure is not None:
            raise self._failure

    def _announce_stdin(self) -> None:
        self._stdin_changed.set()
        self._stdin_changed = trio.Event()

    async def _poll(self) -> None:
        while self.exit_code is None:
            try:
                reply = await self._client.call(requests.receive(*self._ids))
            except TimedOutError:
                continue
            except BusyError:
                await trio.sleep(_FIRST_PAUSE)
                continue
            pieces = replies.output(reply)
            self.exit_code = replies.exit_code(reply)
            if self.exit_code is not None:
                self._drop_stdin()
            for piece in pieces:
                await self._to_reader.send(piece)

    async def _feed(self, both: trio.CancelScope) -> None:
        try:
            await self._send_until_closed()
        except PipeClosedError:
            pass
        except TransportError as error:
            if isinstance(error, FaultError):
                # Hosts differ in the fault for a command that has just ended; the poll will tell.
                await trio.sleep(_EXIT_NOTICE_SECONDS)
            if self.exit_code is None:
                self._failure = error
                both.cancel()
        finally:
            self._drop_stdin()

    def _drop_stdin(self) -> None:
        self._stdin_dropped = True
        self._stdin.clear()
        self._announce_stdin()

    async def _send_until_closed(self) -> None:
        pause = _FIRST_PAUSE
        while not self._stdin_dropped:
            if not self._stdin and not self._stdin_closed:
                await self._stdin_changed.wait()
                continue
            data = bytes(self._stdin[: self._client.stdin_size])
            end = self._stdin_closed and len(data) == len(self._stdin)
            try:
                await self._client.call(requests.send(*self._ids, data, end=end))
            except TimedOutError:
                pass  # Windows keeps the data for the process; a second copy would corrupt it.
            except BusyError:
                # That earlier data still waits, for as long as the process does not read.
                await trio.sleep(pause)
                pause = min(2 * pause, _LONGEST_PAUSE)
                continue
            except (TooLargeError, UnsentError):
                # A host may also hang up on a large request as soon as it sees the length.
                if self._client.fit_below(len(data)):
                    continue
                raise
            if end:
                return
            pause = _FIRST_PAUSE
            del self._stdin[: len(data)]
            self._announce_stdin()
