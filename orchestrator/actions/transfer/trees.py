"""Looking at, reading and writing many files in one process, for a shell of either dialect.

Each dialect has a library of functions with the same names. A script is that library and a list
of calls, so the number of round trips does not depend on the number of files. Content travels
bare on stdin or stdout, as both sides know each size beforehand. An archive would need `tar` on
the target, and would let the target choose names while the controller writes.
"""

import os
import re
import shlex
from collections.abc import AsyncGenerator, AsyncIterator, Iterable, Iterator, Sequence
from contextlib import asynccontextmanager
from typing import NamedTuple

from orchestrator.shipped import TASKS
from transports.base import MOST_CHATTER, Process, Shell, Stream
from transports.errors import FileError

Call = Sequence[str | int]
"""A function of the library, and its arguments."""

_BATCH = 100
_LONGEST_ANSWER = 64 << 20
_COMPLAINT_KEPT = 4096
_END = b"done"


class Status(NamedTuple):
    kind: str
    """`file`, `folder`, `other` or `absent`, after following links."""

    is_link: bool
    mode: int = 0
    size: int = 0


class Exchange:
    """A script at work."""

    def __init__(self, process: Process, purpose: str, issue_code: str) -> None:
        self.send = process.send
        self._process = process
        self._purpose = purpose
        self._issue_code = issue_code
        self._unread = b""
        self._complaint = b""
        self._chatter = 0

    def error(self, problem: str) -> FileError:
        return FileError(f"Could not {self._purpose}: {problem}", self._issue_code)

    async def pieces(self, size: int) -> AsyncGenerator[bytes, None]:
        """The next `size` bytes of its output."""
        while size:
            if not self._unread and not await self._read():
                await self._check_exit(b"")
                raise self.error("the content ended early")
            piece, self._unread = self._unread[:size], self._unread[size:]
            size -= len(piece)
            yield piece

    async def read(self, size: int) -> bytes:
        return b"".join([piece async for piece in self.pieces(size)])

    async def finish(self) -> bytes:
        """The rest of its output, once it has succeeded."""
        await self._process.close_stdin()
        said = bytearray(self._unread)
        while await self._read():
            said += self._unread
            if len(said) > _LONGEST_ANSWER:
                raise self.error("the target's answer is too long")
        await self._check_exit(bytes(said))
        if not said.endswith(_END):
            raise self.error("the target did not confirm it")
        return bytes(said.removesuffix(_END))

    async def _read(self) -> bool:
        while output := await self._process.receive():
            if output.stream is Stream.STDOUT:
                self._unread = output.data
                return True
            self._complaint = (self._complaint + output.data)[-_COMPLAINT_KEPT:]
            self._chatter += len(output.data)
            if self._chatter > MOST_CHATTER:
                raise self.error("the target prints without end")
        return False

    async def _check_exit(self, said: bytes) -> None:
        if code := await self._process.wait():
            # On a terminal, stderr arrives as stdout.
            text = (self._complaint or said[-_COMPLAINT_KEPT:]).decode(errors="replace")
            raise self.error(" ".join(text.split()) or f"exit code {code}")


class RemoteFiles:
    def __init__(
        self, shell: Shell, purpose: str, issue_code: str, stage_prefix: str = ".orch-"
    ) -> None:
        """`purpose` completes "Could not ..." in errors.

        The name of what is staged begins with `stage_prefix` and ends with its process's id.
        """
        self._stage_prefix = stage_prefix
        self.is_posix = shell.dialect == "posix"
        self._shell = shell
        self._purpose = purpose
        self._issue_code = issue_code

    def error(self, problem: str) -> FileError:
        return FileError(f"Could not {self._purpose}: {problem}", self._issue_code)

    def path(self, given: str) -> str:
        """With forward slashes, and in a form that no program takes for an option."""
        if not self.is_posix:
            return given.replace("\\", "/")
        return given if given.startswith(("/", "./")) else f"./{given}"

    @asynccontextmanager
    async def start(self, calls: Iterable[Call]) -> AsyncIterator[Exchange]:
        quote = shlex.quote if self.is_posix else _quote_for_powershell
        library = TASKS / "transfer" / ("trees.sh" if self.is_posix else "trees.ps1")
        lines = [
            " ".join([f"orch_{name}", *(quote(str(word)) for word in words)])
            for name, *words in (*calls, ["end"])
        ]
        async with self._shell.start("\n".join([library.read_text("ascii"), *lines])) as process:
            yield Exchange(process, self._purpose, self._issue_code)

    async def stat(
        self, paths: Sequence[str], *, guarded: bool = False, sweep: Sequence[str] = ()
    ) -> list[Status]:
        """If `guarded`, root is refused a path on which a user's symlink leads it astray.

        The folders in `sweep` are swept on the way, which saves a round trip.
        """
        guard: list[Call] = [("guard", *paths)] if guarded and self.is_posix else []
        stats = [("stat", *batch) for batch in batches(paths)]
        said = await self._ask([*guard, *stats, *self._sweeps(sweep)])
        kinds = re.findall(rb"^is (file|folder|other|absent)( link)?$", said, re.M)
        details = re.findall(rb"^has ([0-7]{1,6}) ([0-9]{1,18})$", said, re.M)
        present = [kind in (b"file", b"folder") for kind, _ in kinds]
        if len(kinds) != len(paths) or len(details) != sum(present):
            raise self.error("the target's description of its files makes no sense")
        numbers = ((int(mode, 8) & 0o1777, int(size)) for mode, size in details)
        return [
            Status(kind.decode(), bool(link), *(next(numbers) if has_details else ()))
            for (kind, link), has_details in zip(kinds, present, strict=True)
        ]

    async def digests(self, sizes: dict[str, int]) -> list[str]:
        """The SHA-256 of each of these files."""
        said = await self._ask(
            [("digests", sum(map(sizes.__getitem__, some)), *some) for some in batches([*sizes])]
        )
        found = re.findall(rb"^\\?([0-9a-f]{64}) ", said, re.M)
        if len(found) != len(sizes):
            raise self.error("the target's checksums make no sense")
        return [digest.decode() for digest in found]

    async def walk(self, folder: str) -> list[str]:
        """What the target says is under a folder, parents first. The names are not checked."""
        return os.fsdecode(await self._ask([("walk", folder)])).split("\0")[:-1]

    async def sweep(self, folders: Sequence[str]) -> list[str]:
        """Remove what processes that are gone had staged in these folders. Gives what stays."""
        return os.fsdecode(await self._ask(self._sweeps(folders))).split("\0")[:-1]

    def _sweeps(self, folders: Sequence[str]) -> list[Call]:
        return [("sweep", self._stage_prefix, *batch) for batch in batches(folders)]

    async def _ask(self, calls: Sequence[Call]) -> bytes:
        if not calls:
            return b""
        async with self.start(calls) as exchange:
            return await exchange.finish()


def batches(paths: Sequence[str]) -> Iterator[Sequence[str]]:
    """Few enough at a time for one command line."""
    return (paths[at : at + _BATCH] for at in range(0, len(paths), _BATCH))


def below(folder: str, name: str) -> str:
    return f"{folder.rstrip('/')}/{name}" if name else folder


def _quote_for_powershell(text: str) -> str:
    # PowerShell takes typographic quotes for plain ones.
    return "'" + re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", text) + "'"
