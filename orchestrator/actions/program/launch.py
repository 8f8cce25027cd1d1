"""Running a program in a private folder that goes away afterwards.

One process makes the folder, receives the files, runs the program and removes the folder, so
that happens even when the controller is gone. It marks on stdout that the program starts and
that the folder is removed. Only without that second mark does another process clean up.
"""

import codecs
import secrets
from contextlib import suppress
from typing import NamedTuple

import trio

from orchestrator.actions.capture import capture_output
from orchestrator.actions.program import posix, windows
from orchestrator.actions.program.program import Program
from orchestrator.fleet.action import Visit
from orchestrator.fleet.events import OutputKind
from transports.base import MOST_CHATTER, Output, Process, Shell, Stream
from transports.errors import ConnectionLostError, FileError, TransportError
from transports.options import SshOptions
from transports.posix.markers import Mark, Marker, MarkerScanner, new_token

_CHUNK = 512 * 1024
_CLEANUP_LIMIT = 30


class Ending(NamedTuple):
    exit_code: int
    stdout_is_text: bool


class UnmetNeedError(Exception):
    """The target lacks one of the program's `needs`. Nothing has been done there."""


async def launch(program: Program, visit: Visit, *, limit: int, live: bool) -> Ending:
    """Run it, and leave its output in the visit's value as `capture_output` does."""
    shell, token = visit.shell, new_token()
    fixed = shell.options.script_dir if isinstance(shell.options, SshOptions) else None
    folder = fixed.strip("/") if fixed else f"orch-{secrets.token_hex(16)}"
    prepare = posix.prepare if shell.dialect == "posix" else windows.prepare
    process = None
    try:
        script, header = await prepare(program, shell, folder, token)
        async with shell.start(script) as raw:
            process = _Marked(raw, token)
            async with trio.open_nursery() as nursery:
                nursery.start_soon(_send, process, header, program)
                await capture_output(process, visit, limit=limit, live=live)
                nursery.cancel_scope.cancel()
            exit_code = await process.wait()
    finally:
        if process is None:
            visit.changed_nothing()
        # A `script-dir` that this run has not made is somebody else's.
        elif not (process.removed or process.gave_up) and (process.started or not fixed):
            if not shell.options.cleanup:
                if process.started:
                    parent = shell.options.tmpdir or "the default tmpdir"
                    visit.emit(OutputKind.WARNING, f"Keeping {folder} in {parent}: cleanup is off")
            elif not await _remove(shell, folder):
                visit.emit(OutputKind.WARNING, f"The temporary folder {folder} may be left behind")
    if not process.started:
        visit.changed_nothing()
        if process.gave_up and program.needs:
            raise UnmetNeedError
        said = " ".join(visit.value["merged_output"].split()) or f"exit code {exit_code}"
        raise FileError(f"Could not start {program.path.rpartition('/')[2]}: {said}", "START_ERROR")
    return Ending(exit_code, process.is_text)


async def _send(process: Process, header: bytes, program: Program) -> None:
    waiting = header
    # The receiving side reports a lost connection, and knows whether the program had ended.
    with suppress(ConnectionLostError):
        for content in program.files.values():
            for offset in range(0, content.size, _CHUNK):
                waiting += await content.read(offset, min(_CHUNK, content.size - offset))
                if len(waiting) >= _CHUNK:
                    await process.send(waiting)
                    waiting = b""
        await process.send(waiting)
        await process.close_stdin()


async def _remove(shell: Shell, folder: str) -> bool:
    env = {"ORCH_PARENT": shell.options.tmpdir or "", "ORCH_NAME": folder}
    env["ORCH_MAY_MOVE"] = "yes" if posix.may_move(shell) else ""
    script = posix.removal_script() if shell.dialect == "posix" else windows.folder_script("remove")
    with trio.move_on_after(_CLEANUP_LIMIT, shield=True), suppress(TransportError):
        async with shell.start(script, env=env) as process:
            await process.close_stdin()
            while await process.receive():
                pass
            return await process.wait() == 0
    return False


class _Marked(Process):
    """The launching process, with its marks taken out of stdout."""

    def __init__(self, process: Process, token: str) -> None:
        self.started = self.removed = self.gave_up = False
        self.is_text = True
        self._process = process
        self._chatter = 0
        self._scanner = MarkerScanner(token)
        self._decoder = codecs.getincrementaldecoder("utf-8")()

    async def send(self, data: bytes) -> None:
        await self._process.send(data)

    async def close_stdin(self) -> None:
        await self._process.close_stdin()

    async def wait(self) -> int:
        return await self._process.wait()

    async def receive(self) -> Output | None:
        output = await self._process.receive()
        if output and output.stream is Stream.STDERR:
            self._count(output.data)
            return output
        data = b""
        for piece in self._scanner.feed(output.data) if output else [self._scanner.flush()]:
            if not isinstance(piece, Marker):
                data += piece
            elif piece.mark is Mark.READY:
                self.started = True
            elif piece.mark is Mark.EXITED:
                self.gave_up = not self.started
            else:
                self.removed = True
        self._count(data)
        try:
            self._decoder.decode(data, final=output is None)
        except UnicodeDecodeError:
            self.is_text = False
        return Output(Stream.STDOUT, data) if output or data else None

    def _count(self, data: bytes) -> None:
        # The margin also covers the program's own stderr, which can overtake the first mark.
        if not self.started:
            self._chatter += len(data)
            if self._chatter > MOST_CHATTER:
                raise FileError("The target prints without end before the start", "START_ERROR")
