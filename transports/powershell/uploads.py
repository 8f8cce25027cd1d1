"""Putting one file, such as an installer, in a private folder on Windows.

The three scripts take their arguments from the environment. The one for an upload answers `same`
or `send`, and then expects the content on stdin. So an upload is one process, and content that is
already there is never sent.
"""

import secrets
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from functools import cache
from importlib import resources

import trio

from transports.base import MOST_CHATTER, Process, Shell, Stream
from transports.content import Content
from transports.errors import ConnectionLostError, FileError, TransportError

_CHUNK = 512 * 1024
_REPLY_KEPT = 8192
_CLEANUP_LIMIT = 30


async def upload(shell: Shell, content: Content, destination: str) -> None:
    """Make `destination` a file with this content, whole or not at all."""
    env = {
        "ORCH_PATH": destination,
        "ORCH_STAGE": f".orch-{secrets.token_hex(8)}",
        "ORCH_SIZE": str(content.size),
        "ORCH_SHA256": content.sha256,
    }
    reply = _Reply()
    async with shell.start(_script("upload"), env=env) as process:
        while b"\n" not in reply.stdout and await reply.read(process):
            pass
        wanted = reply.stdout.split()[:1] == [b"send"]
        if wanted:
            await _send(process, content)
        if problem := await reply.finish(process):
            raise FileError(f"Could not upload to {destination}: {problem}", "WRITE_ERROR")
    if reply.stdout.split()[-1:] != [b"done" if wanted else b"same"]:
        raise FileError(f"The upload to {destination} was not confirmed", "WRITE_ERROR")


@asynccontextmanager
async def temporary_folder(shell: Shell) -> AsyncIterator[str]:
    """The full path of a new private folder under `tmpdir`, removed unless `cleanup` is off."""
    name = f"orch-{secrets.token_hex(16)}"
    env = {"ORCH_PARENT": shell.options.tmpdir or "", "ORCH_NAME": name}

    async def remove() -> str | None:
        if not shell.options.cleanup:
            return None
        # The same arguments as before, so the target's reply never chooses what is removed.
        with trio.move_on_after(_CLEANUP_LIMIT, shield=True):
            return (await _run(shell, "remove_folder", env))[1]
        return f"no answer within {_CLEANUP_LIMIT} s"

    try:
        said, problem = await _run(shell, "make_folder", env)
    except trio.Cancelled:
        with suppress(TransportError):
            await remove()
        raise
    folder = said.rstrip("\r\n")
    if problem or not folder.endswith(name):
        problem = problem or "the target did not name it"
        raise FileError(f"Could not make a temporary folder: {problem}", "TMPDIR_ERROR")
    try:
        yield folder
    except BaseException:
        with suppress(TransportError):
            await remove()
        raise
    # Work that ends in a reboot has still succeeded.
    with suppress(ConnectionLostError):
        if problem := await remove():
            raise FileError(f"Could not remove {folder}: {problem}", "CLEANUP_ERROR")


class _Reply:
    def __init__(self) -> None:
        self.stdout = b""
        self._stderr = b""
        self._size = 0

    async def read(self, process: Process) -> bool:
        output = await process.receive()
        self._size += len(output.data) if output else 0
        if self._size > MOST_CHATTER:
            raise FileError("The target prints without end", "WRITE_ERROR")
        if output and output.stream is Stream.STDOUT:
            self.stdout = (self.stdout + output.data)[-_REPLY_KEPT:]
        elif output:
            self._stderr = (self._stderr + output.data)[-_REPLY_KEPT:]
        return output is not None

    async def finish(self, process: Process) -> str | None:
        """Wait for the script's end, and return what went wrong."""
        await process.close_stdin()
        while await self.read(process):
            pass
        if not (code := await process.wait()):
            return None
        said = self._stderr or self.stdout.removeprefix(b"send")
        return " ".join(said.decode(errors="replace").split()) or f"exit code {code}"


async def _run(shell: Shell, name: str, env: Mapping[str, str]) -> tuple[str, str | None]:
    reply = _Reply()
    async with shell.start(_script(name), env=env) as process:
        problem = await reply.finish(process)
    return reply.stdout.decode(errors="surrogateescape"), problem


async def _send(process: Process, content: Content) -> None:
    # No more than was hashed, should the file have grown since.
    for offset in range(0, content.size, _CHUNK):
        length = min(_CHUNK, content.size - offset)
        await process.send(await content.read(offset, length))


@cache
def _script(name: str) -> str:
    return resources.files(__package__).joinpath(f"{name}.ps1").read_text("ascii")
