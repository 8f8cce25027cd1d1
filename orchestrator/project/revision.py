"""A repository as a commit has it, with what Git does not track taken from the working tree."""

import os
import shutil
from pathlib import Path

from orchestrator.errors import InputError
from orchestrator.project.branches import Repository
from orchestrator.project.mirror import Mirror


def find_commit(project: Path, ref: str) -> tuple[Path, str]:
    """The top of the project's repository, and the commit that `ref` names."""
    repository = Repository(project)
    try:
        top = Path(repository.git("rev-parse", "--show-toplevel").removesuffix("\n"))
    except InputError as error:
        raise InputError(f"orch diff needs a project in a Git repository: {error}") from None
    try:
        found = repository.git("rev-parse", "--verify", "--end-of-options", ref).strip()
        return top, repository.git("rev-parse", "--verify", f"{found}^{{commit}}").strip()
    except (InputError, ValueError):
        raise InputError(
            f"'{ref}' names no commit in {top}",
            hint="A shallow clone, as in CI, may lack it: fetch it with git first.",
        ) from None


def check_out(mirror: Mirror, top: Path, commit: str) -> None:
    repository, folder = Repository(top), mirror.of(top)
    mirror.vacate(folder)
    if folder.is_dir():  # Git leaves an empty one for a submodule.
        folder.rmdir()
    repository.write_tree(commit, folder)
    if (folder / ".gitmodules").exists():
        for row in repository.git("ls-tree", "-r", "-z", commit).split("\0"):
            about, _, name = row.partition("\t")
            if about.startswith("160000") and (top / name / ".git").exists():
                check_out(mirror, top / name, about.split()[2])
    ignored = repository.git("ls-files", "-z", "-oi", "--exclude-standard", "--directory")
    for name in filter(None, ignored.split("\0")):
        there = folder / name
        if not os.path.lexists(there):
            mirror.open(there.parent)
            _borrow(top / name, there, is_served="files" in Path(name).parts)
        elif there.is_dir() and not there.is_symlink() and (top / name).is_dir():
            for child in (top / name).iterdir():
                if not os.path.lexists(there / child.name):
                    _borrow(child, there / child.name, is_served="files" in Path(name).parts)


def _borrow(original: Path, place: Path, *, is_served: bool) -> None:
    """Among a module's `files`, a link would be copied to the host as a link."""
    if not is_served:
        place.symlink_to(original)
    elif original.is_dir() and not original.is_symlink():
        shutil.copytree(original, place, symlinks=True)
    else:
        shutil.copy2(original, place, follow_symlinks=False)
