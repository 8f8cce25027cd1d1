"""Making a file or a tree on a target the same as one on the controller."""

import os
import posixpath
import re
import secrets
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path

from orchestrator.actions.transfer.source import read_source
from orchestrator.errors import InputError
from orchestrator.fleet.action import Action, Visit
from orchestrator.fleet.events import EventKind
from transports.errors import FileError, TransportError
from transports.trees import Call, Exchange, RemoteFiles, Status, batches, below

_CHUNK = 1 << 20
_NOT_ON_WINDOWS = re.compile(
    r'[\\:*?"<>|\x00-\x1f]|[. ](/|$)|(^|/)(con|prn|aux|nul|com[1-9]|lpt[1-9])(\.|/|$)', re.I
)


class Upload(Action):
    name = "upload"

    def __init__(self, source: Path, destination: str, *, contents_only: bool = False) -> None:
        """This reads all of `source`. With `contents_only`, a folder never gets a subfolder."""
        if not destination or "\0" in destination:
            raise InputError("the destination is empty or holds a NUL byte")
        self.object = str(source)
        self._source = read_source(source)
        self._name = "" if contents_only else os.path.basename(os.path.abspath(source))
        self._destination = destination

    async def perform(self, visit: Visit) -> None:
        source = self._source
        remote = RemoteFiles(visit.shell, f"upload to {self._destination}", "WRITE_ERROR")
        root, found = await self._survey(remote)
        self._check(remote, root, found)
        stale = await self._stale_files(remote, root, found)
        groups = self._group(found, stale, can_share=remote.is_posix)
        writes = list(self._changes(root, found, groups, has_modes=remote.is_posix))
        links = [("link", below(root, name), to) for name, to in source.links.items()]
        modes = list(self._modes(root, found, stale)) if remote.is_posix else []
        changed = bool(writes or modes)
        if changed or links:
            visit.may_change()
            folder = root if found[""].kind == "folder" else _parent(root)
            stage = f".orch-{secrets.token_hex(8)}"
            calls = [("begin", folder, stage), *writes, *links, *modes]
            try:
                async with remote.start(calls) as exchange:
                    await self._send(visit, exchange, [name for group in groups for name in group])
                    changed |= b"linked" in await exchange.finish()
            except FileError:
                if remote.is_posix:
                    folders = {_parent(below(root, name)) for name in (*stale, *source.links)}
                    stages = [below(each, stage) for each in sorted(folders)]
                    await _clean_up(visit, remote, [*stages, below(folder, f"{stage}.all")])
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

    async def _survey(self, remote: RemoteFiles) -> tuple[str, dict[str, Status]]:
        """Where the copy belongs, and what is there now."""
        given = remote.path(self._destination)
        inside = below(given, self._name)
        parent, there, within = await remote.stat([_parent(given), given, inside], guarded=True)
        if there.kind != "folder":
            if parent.kind != "folder" or (given.endswith("/") and self._name):
                raise remote.error("its folder does not exist")
            return given.rstrip("/"), await self._look(remote, given, there)
        # Always going inside, as `mv` does, would nest a tree on its second upload.
        if self._source.folders and self._name and not given.endswith("/"):
            if posixpath.basename(given) == self._name:
                return given, await self._look(remote, given, there)
            if within.kind == "absent" or self._name in self._source.modes:
                found = await self._look(remote, given, there)
                if await self._is_earlier_copy(remote, given, found):
                    return given, found
        return inside, await self._look(remote, inside, within)

    async def _look(self, remote: RemoteFiles, root: str, status: Status) -> dict[str, Status]:
        names = self._source.names[1:]
        if status.kind == "folder":
            statuses = await remote.stat([below(root, name) for name in names])
        else:
            statuses = [Status("absent", is_link=False)] * len(names)
        return {"": status, **dict(zip(names, statuses, strict=True))}

    async def _is_earlier_copy(
        self, remote: RemoteFiles, folder: str, found: dict[str, Status]
    ) -> bool:
        """Names in common are not enough: a tree that holds `hosts` is no copy of /etc."""
        files = self._source.files
        if not any(found[name].kind == "file" for name in files):
            return False
        shared = sum(
            "/" not in name and status.kind != "absent" for name, status in found.items() if name
        )
        if 2 * shared >= await remote.count(folder):
            return True
        return 2 * len(await self._stale_files(remote, folder, found)) <= len(files)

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
                writable = [f"{self._source.modes[name] | 0o700:o}"] if has_modes else []
                yield "folder", below(root, name), *writable
        for names in groups:
            first = names[0]
            mode = f"{self._source.modes[first]:o}"
            digests = "".join(files[name].sha256 for name in names)
            if len(names) == 1:
                yield "receive", below(root, first), files[first].size, digests, mode
            else:
                pairs = ((posixpath.basename(name), str(files[name].size)) for name in names)
                folder = below(root, posixpath.dirname(first))
                yield "receive_new", folder, mode, digests, *chain.from_iterable(pairs)

    def _modes(self, root: str, found: dict[str, Status], stale: list[str]) -> Iterator[Call]:
        """For files whose content is right, and for new folders. Other folders keep theirs."""
        modes = self._source.modes
        wrong = [
            *(
                name
                for name in self._source.files.keys() - stale
                if found[name].mode != modes[name]
            ),
            *(name for name in self._source.folders if found[name].kind == "absent"),
        ]
        paths = defaultdict(list)
        for name in wrong:
            paths[modes[name]].append(below(root, name))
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


async def _clean_up(visit: Visit, remote: RemoteFiles, stages: list[str]) -> None:
    """For a script that was killed, and so could not."""
    with suppress(TransportError):
        for path in await remote.discard(stages):
            visit.emit(EventKind.WARNING, f"Could not remove the temporary file {path}")


def _parent(path: str) -> str:
    folder, slash, _ = path.rstrip("/").rpartition("/")
    return folder + slash or "."
