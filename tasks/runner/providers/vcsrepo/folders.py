"""Putting a whole repository in its place, or taking it away, so that half of one is never found.

A new repository is built in a stage. Where nothing is at the path, the stage is beside it and is
renamed. A folder that exists stays, since it may be a mount point or have permissions of its own:
the stage is inside it, and what follows the build is owed as `arrival`.
"""

import os
import shutil
import stat
from typing import Callable, Iterator, List, Optional

from ...errors import Failure
from ...files import mounts, staging
from ...provider import Change
from . import local_work, ownership
from .git import Git
from .progress import Progress

CLONE = "a working copy"
BARE = "a bare repository"
OTHER = "something that is not a repository"
_INNER_STAGE = ".vcsrepo.orch-new"


def kind_at(path: str) -> Optional[str]:
    if os.path.isfile(path + "/.git") or os.path.exists(path + "/.git/HEAD"):
        return CLONE
    if all(os.path.exists(os.path.join(path, name)) for name in ("HEAD", "objects", "refs")):
        return BARE
    vacant = not _names_in(path) if os.path.isdir(path) else not os.path.lexists(path)
    return None if vacant else OTHER


def delete(path: str) -> None:
    if os.path.isdir(path) and not os.path.islink(path):
        mounts.refuse_mounts_in(path)
        shutil.rmtree(path)
    elif os.path.lexists(path):
        os.unlink(path)


def copy_contents(source: str, copy: str) -> None:
    os.makedirs(copy, stat.S_IMODE(os.stat(source).st_mode), exist_ok=True)
    for name in _names_in(source):
        path = os.path.join(source, name)
        if os.path.isdir(path) and not os.path.islink(path):
            shutil.copytree(path, os.path.join(copy, name), symlinks=True)
        else:
            shutil.copy2(path, os.path.join(copy, name), follow_symlinks=False)


def _names_in(folder: str) -> List[str]:
    return [name for name in os.listdir(folder) if name != _INNER_STAGE]


class Folder:
    def __init__(self, git: Git, progress: Progress) -> None:
        self._git = git
        self._progress = progress
        self._path = git.path
        above, name = os.path.split(git.path)
        self._beside = os.path.join(above, staging.staged_name(name))
        self._inside = os.path.join(git.path, _INNER_STAGE)

    @property
    def is_arriving(self) -> bool:
        return bool(self._progress.get("arrival")) and os.path.isdir(self._path)

    def leftover_changes(self) -> Iterator[Change]:
        if any(map(os.path.lexists, (self._beside, self._inside))):
            yield Change("ensure", self._discard_stages, note="removed what a killed run left")

    def check_replacement(self) -> None:
        for name in _names_in(self._path) if os.path.isdir(self._path) else ():
            mounts.refuse_mounts_in(os.path.join(self._path, name))

    def check_removal(self) -> None:
        mounts.refuse_mounts_in(self._git.resource["path"])

    def remove(self) -> None:
        delete(self._beside)
        given = self._git.resource["path"]
        if os.path.islink(given):
            os.unlink(given)
        else:
            self._save(keeps_commits=False)
            os.rename(self._path, self._beside)
        self._progress.forget()
        delete(self._beside)

    def replace(self, build: Callable[[Git], object], keeps_commits: bool = False) -> None:
        """What is there goes only once its replacement is complete."""
        self._progress.forget()
        self._discard_stages()
        stays = os.path.isdir(self._path)
        stage = Git(self._git.resource, self._git.host, self._inside if stays else self._beside)
        try:
            if stays:
                ownership.admit_user(self._git)
            ownership.make_folder(stage)
            build(stage)
            self._save(keeps_commits)
        except (Failure, OSError):
            self._discard_stages()
            raise
        if stays:
            self._progress.owe("arrival", "clearing")
            self.finish()
        else:
            delete(self._path)
            os.rename(stage.path, self._path)

    def finish(self) -> None:
        if os.path.isdir(self._inside):
            if self._progress.get("arrival") == "clearing":
                for name in _names_in(self._path):
                    delete(os.path.join(self._path, name))
                self._progress.owe("arrival", "moving")
            for name in os.listdir(self._inside):
                path = os.path.join(self._path, name)
                # Only what was put there since a run was cut short can be in the way.
                local_work.back_up(self._git, list(local_work.files_in(self._path, name)))
                delete(path)
                os.rename(os.path.join(self._inside, name), path)
            os.rmdir(self._inside)
        ownership.hand_over(self._git)
        self._progress.forget()

    def _save(self, keeps_commits: bool) -> None:
        kind = kind_at(self._path)
        if kind in (CLONE, BARE) and local_work.save_repository(self._git, keeps_commits):
            return
        if os.path.isdir(self._path):
            inner = (local_work.files_in(self._path, name) for name in _names_in(self._path))
            local_work.back_up(
                self._git, [file for files in inner for file in files], required=False
            )
        elif kind:
            local_work.back_up(self._git, [self._path], required=False)

    def _discard_stages(self) -> None:
        delete(self._beside)
        delete(self._inside)
