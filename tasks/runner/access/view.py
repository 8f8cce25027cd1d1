"""The host's files as they would be after some changes."""

import contextlib
import os
import stat
from typing import Dict, List, NamedTuple, Optional, Sequence, Set, Tuple

from ..provider import Outcome

_KINDS = {stat.S_IFREG: "file", stat.S_IFDIR: "directory", stat.S_IFLNK: "link"}
_MAX_LINKS = 40
# The last content that each outcome was given, and what it made of it.
Results = Dict[Outcome, Tuple[Optional[bytes], Optional[bytes]]]


class Entry(NamedTuple):
    path: str
    kind: str
    uid: int
    gid: int
    mode: int
    target: str
    on_disk: bool
    edits: Tuple[Outcome, ...]


class Reads:
    """The paths on which an answer rested."""

    def __init__(self) -> None:
        self.paths: Set[str] = set()
        self.listed: Set[str] = set()

    def include(self, outcomes: Sequence[Outcome]) -> bool:
        return any(
            each.path in self.paths or os.path.dirname(each.path) in self.listed
            for each in outcomes
        )


class View:
    def __init__(self, outcomes: Sequence[Outcome], reads: Reads, results: Results) -> None:
        self._reads = reads
        self._results = results
        self._outcomes: Dict[str, List[Tuple[int, Outcome]]] = {}
        for order, outcome in enumerate(outcomes):
            self._outcomes.setdefault(outcome.path, []).append((order, outcome))

    def find(self, path: str) -> Optional[Entry]:
        """What a path leads to, through symlinks."""
        entry, names, links = self._entry("/"), path.split("/"), 0
        while names and entry and links < _MAX_LINKS:
            if entry.kind != "directory":
                return None
            folder = entry
            entry = self._entry(os.path.normpath(os.path.join(folder.path, names.pop(0))))
            if entry and entry.kind == "link":
                names[:0], links = entry.target.split("/"), links + 1
                entry = self._entry("/") if entry.target.startswith("/") else folder
        return None if names else entry

    def text(self, path: str) -> Optional[str]:
        """None unless it is a file that can be read."""
        entry = self.find(path)
        if entry is None or entry.kind != "file":
            return None
        data = None
        if entry.on_disk:
            with contextlib.suppress(OSError):
                flags = os.O_RDONLY | os.O_NONBLOCK | os.O_NOFOLLOW
                with open(os.open(entry.path, flags), "rb") as file:
                    data = file.read()
        for edit in entry.edits:
            if edit.content and (edit not in self._results or self._results[edit][0] != data):
                self._results[edit] = (data, edit.content(data))
            new = self._results[edit][1]
            data = data if new is None else new
        return None if data is None else data.decode("utf-8", "surrogateescape")

    def names(self, path: str) -> List[str]:
        folder = self.find(path)
        if folder is None or folder.kind != "directory":
            return []
        self._reads.listed.add(folder.path)
        names = {name for above, name in map(os.path.split, self._outcomes) if above == folder.path}
        with contextlib.suppress(OSError):
            names.update(os.listdir(folder.path))
        return sorted(name for name in names if self._entry(os.path.join(folder.path, name)))

    def _entry(self, path: str) -> Optional[Entry]:
        self._reads.paths.add(path)
        outcomes, above = list(self._outcomes.get(path, ())), path
        while above != "/":
            above = os.path.dirname(above)
            outcomes += [each for each in self._outcomes.get(above, ()) if each[1].kind]
        entry = _on_disk(path)
        for _, outcome in sorted(outcomes, key=lambda each: each[0]):
            # A folder above that is removed or made anew holds nothing.
            entry = _after(entry, outcome) if outcome.path == path else None
        return entry


def _on_disk(path: str) -> Optional[Entry]:
    try:
        status = os.lstat(path)
        kind = _KINDS.get(stat.S_IFMT(status.st_mode), "other")
        target = os.readlink(path) if kind == "link" else ""
    except OSError:
        return None
    mode = stat.S_IMODE(status.st_mode)
    return Entry(path, kind, status.st_uid, status.st_gid, mode, target, True, ())


def _after(entry: Optional[Entry], outcome: Outcome) -> Optional[Entry]:
    kind = outcome.kind or (entry.kind if entry else "absent")
    if kind == "absent":
        return None
    if entry is None or entry.kind != kind:
        mode = 0o644 if kind == "file" else 0o755
        entry = Entry(outcome.path, kind, os.geteuid(), os.getegid(), mode, "", False, ())
    given = {name: getattr(outcome, name) for name in ("uid", "gid", "mode", "target")}
    entry = entry._replace(**{name: value for name, value in given.items() if value is not None})
    return entry._replace(edits=(*entry.edits, outcome)) if outcome.content else entry
