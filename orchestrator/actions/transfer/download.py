"""Copying a file or a tree from each target into a folder of its own."""

import hashlib
import os
import posixpath
import shutil
from contextlib import aclosing, suppress
from pathlib import Path
from typing import NamedTuple

import trio

from orchestrator.actions.results import TransferResult
from orchestrator.actions.transfer.folder import DownloadFolder, is_plain
from orchestrator.actions.transfer.trees import RemoteFiles, batches, below
from orchestrator.errors import InputError, Position
from orchestrator.fleet.action import Action, Visit
from orchestrator.fleet.events import OutputKind
from transports.errors import FileError

_DIGEST_LENGTH = 64
_SMALL = 1 << 18


class _Entry(NamedTuple):
    remote: str
    local: str
    mode: int
    size: int


class Download(Action):
    name = "download"
    result_type = TransferResult
    can_be_delegated = False

    def __init__(self, source: str, destination: Path) -> None:
        """Each copy lands in `destination`/<target's name, URL-encoded>/<source's name>."""
        if not source or "\0" in source:
            raise InputError("the source is empty or holds a NUL byte")
        if os.path.lexists(destination) and not os.path.isdir(destination):
            raise InputError("the destination is not a folder", Position(str(destination)))
        self.object = self._source = source
        self._destination = Path(os.path.abspath(destination))
        self._owners: dict[tuple[int, int], str] = {}

    async def perform(self, visit: Visit) -> None:
        remote = RemoteFiles(visit.shell, f"download {self._source}", "READ_ERROR")
        root = remote.path(self._source)
        name = posixpath.basename(root.rstrip("/"))
        name = name if is_plain(name) else ""
        folders, files = await self._list(visit, remote, root, name)
        try:
            folder = DownloadFolder(self._destination, visit.target.name)
            # Names that differ only in case share a folder on some file systems.
            owner = self._owners.setdefault(folder.identity, visit.target.name)
            if owner != visit.target.name:
                raise remote.error(f"{folder.path} is already the folder of {owner}")
            for entry in folders:
                await trio.to_thread.run_sync(folder.make_folder, entry.local, entry.mode)
            stale = await _stale_files(remote, folder, files)
            if stale:
                await _Fetch(visit, remote, folder).all_of(stale)
        except OSError as error:
            where = f"{error.filename}: " if error.filename else ""
            raise remote.error(f"in {self._destination}: {where}{error.strerror}") from None
        visit.value.update(
            _output=f"Downloaded '{visit.target.name}:{self._source}' to '{folder.path}'",
            path=str(folder.path / name),
            changed=bool(stale),
            files=len(files),
            files_copied=len(stale),
            bytes_copied=sum(entry.size for entry in stale),
        )

    async def _list(
        self, visit: Visit, remote: RemoteFiles, root: str, root_name: str
    ) -> tuple[list[_Entry], list[_Entry]]:
        (top,) = await remote.stat([root], guarded=True)
        if top.kind == "file" and root_name:
            return [], [_Entry(root, root_name, top.mode & 0o755, top.size)]
        if top.kind != "folder":
            absent = top.kind == "absent"
            raise remote.error("it does not exist" if absent else "it is not a file or a folder")
        names = await remote.walk(root)
        if not all(map(is_plain, names)):
            raise remote.error("the target sent a name that leads out of its folder")
        folders = [_Entry(root, root_name, top.mode & 0o755, 0)] if root_name else []
        files: list[_Entry] = []
        skipped = []
        statuses = await remote.stat([below(root, name) for name in names])
        for name, status in zip(names, statuses, strict=True):
            local = posixpath.join(root_name, name)
            # A target does not get to make anything here writable by others.
            entry = _Entry(below(root, name), local, status.mode & 0o755, status.size)
            if status.is_link or status.kind not in ("file", "folder"):
                skipped.append(name)
            else:
                (files if status.kind == "file" else folders).append(entry)
        if skipped:
            visit.value["skipped"] = skipped
            some = ", ".join(skipped[:5]) + (", ..." if skipped[5:] else "")
            visit.emit(OutputKind.WARNING, f"links and special files are not downloaded: {some}")
        return folders, files


async def _stale_files(
    remote: RemoteFiles, folder: DownloadFolder, files: list[_Entry]
) -> list[_Entry]:
    ours = {}
    for entry in files:
        if digest := await trio.to_thread.run_sync(
            folder.digest, entry.local, entry.size, abandon_on_cancel=True
        ):
            ours[entry] = digest
    theirs = await remote.digests({entry.remote: entry.size for entry in ours})
    same = {entry for entry, digest in zip(ours, theirs, strict=False) if ours[entry] == digest}
    for entry in same:
        folder.set_mode(entry.local, entry.mode)
    return [entry for entry in files if entry not in same]


class _Fetch:
    def __init__(self, visit: Visit, remote: RemoteFiles, folder: DownloadFolder) -> None:
        self._visit = visit
        self._remote = remote
        self._folder = folder
        self._received = self._total = 0

    async def all_of(self, files: list[_Entry]) -> None:
        self._total, path = sum(entry.size for entry in files), self._folder.path
        if self._total > (free := shutil.disk_usage(path).free):
            raise self._remote.error(
                f"it takes {self._total} bytes, and {path} has room for {free}"
            )
        small = [entry for entry in files if 0 < entry.size < _SMALL]
        done = await self._together(small) if self._remote.is_posix and small[1:] else set()
        if rest := [entry for entry in files if entry not in done]:
            await self._one_by_one(rest)

    async def _together(self, files: list[_Entry]) -> set[_Entry]:
        """Many files at one process. Gives those that came before one changed or failed."""
        done: set[_Entry] = set()
        sizes = {entry.remote: entry.size for entry in files}
        with suppress(FileError):
            digests = await self._remote.digests(sizes)
            calls = (("concatenate", *some) for some in batches([*sizes]))
            async with self._remote.start(calls) as exchange:
                for entry, digest in zip(files, digests, strict=False):
                    content = await exchange.read(entry.size)
                    if hashlib.sha256(content).hexdigest() != digest:
                        return done
                    await trio.to_thread.run_sync(self._store, entry, content)
                    self._advance(entry.size)
                    done.add(entry)
                await exchange.finish()
        return done

    def _store(self, entry: _Entry, content: bytes) -> None:
        with self._folder.replacing(entry.local, entry.mode) as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())

    async def _one_by_one(self, files: list[_Entry]) -> None:
        calls = (("send", entry.remote, entry.size) for entry in files)
        async with self._remote.start(calls) as exchange:
            for entry in files:
                digest = hashlib.sha256()
                with self._folder.replacing(entry.local, entry.mode) as file:
                    async with aclosing(exchange.pieces(entry.size)) as pieces:
                        async for piece in pieces:
                            digest.update(piece)
                            file.write(piece)
                            self._advance(len(piece))
                    if await exchange.read(_DIGEST_LENGTH) != digest.hexdigest().encode():
                        raise self._remote.error(f"{entry.remote} changed while it was read")
                    file.flush()
                    await trio.to_thread.run_sync(os.fsync, file.fileno())
            await exchange.finish()

    def _advance(self, size: int) -> None:
        self._received += size
        self._visit.progress(self._received, self._total)
