"""Unpacking a tar archive into a new folder, with nothing written outside it.

tarfile only reads here. Owners, special files and all modes but "executable" are left behind.
"""

import lzma
import os
import tarfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import IO

from orchestrator.project.modules.declarations import ModuleError
from orchestrator.project.modules.record import RECORD

_MOST_BYTES = 2 << 30
_MOST_MEMBERS = 200_000
_Members = dict[tuple[str, ...], tarfile.TarInfo]


def unpack(
    file: IO[bytes],
    folder: Path,
    *,
    without_spec: bool,
    from_metadata: bool = False,
    on_outward_link: Callable[[str], object] | None = None,
) -> None:
    """With `from_metadata`, the module is the archive's topmost folder that has a metadata.json.

    With `on_outward_link`, links that lead out of the module are reported and left out.
    """
    try:
        with tarfile.open(fileobj=file) as archive:
            members = _members(archive)
            root = _root(members) if from_metadata else ()
            unwanted = (RECORD, "spec") if without_spec else (RECORD,)
            wanted = {
                names[len(root) :]: member
                for names, member in members.items()
                if names[: len(root)] == root
                and names != root
                and names[len(root)] not in unwanted
                # A repository's settings could make a later `git status` run a program.
                and ".git" not in map(str.lower, names)
            }
            links = _write(archive, wanted, folder)
    except (tarfile.TarError, EOFError, KeyError, zlib.error, lzma.LZMAError, RecursionError):
        raise ModuleError("the archive is damaged, or is no tar archive") from None
    if on_outward_link:
        top = os.path.realpath(folder)
        # All are judged before any is removed, since one may lead out by way of another.
        for link in [at for at in links if not Path(os.path.realpath(at)).is_relative_to(top)]:
            os.unlink(link)
            on_outward_link(os.path.relpath(link, folder))


def _members(archive: tarfile.TarFile) -> _Members:
    members, size = {}, 0
    for count, member in enumerate(archive):
        names = tuple(name for name in member.name.split("/") if name not in ("", "."))
        if member.name.startswith("/") or ".." in names or "\0" in member.name + member.linkname:
            raise ModuleError(f"the archive has a path that leads out of it: {member.name!r}")
        if not (member.isreg() or member.isdir() or member.issym() or member.islnk()):
            raise ModuleError(f"the archive has a special file: {member.name!r}")
        size += member.size
        _check_size(size, count)
        members[names] = member
    return members


def _check_size(size: int, count: int = 0) -> None:
    if size > _MOST_BYTES or count > _MOST_MEMBERS:
        limits = f"{_MOST_BYTES >> 30} GiB or {_MOST_MEMBERS:,} files"
        raise ModuleError(f"the archive holds more than {limits}")


def _root(members: _Members) -> tuple[str, ...]:
    found = [names[:-1] for names in members if names[-1:] == ("metadata.json",)]
    if not found:
        raise ModuleError("the archive has no metadata.json")
    return min(found, key=len)


def _write(archive: tarfile.TarFile, members: _Members, folder: Path) -> list[str]:
    """Links are made last, and so nothing is ever written through one."""
    folder.mkdir()
    made: set[tuple[str, ...]] = {()}
    links, size = {}, 0
    for names, member in members.items():
        parent = names if member.isdir() else names[:-1]
        if parent not in made:
            os.makedirs(os.path.join(folder, *parent), exist_ok=True)
            made.add(parent)
        path = os.path.join(folder, *names)
        if member.issym():
            links[path] = member.linkname
        # A hard link becomes a copy of the member that it names.
        elif not member.isdir() and (content := archive.extractfile(member)):
            mode = 0o777 if member.mode & 0o100 else 0o666
            with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb", 0) as file:
                while piece := memoryview(content.read(1 << 20)):
                    size += len(piece)
                    _check_size(size)
                    while piece:
                        piece = piece[file.write(piece) :]
    for path, target in links.items():
        if os.path.lexists(path):
            name = os.path.relpath(path, folder)
            raise ModuleError(f"the archive has files behind its link {name!r}")
        os.symlink(target, path)
    return list(links)
