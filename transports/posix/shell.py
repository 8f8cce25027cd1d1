"""The controller's side of the supervisor: start a script, and show only its own output."""

import math
from collections import deque
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, suppress

import trio

from transports.base import MOST_CHATTER, Output, Process, Shell, Stream
from transports.errors import EscalationError, TransportError
from transports.options import PosixOptions, SshOptions
from transports.posix import supervisor
from transports.posix.connection import PosixConnection, PosixProcess
from transports.posix.escalation import Escalation
from transports.posix.markers import Mark, Marker, MarkerScanner, new_token

_START_LIMIT = 60  # sudo can take half a minute when DNS or LDAP is down.
_LISTING_LIMIT = 10
_PROMPT_SILENCE = 1.5
_LAST_WORDS_WAIT = 0.5  # For a `tee` that outlives the script; a daemon is not waited for.
_PREAMBLE_KEPT = 2000


class PosixShell(Shell):
    dialect = "posix"

    def __init__(self, connection: PosixConnection, options: PosixOptions) -> None:
        self._connection = connection
        self.options: PosixOptions = options

    @asynccontextmanager
    async def start(
        self,
        script: str,
        *,
        env: Mapping[str, str] | None = None,
        run_as: str | None = None,
        users_shell: bool = False,
    ) -> AsyncIterator[Process]:
        escalation = self._escalation(run_as or self.options.run_as)
        async with AsyncExitStack() as stack:
            try:
                process = await stack.enter_async_context(
                    self._start(script, env or {}, escalation, users_shell)
                )
            except EscalationError as error:
                assert escalation is not None
                raise await self._restriction(escalation) or error from None
            yield process

    async def _restriction(self, escalation: Escalation) -> EscalationError | None:
        """The true cause of a refusal, if sudoers allows only certain commands."""
        if not (script := escalation.listing_script):
            return None
        listing = b""
        with trio.move_on_after(_LISTING_LIMIT), suppress(TransportError):
            async with self._start(script, {}, None, False) as process:
                await process.close_stdin()
                while output := await process.receive():
                    listing = (listing + output.data)[-_PREAMBLE_KEPT:]
                if await process.wait() == 0:
                    return escalation.restriction(listing.decode(errors="replace"))
        return None

    @asynccontextmanager
    async def _start(
        self, script: str, env: Mapping[str, str], escalation: Escalation | None, users_shell: bool
    ) -> AsyncIterator[Process]:
        token = new_token()
        go_home = escalation is not None and isinstance(self.options, SshOptions)
        program = supervisor.program(token, script, env, go_home=go_home, users_shell=users_shell)
        command_line = supervisor.command_line(token, escalation)
        # A prompt would eat the program, and sudo discards what waits on a terminal.
        hold = self._connection.has_terminal or (escalation is not None and escalation.may_prompt)
        async with self._connection.start(command_line, b"" if hold else program) as raw:
            process = _Script(raw, token)
            try:
                await process.await_ready(escalation)
                if hold:
                    await raw.send(program)
                yield process
            finally:
                if not process.has_ended:
                    with trio.CancelScope(shield=True):
                        await raw.terminate()

    def _escalation(self, user: str | None) -> Escalation | None:
        if user is None or user == self._connection.login_user:
            return None
        password = self.options.sudo_password
        if password is None and isinstance(self.options, SshOptions):
            password = self.options.password
        return Escalation(self._connection.login_user, user, self.options, password)


class _Script(Process):
    def __init__(self, raw: PosixProcess, token: str) -> None:
        self._raw = raw
        self._scanners = {stream: MarkerScanner(token) for stream in Stream}
        self._ready: set[Stream] = set()
        self._escalating = False
        self._preamble = b""
        self._chatter = 0
        self._output: deque[Output] = deque()
        self._exit_code: int | None = None
        self._drained = False
        self._stop_reading_at = math.inf
        self._at_end = False

    @property
    def has_ended(self) -> bool:
        return self._exit_code is not None

    async def await_ready(self, escalation: Escalation | None) -> None:
        """Wait until the loader runs, answering sudo on the way."""
        problem = f"did not start a shell within {_START_LIMIT} s"
        with trio.move_on_after(_START_LIMIT):
            while Stream.STDOUT not in self._ready and not self._at_end:
                if escalation and self._escalating and not self._ready:
                    await self._converse(escalation)
                else:
                    await self._read()
            if Stream.STDOUT in self._ready:
                return
            problem = f"ended with exit code {await self._raw.wait()}"
        if escalation and self._escalating:
            raise escalation.refusal(self._said(), problem)
        said = " ".join(self._said().split())
        raise TransportError(f"The login {problem} before it ran `sh`{': ' if said else ''}{said}")

    async def _converse(self, escalation: Escalation) -> None:
        said = self._said()
        if not escalation.is_asking(said):
            with trio.move_on_after(_PROMPT_SILENCE if escalation.seems_to_ask(said) else math.inf):
                await self._read()
                return
        answer = escalation.answer(said)
        self._preamble = b""
        await self._raw.send(answer)

    def _said(self) -> str:
        return self._preamble.decode(errors="replace")

    async def send(self, data: bytes) -> None:
        await self._raw.send(data)

    async def close_stdin(self) -> None:
        await self._raw.close_stdin()

    async def receive(self) -> Output | None:
        await trio.lowlevel.checkpoint_if_cancelled()
        while not self._output and not self._at_end:
            with trio.move_on_at(self._stop_reading_at) as last_words:
                await self._read()
            if last_words.cancelled_caught:
                self._finish()
        return self._output.popleft() if self._output else None

    async def wait(self) -> int:
        if self._exit_code is None:
            # The supervisor was killed along with the script.
            self._exit_code = await self._raw.wait()
        return self._exit_code

    async def _read(self) -> None:
        try:
            output = await self._raw.receive()
        except TransportError:
            # A script that reboots its host has still succeeded, if it got to say so.
            if not self.has_ended:
                raise
            output = None
        if output is None:
            self._finish()
            return
        for piece in self._scanners[output.stream].feed(output.data):
            if isinstance(piece, Marker):
                self._note(output.stream, piece)
            else:
                self._keep(output.stream, piece)

    def _finish(self) -> None:
        self._at_end = True
        for stream, scanner in self._scanners.items():
            if held := scanner.flush():
                self._keep(stream, held)
        if self.has_ended:
            # Releases a sender, should a daemon hold stdin open without reading it.
            self._raw.close()

    def _keep(self, stream: Stream, data: bytes) -> None:
        if stream in self._ready:
            self._output.append(Output(stream, data))
        else:
            self._preamble = (self._preamble + data)[-_PREAMBLE_KEPT:]
            self._chatter += len(data)
            if self._chatter > MOST_CHATTER:
                raise TransportError("The login prints without end. Check the shell's profiles")

    def _note(self, stream: Stream, marker: Marker) -> None:
        match marker.mark:
            case Mark.ESCALATING:
                self._escalating = True
                self._preamble = b""
            case Mark.READY:
                self._ready.add(stream)
            case Mark.EXITED:
                self._exit_code = marker.number
            case Mark.DRAINED:
                self._drained = True
        if self.has_ended and self._drained and self._stop_reading_at == math.inf:
            self._stop_reading_at = trio.current_time() + _LAST_WORDS_WAIT
