"""Recursion: copying a directory, giving a tree its permissions, and purging what is unmanaged."""

import fnmatch
import os
from typing import List, Optional, Sequence, Set, Tuple

from ...errors import Failure
from ...files import mounts
from ...host import Host
from ...provider import Change, Resource
from .entry import Entries
from .found import Found
from .sources import FileSource

# Deeper than this, followed links are taken to form a loop.
_DEEPEST = 200


class Tree:
    def __init__(self, resource: Resource, host: Host, entries: Entries) -> None:
        self._resource = resource
        self._entries = entries
        self._limit = resource.get("recurselimit", float("inf"))
        self._follow = resource.get("links") == "follow"
        self._purges = resource.get("purge") and resource.get("replace", True)
        self._managed = set(resource.get("managed", ()))
        self._spared: Optional[Tuple[Set[str], Set[str]]] = None
        self._visited: Set[str] = set()
        self._mount_points: Optional[Set[str]] = None
        self._count = 0
        self._changes: List[Change] = []

    def changes(
        self, found: Found, ensure: Optional[str], source: Optional[FileSource]
    ) -> List[Change]:
        self._visit(found, ensure, source, "", 0)
        return self._changes

    def _visit(
        self,
        found: Found,
        ensure: Optional[str],
        source: Optional[FileSource],
        relative: str,
        depth: int,
    ) -> None:
        if found.path in self._visited:
            return
        if self._follow:
            self._visited.add(found.path)
        self._changes += self._entries.changes(found, ensure, source)
        if self._entries.outcome(found, ensure) != "directory" or depth >= self._limit:
            return
        if depth > _DEEPEST:
            raise Failure(
                f"the tree is more than {_DEEPEST} levels deep: do its links form a loop?"
            )
        copied = source.entries() if source and source.kind == "directory" else {}
        local = found.names() if self._resource["recurse"] is True else []
        for name in sorted({*copied, *local}):
            below = os.path.join(relative, name)
            if not self._takes(below):
                continue
            if name in copied:
                child = found.child(name, self._follow and copied[name].kind != "link")
                self._visit(child, copied[name].kind, copied[name], below, depth + 1)
            elif self._purges:
                self._purge(found.child(name), below, depth + 1)
            else:
                self._visit(found.child(name, self._follow), None, None, below, depth + 1)

    def _takes(self, relative: str) -> bool:
        if is_ignored(os.path.basename(relative), self._resource.get("ignore", ())):
            return False
        if relative in self._managed:
            return False
        self._count += 1
        most = self._resource.get("max_files", 0)
        if 0 < most < self._count:
            raise Failure(f"the directory has more than `max_files` ({most}) entries")
        return True

    def _purge(self, found: Found, relative: str, depth: int) -> bool:
        """Name what goes, contents first. True if nothing is left at the path."""
        spared, their_folders = self._spared_paths()
        suffix = self._entries.remover.suffix
        if found.path in spared or (suffix and found.path.endswith(suffix)):
            return False
        if found.kind == "directory":
            force = bool(self._resource.get("force"))
            emptied = force
            if force or depth < self._limit:
                for name in found.names():
                    below = os.path.join(relative, name)
                    gone = self._takes(below) and self._purge(found.child(name), below, depth + 1)
                    emptied = emptied and gone
            if not emptied:
                return False
        if found.path in their_folders or found.kind == "device":
            return False
        if found.status is not None:
            self._refuse_mounts(found.path, depth)
            self._changes.append(self._entries.removal(found))
        return True

    def _refuse_mounts(self, path: str, depth: int) -> None:
        """The top of the tree may be a mount point: the manifest has named that one."""
        if self._mount_points is None:
            top = os.path.realpath(self._resource["path"])
            self._mount_points = set(mounts.mount_points() or mounts.mounts_in(top))
        for _ in range(depth):
            if path in self._mount_points:
                raise self._entries.remover.refusal(
                    f"refusing to purge {self._resource['path']}: {path} is a mount point. "
                    "Unmount it, or name it in `ignore`."
                )
            path = os.path.dirname(path)

    def _spared_paths(self) -> Tuple[Set[str], Set[str]]:
        if self._spared is None:
            self._spared = spared_paths(self._resource.get("spared", ()))
        return self._spared


def is_ignored(name: str, patterns: Sequence[str]) -> bool:
    # As in a shell, a wildcard does not match a leading dot.
    usable = (pattern for pattern in patterns if name[0] != "." or pattern[:1] == ".")
    return any(fnmatch.fnmatchcase(name, pattern) for pattern in usable)


def spared_paths(claimed: Sequence[str]) -> Tuple[Set[str], Set[str]]:
    """Other resources' paths and the directories above them, under each of their names."""
    paths, folders = set(), set()
    for path in map(os.path.expanduser, claimed):
        paths |= {_with_real_folder(path), os.path.realpath(path)}
    for path in [*paths, *map(os.path.expanduser, claimed)]:
        while os.path.dirname(path) not in folders:
            path = os.path.dirname(path)
            folders.add(path)
    return paths, folders | set(map(_with_real_folder, folders))


def _with_real_folder(path: str) -> str:
    folder, name = os.path.split(path)
    return os.path.join(os.path.realpath(folder), name)
