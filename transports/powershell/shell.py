"""The controller's side of the supervisor: start a script, and show only its own output."""

import html
import math
import re
from collections import deque
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress

import trio

from transports.base import Connection, Output, Process, Shell, Stream
from transports.errors import EscalationError, TransportError
from transports.options import SshOptions, WinrmOptions, is_system
from transports.posix.markers import Mark, Marker, MarkerScanner, new_token
from transports.powershell import supervisor

_START_LIMIT = 120  # The first start after a .NET update compiles PowerShell anew.
_LAST_WORDS_WAIT = 3  # Of silence after the script's end, should a child hold the pipes open.
_KILL_LIMIT = 10
_PREAMBLE_KEPT = 4000


class PowerShell(Shell):
    dialect = "powershell"

    def __init__(self, connection: Connection, options: SshOptions | WinrmOptions) -> None:
        self._connection = connection
        self.options = options

    @asynccontextmanager
    async def start(
        self,
        script: str,
        *,
        env: Mapping[str, str] | None = None,
        run_as: str | None = None,
        users_shell: bool = False,
    ) -> AsyncIterator[Process]:
        user = run_as or self.options.run_as
        if user and not is_system(user):
            raise TransportError(f"'run-as' takes only SYSTEM on Windows; log in as {user}")
        launch = self._launch_as_system if user else self._launch
        async with launch(script, env or {}) as process:
            yield process

    @asynccontextmanager
    async def _launch_as_system(
        self, script: str, env: Mapping[str, str]
    ) -> AsyncIterator[Process]:
        """A relay that runs as the login stands between the controller and a second supervisor."""
        token = new_token()
        program = supervisor.program(token, script, env)
        settings = {
            "ORCH_WORKER": supervisor.read_script("system_worker.ps1"),
            "ORCH_ARGUMENTS": supervisor.command_line().partition(" ")[2],
        }
        async with self._launch(supervisor.read_script("system_relay.ps1"), settings) as relay:
            process = _Script(relay, token)
            await relay.send(program)
            await process.await_ready(as_system=True)
            yield process

    @asynccontextmanager
    async def _launch(self, script: str, env: Mapping[str, str]) -> AsyncIterator[Process]:
        token = new_token()
        program = supervisor.program(token, script, env)
        async with self._connection.start(supervisor.command_line()) as raw:
            process = _Script(raw, token)
            try:
                await raw.send(program)
                await process.await_ready()
                yield process
            finally:
                # WinRM ends the tree along with its shell, but sshd only with the connection.
                if isinstance(self.options, SshOptions) and process.running_pid is not None:
                    await self._end_tree(process.running_pid)

    async def _end_tree(self, pid: int) -> None:
        with trio.move_on_after(_KILL_LIMIT, shield=True), suppress(TransportError):
            async with self._connection.start(f"taskkill.exe /F /T /PID {pid}") as taskkill:
                await taskkill.close_stdin()
                while await taskkill.receive():
                    pass


class _Script(Process):
    def __init__(self, raw: Process, token: str) -> None:
        self._raw = raw
        self._scanners = {
            stream: MarkerScanner(token, supervisor.MARKER_DIGITS) for stream in Stream
        }
        self._ready: set[Stream] = set()
        self._preamble = b""
        self._output: deque[Output] = deque()
        self._reported_code: int | None = None
        self._raw_ended = False
        self._at_end = False
        self.running_pid: int | None = None

    async def await_ready(self, *, as_system: bool = False) -> None:
        problem = f"did not start within {_START_LIMIT} s"
        with trio.move_on_after(_START_LIMIT):
            while Stream.STDOUT not in self._ready and not self._at_end:
                await self._read()
            if Stream.STDOUT in self._ready:
                return
            problem = f"ended with exit code {await self.wait()} before it ran the script"
        said = _readable(self._preamble)
        if as_system:
            cause = said or f"powershell.exe {problem}"
            raise EscalationError(f"Could not run as SYSTEM: {cause}", "SYSTEM_DENIED")
        raise TransportError(f"powershell.exe {problem}{': ' if said else ''}{said}")

    async def send(self, data: bytes) -> None:
        await self._raw.send(data)

    async def close_stdin(self) -> None:
        await self._raw.close_stdin()

    async def receive(self) -> Output | None:
        await trio.lowlevel.checkpoint_if_cancelled()
        while not self._output and not self._at_end:
            patience = math.inf if self._reported_code is None else _LAST_WORDS_WAIT
            with trio.move_on_after(patience) as silence:
                await self._read()
            if silence.cancelled_caught:
                self._finish()
        return self._output.popleft() if self._output else None

    async def wait(self) -> int:
        """The exit code, signed as in $LASTEXITCODE."""
        code = self._reported_code
        # [Environment]::Exit() and $Host.SetShouldExit() go past the supervisor.
        if code is None or (code == 0 and self._raw_ended):
            code = await self._raw.wait()
        return (code + 2**31) % 2**32 - 2**31

    async def _read(self) -> None:
        try:
            output = await self._raw.receive()
            self._raw_ended = output is None
        except TransportError:
            # A script that reboots its host has still succeeded, if it got to say so.
            if self._reported_code is None:
                raise
            output = None
        if output is None:
            self._finish()
        elif output.stream is Stream.STDOUT and output.stream in self._ready:
            self._output.append(output)
        else:
            self._scan(output)

    def _scan(self, output: Output) -> None:
        scanner = self._scanners[output.stream]
        for piece in scanner.feed(output.data):
            if not isinstance(piece, Marker):
                self._keep(output.stream, piece)
            elif piece.mark is Mark.READY:
                if not self._ready:
                    self.running_pid = piece.number
                self._ready.add(output.stream)
            elif piece.mark is Mark.EXITED:
                self._reported_code = piece.number
                self.running_pid = None
        if output.stream is Stream.STDOUT and output.stream in self._ready:
            self._keep(output.stream, scanner.flush())

    def _finish(self) -> None:
        self._at_end = True
        self.running_pid = None
        for stream, scanner in self._scanners.items():
            self._keep(stream, scanner.flush())

    def _keep(self, stream: Stream, data: bytes) -> None:
        if stream not in self._ready:
            self._preamble = (self._preamble + data)[-_PREAMBLE_KEPT:]
        elif data:
            self._output.append(Output(stream, data))


def _readable(preamble: bytes) -> str:
    """What a PowerShell said that never got as far as the supervisor, perhaps in CLIXML."""
    text = preamble.decode(errors="replace")
    if errors := re.findall(r'<S S="Error">([^<]*)</S>', text):
        text = re.sub(r"_x([0-9A-F]{4})_", lambda code: chr(int(code[1], 16)), "".join(errors))
        text = html.unescape(text).encode(errors="replace").decode()
    return " ".join(re.sub(r"\x1b\[[0-9;]*m", "", text).split())
