"""Finding what in a user's repository would lead git, run by root, to files outside it."""

import os
import stat
from typing import Iterator, List

# Git takes objects, refs or settings from the folders that these files name.
_POINTERS = ("commondir", "objects/info/alternates")


def stays_inside(top: str, folder: str, path: str) -> bool:
    return (os.path.realpath(os.path.join(folder, path)) + "/").startswith(top + "/")


def _markers(top: str) -> List[str]:
    """Each `.git` that git may come to: only submodules lead it below the top."""
    if not os.path.lexists(top + "/.git"):
        return []
    if not any(os.path.lexists(f"{top}/{name}") for name in (".gitmodules", ".git/modules")):
        return [top + "/.git"]
    return [folder + "/.git" for folder, inner, files in os.walk(top) if ".git" in inner + files]


def _named_by(marker: str) -> str:
    if not os.path.isfile(marker):
        return os.path.realpath(marker)
    with open(marker, "rb") as file:
        named = os.fsdecode(file.read(8192))[len("gitdir: ") :].rstrip("\r\n").partition("\0")[0]
    return os.path.realpath(os.path.join(os.path.dirname(marker), named))


def data_folder(top: str) -> str:
    """Where git keeps the repository itself."""
    return _named_by(top + "/.git") if os.path.lexists(top + "/.git") else top


def _roots(top: str) -> List[str]:
    return [_named_by(marker) for marker in _markers(top)] or [top]


def git_folders(top: str) -> List[str]:
    """The folders with the settings of the repository and of its submodules, in use or not."""
    roots = _roots(top)
    stored = (
        folder
        for root in roots
        for folder, _, files in os.walk(root + "/modules")
        if "HEAD" in files
    )
    return sorted(folder for folder in {*roots, *stored} if os.path.isfile(folder + "/config"))


def ways_out(top: str) -> Iterator[str]:
    """Each completes "the repository ..."."""
    owner = os.stat(top).st_uid
    for root in _roots(top):
        if not stays_inside(top, root, "."):
            yield f"keeps its data in {root}"
        for folder, inner, files in os.walk(root):
            if "HEAD" in files and "objects" in inner and "hooks" in inner:
                inner.remove("hooks")  # They are never run.
            for path in (os.path.join(folder, name) for name in inner + files):
                status = os.lstat(path)
                if stat.S_ISLNK(status.st_mode):
                    yield f"has the symlink {path}"
                # Git appends to logs and rewrites FETCH_HEAD in place, but never an object.
                shared = stat.S_ISREG(status.st_mode) and status.st_nlink > 1
                if shared and status.st_uid != owner and not _is_object(path):
                    yield f"has the hard link {path}"
                if path.endswith(_POINTERS) and "/worktrees/" not in path[len(root) :]:
                    yield f"has {path}"


def _is_object(path: str) -> bool:
    return os.path.basename(os.path.dirname(os.path.dirname(path))) == "objects"
