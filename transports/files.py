"""Uploads and temporary folders, for a shell of either dialect.

Each dialect has three scripts, which take their arguments from the environment. The one for an
upload answers `same` or `send`, and then expects the content on stdin. So an upload is one
process, and content that is already there is never sent.
"""

import hashlib
import secrets
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from importlib import resources
from pathlib import Path
from typing import Self

import trio

from transports.base import MOST_CHATTER, Process, Shell, Stream
from transports.errors import ConnectionLostError, FileError, TransportError

Progress = Callable[[int, int], None]
"""Is told the bytes sent so far, and the total."""

_CHUNK = 512 * 1024
_REPLY_KEPT = 8192
_CLEANUP_LIMIT = 30
_SUFFIXES = {"posix": "sh", "powershell": "ps1"}


@dataclass(frozen=True)
class Content:
    """What to upload. It is hashed once, however many targets it goes to."""

    source: Path | bytes = field(repr=False)
    size: int
    sha256: str

    @classmethod
    def of_bytes(cls, data: bytes) -> Self:
        return cls(data, len(data), hashlib.sha256(data).hexdigest())

    @classmethod
    def of_file(cls, path: Path) -> Self:
        """This reads the whole file, and blocks meanwhile."""
        try:
            if path.exists() and not path.is_file():
                raise FileError(f"Could not read {path}: it is not a file", "READ_ERROR")
            with path.open("rb") as file:
                digest = hashlib.file_digest(file, "sha256").hexdigest()
                return cls(path, file.tell(), digest)
        except OSError as error:
            raise _unreadable(path, error) from None

    async def read(self, offset: int, length: int) -> bytes:
        if isinstance(self.source, bytes):
            return self.source[offset : offset + length]
        return await trio.to_thread.run_sync(_read_part, self.source, offset, length)


async def upload(
    shell: Shell,
    content: Content,
    destination: str,
    *,
    mode: int | None = None,
    run_as: str | None = None,
    progress: Progress | None = None,
) -> bool:
    """Make `destination` a file with this content, and say whether it had to be sent.

    The file is replaced whole or not at all, and keeps its permissions unless `mode` is given.
    Windows has no modes.
    """
    env = {
        "ORCH_PATH": destination,
        "ORCH_STAGE": f".orch-{secrets.token_hex(8)}",
        "ORCH_SIZE": str(content.size),
        "ORCH_SHA256": content.sha256,
        "ORCH_MODE": "" if mode is None else f"{mode:04o}",
    }
    reply = _Reply()
    async with shell.start(_script(shell.dialect, "upload"), env=env, run_as=run_as) as process:
        while b"\n" not in reply.stdout and await reply.read(process):
            pass
        wanted = reply.stdout.split()[:1] == [b"send"]
        if wanted:
            await _send(process, content, progress)
        if problem := await reply.finish(process):
            raise FileError(f"Could not upload to {destination}: {problem}", "WRITE_ERROR")
    if reply.stdout.split()[-1:] != [b"done" if wanted else b"same"]:
        raise FileError(f"The upload to {destination} was not confirmed", "WRITE_ERROR")
    return wanted


@asynccontextmanager
async def temporary_folder(shell: Shell, *, run_as: str | None = None) -> AsyncIterator[str]:
    """The full path of a new private folder under `tmpdir`, removed unless `cleanup` is off."""
    name = f"orch-{secrets.token_hex(16)}"
    env = {"ORCH_PARENT": shell.options.tmpdir or "", "ORCH_NAME": name}

    async def remove() -> str | None:
        if not shell.options.cleanup:
            return None
        # The same arguments as before, so the target's reply never chooses what is removed.
        with trio.move_on_after(_CLEANUP_LIMIT, shield=True):
            return (await _run(shell, "remove_folder", env, run_as))[1]
        return f"no answer within {_CLEANUP_LIMIT} s"

    try:
        said, problem = await _run(shell, "make_folder", env, run_as)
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
        # On a terminal, stderr arrives as stdout.
        said = self._stderr or self.stdout.removeprefix(b"send")
        return " ".join(said.decode(errors="replace").split()) or f"exit code {code}"


async def _run(
    shell: Shell, name: str, env: Mapping[str, str], run_as: str | None
) -> tuple[str, str | None]:
    reply = _Reply()
    async with shell.start(_script(shell.dialect, name), env=env, run_as=run_as) as process:
        problem = await reply.finish(process)
    return reply.stdout.decode(errors="surrogateescape"), problem


async def _send(process: Process, content: Content, progress: Progress | None) -> None:
    # No more than was hashed, should the file have grown since.
    for offset in range(0, content.size, _CHUNK):
        length = min(_CHUNK, content.size - offset)
        await process.send(await content.read(offset, length))
        if progress:
            progress(offset + length, content.size)


def _read_part(path: Path, offset: int, length: int) -> bytes:
    # Opened each time, so that hundreds of uploads do not hold hundreds of descriptors.
    try:
        with path.open("rb") as file:
            file.seek(offset)
            return file.read(length)
    except OSError as error:
        raise _unreadable(path, error) from None


def _unreadable(path: Path, error: OSError) -> FileError:
    return FileError(f"Could not read {path}: {error.strerror}", "READ_ERROR")


@cache
def _script(dialect: str, name: str) -> str:
    folder = resources.files(f"transports.{dialect}")
    return folder.joinpath(f"{name}.{_SUFFIXES[dialect]}").read_text("ascii")
