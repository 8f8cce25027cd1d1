"""Making a file or a tree on a target the same as one on the controller."""

import hashlib
import os
import posixpath
import re
import secrets
import shlex
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path

from orchestrator.actions.results import TransferResult
from orchestrator.actions.transfer.modes import mode_over
from orchestrator.actions.transfer.source import read_source
from orchestrator.actions.transfer.trees import Call, Exchange, RemoteFiles, Status, batches, below
from orchestrator.errors import InputError
from orchestrator.fleet.action import Action, Visit
from orchestrator.fleet.events import OutputKind
from transports.errors import FileError, TransportError

_CHUNK = 1 << 20
# The sticky bit marks a read-only folder that is still being filled, so that a rerun knows it.
_FILLING = 0o1700
_NOT_ON_WINDOWS = re.compile(
    r'[\\:*?"<>|\x00-\x1f]|[. ](/|$)|(^|/)(con|prn|aux|nul|com[1-9]|lpt[1-9])(\.|/|$)', re.I
)


class Upload(Action):
    name = "upload"
    result_type = TransferResult

    def __init__(
        self,
        source: Path,
        destination: str,
        *,
        contents_only: bool = False,
        into_any_folder: bool = False,
        keep_modes: bool = False,
    ) -> None:
        """This reads all of `source`.

        With `contents_only`, a folder never gets a subfolder. With `into_any_folder`, a tree goes
        inside a folder of another name, as in Bolt. With `keep_modes`, the source's permissions
        have no say in those of a file that is replaced.
        """
        if not destination or "\0" in destination:
            raise InputError("the destination is empty or holds a NUL byte")
        self.object = str(source)
        self._source = read_source(source)
        self._name = "" if contents_only else os.path.basename(os.path.abspath(source))
        self._destination = destination
        self._into_any_folder = into_any_folder
        self._keep_modes = keep_modes

    async def perform(self, visit: Visit) -> None:
        source = self._source
        # Targets may share a file system, and each can tell only if its own processes are gone.
        digest = hashlib.sha256(os.fsencode(visit.target.name)).hexdigest()
        prefix = f".orch-{digest[:8]}"
        remote = RemoteFiles(visit.shell, f"upload to {self._destination}", "WRITE_ERROR", prefix)
        root, found = await self._survey(remote)
        self._check(remote, root, found)
        stale = await self._stale_files(remote, root, found)
        groups = self._group(found, stale, can_share=remote.is_posix)
        # Half a tree under a new name would give the same command two readings.
        whole = found[""].kind == "absent" and self._is_open(remote) and root == self._given(remote)
        top = "." if whole else root
        writes = list(self._changes(top, found, groups, has_modes=remote.is_posix))
        links = [("link", below(top, name), to) for name, to in source.links.items()]
        modes = list(self._modes(top, found, stale)) if remote.is_posix else []
        changed = bool(writes or modes)
        if changed or links:
            visit.may_change()
            folder = root if found[""].kind == "folder" else _parent(root)
            calls = [*writes, *links, *modes]
            if whole:
                # The stage takes the place of the first call, which makes the top folder.
                calls = [("stage_tree", folder, *calls[0][2:]), *calls[1:], ("publish_tree", root)]
            begin = ("begin", folder, prefix + secrets.token_hex(2))
            try:
                async with remote.start([begin, *calls]) as exchange:
                    await self._send(visit, exchange, [name for group in groups for name in group])
                    changed |= b"linked" in await exchange.finish()
            except FileError:
                folders = [folder, *(below(root, name) for name in source.folders)]
                await _clean_up(visit, remote, [*dict.fromkeys(folders)])
                raise
        if not changed:
            visit.changed_nothing()
        visit.value.update(
            _output=f"Uploaded '{self.object}' to '{visit.target.name}:{self._destination}'",
            path=root.removeprefix("./"),
            changed=changed,
            files=len(source.files),
            files_copied=len(stale),
            bytes_copied=sum(source.files[name].size for name in stale),
        )

    def _given(self, remote: RemoteFiles) -> str:
        return remote.path(self._destination)

    def _is_open(self, remote: RemoteFiles) -> bool:
        """Whether the names leave open if the destination is the copy or the folder for it."""
        if not (self._source.folders and self._name):
            return False
        last, name = posixpath.basename(self._given(remote)), self._name
        if not remote.is_posix:
            last, name = last.lower(), name.lower()
        return last not in ("", ".", "..", name)

    async def _survey(self, remote: RemoteFiles) -> tuple[str, dict[str, Status]]:
        """Where the copy belongs, and what is there now."""
        given = self._given(remote)
        inside, above = below(given, self._name), _parent(given)
        parent, there, within = await remote.stat(
            [above, given, inside], guarded=True, sweep=[above, given]
        )
        names_a_folder = posixpath.basename(given) in ("", ".", "..")
        if there.kind != "folder":
            if parent.kind != "folder" or (names_a_folder and self._name):
                raise remote.error("its folder does not exist")
            return given.rstrip("/"), await self._look(remote, given, there)
        if self._is_open(remote):
            found = await self._look(remote, given, there)
            if await self._is_all_there(remote, given, found):
                return given, found
            if not self._into_any_folder:
                raise remote.error(self._both_spellings(remote))
        elif self._source.folders and not names_a_folder:
            return given, await self._look(remote, given, there)
        return inside, await self._look(remote, inside, within)

    def _both_spellings(self, remote: RemoteFiles) -> str:
        source, folder = str(self.object), self._destination
        slash = "\\" if "\\" in folder and not remote.is_posix else "/"
        return (
            "it is a folder, so the command has two readings.\n"
            f"To make {folder}{slash}{self._name}:  {_command(source, folder + slash)}\n"
            f"To put the files straight into {folder}:  {_command(source + '/.', folder)}"
        )

    async def _look(self, remote: RemoteFiles, root: str, status: Status) -> dict[str, Status]:
        names = self._source.names[1:]
        if status.kind == "folder":
            folders = [below(root, name) for name in self._source.folders]
            statuses = await remote.stat([below(root, name) for name in names], sweep=folders)
        else:
            statuses = [Status("absent", is_link=False)] * len(names)
        return {"": status, **dict(zip(names, statuses, strict=True))}

    async def _is_all_there(self, remote: RemoteFiles, root: str, found: dict[str, Status]) -> bool:
        """Whether it holds the source and nothing else, as when this command has just made it."""
        if any(status[:2] == ("absent", False) for status in found.values()):
            return False
        if await self._stale_files(remote, root, found):
            return False
        return {"", *await remote.walk(root)} == set(found)

    def _check(self, remote: RemoteFiles, root: str, found: dict[str, Status]) -> None:
        """Refuse before anything is written."""
        source = self._source
        for name in source.folders:
            kind, is_link, *_ = found[name]
            if kind not in ("folder", "absent") or (is_link and (name or kind == "absent")):
                what = "a link" if is_link else "not a folder"
                raise remote.error(f"{below(root, name)} is {what}")
        for name in (*source.files, *source.links):
            kind, is_link, *_ = found[name]
            if kind in ("folder", "other") and not (is_link and name in source.links):
                raise remote.error(f"{below(root, name)} is not a regular file")
        if remote.is_posix:
            return
        seen = set()
        for name in source.names:
            if name in source.links:
                raise remote.error(f"{name} is a link, which cannot be sent to Windows")
            if _NOT_ON_WINDOWS.search(name or self._name * root.endswith(self._name)):
                raise remote.error(f"Windows does not allow the name {name or self._name}")
            if name.lower() in seen:
                raise remote.error(f"{name} differs from another name only in case")
            seen.add(name.lower())

    async def _stale_files(
        self, remote: RemoteFiles, root: str, found: dict[str, Status]
    ) -> list[str]:
        files = self._source.files
        alike = [
            name
            for name, content in files.items()
            if found[name][:2] == ("file", False) and found[name].size == content.size
        ]
        digests = await remote.digests({below(root, name): files[name].size for name in alike})
        theirs = dict(zip(alike, digests, strict=True))
        return [name for name, content in files.items() if theirs.get(name) != content.sha256]

    def _group(
        self, found: dict[str, Status], stale: list[str], *, can_share: bool
    ) -> list[Sequence[str]]:
        """Small new files with one folder and mode go together, since processes are their cost."""
        alone: list[Sequence[str]] = []
        together = defaultdict(list)
        for name in stale:
            is_new = found[name][:2] == ("absent", False)
            if can_share and is_new and self._source.files[name].size < _CHUNK:
                together[posixpath.dirname(name), self._source.modes[name]].append(name)
            else:
                alone.append([name])
        return [*(some for names in together.values() for some in batches(names)), *alone]

    def _changes(
        self,
        root: str,
        found: dict[str, Status],
        groups: Sequence[Sequence[str]],
        *,
        has_modes: bool,
    ) -> Iterator[Call]:
        files = self._source.files
        for name in self._source.folders:
            if found[name].kind == "absent":
                # At once, since after an interruption it is no longer new and keeps its mode.
                writable = [f"{self._first_mode(name):o}"] if has_modes else []
                yield "folder", below(root, name), *writable
        for names in groups:
            first = names[0]
            mode = f"{self._mode(first, found[first]):o}"
            digests = "".join(files[name].sha256 for name in names)
            if len(names) == 1:
                yield "receive", below(root, first), files[first].size, digests, mode
            else:
                pairs = ((posixpath.basename(name), str(files[name].size)) for name in names)
                folder = below(root, posixpath.dirname(first))
                yield "receive_new", folder, mode, digests, *chain.from_iterable(pairs)

    def _first_mode(self, folder: str) -> int:
        mode = self._source.modes[folder]
        return mode if mode & 0o700 == 0o700 else mode | _FILLING

    def _mode(self, name: str, old: Status) -> int:
        mode = self._source.modes[name]
        if old.kind != "file":
            return mode
        return old.mode & 0o777 if self._keep_modes else mode_over(old.mode, mode)

    def _modes(self, root: str, found: dict[str, Status], stale: list[str]) -> Iterator[Call]:
        """For files whose content is right, and for new folders. Other folders keep theirs."""
        paths = defaultdict(list)
        for name in self._source.files.keys() - stale:
            if (mode := self._mode(name, found[name])) != found[name].mode & 0o777:
                paths[mode].append(below(root, name))
        for name in self._source.folders:
            mode, first = self._source.modes[name], self._first_mode(name)
            if found[name].kind == "absent" or found[name].mode == first != mode:
                paths[mode].append(below(root, name))
        for mode, alike in paths.items():
            yield from (("mode", f"{mode:o}", *some) for some in batches(alike))

    async def _send(self, visit: Visit, exchange: Exchange, stale: list[str]) -> None:
        contents = [self._source.files[name] for name in stale]
        total, sent = sum(content.size for content in contents), 0
        # Small files share a message, since each is a round trip over WinRM.
        waiting = b""
        for content in contents:
            for offset in range(0, content.size, _CHUNK):
                waiting += await content.read(offset, min(_CHUNK, content.size - offset))
                if len(waiting) >= _CHUNK // 2:
                    await exchange.send(waiting)
                    sent, waiting = sent + len(waiting), b""
                    visit.progress(sent, total)
        if waiting:
            await exchange.send(waiting)


async def _clean_up(visit: Visit, remote: RemoteFiles, folders: list[str]) -> None:
    """For a script that was killed, and so could not."""
    with suppress(TransportError):
        for path in await remote.sweep(folders):
            visit.emit(OutputKind.WARNING, f"Could not remove the temporary file {path}")


def _command(source: str, destination: str) -> str:
    return shlex.join(["orch", "file", "upload", source, destination])


def _parent(path: str) -> str:
    folder, slash, _ = path.rstrip("/").rpartition("/")
    return folder + slash or "."
