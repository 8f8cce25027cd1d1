"""Bringing submodules to the commits that their repository names.

`submodules` is owed until all are there, and `clone PATH` while one is first checked out.
"""

import os
from functools import partial
from typing import Dict, List

from ...errors import Failure
from ...provider import Change
from . import folders, local_work
from .git import Git
from .worktree import Worktree


def changes(worktree: Worktree) -> List[Change]:
    git = worktree.git
    behind = bool(worktree.progress.get("submodules"))
    if not behind and _are_wanted(git):
        states = git.run("submodule", "status", "--recursive").stdout.splitlines()
        marks = ("-", "+") if git.resource["ensure"] == "latest" else "-"
        behind = any(line.startswith(marks) for line in states)
    return [Change("submodules", partial(update, worktree), note="updated")] if behind else []


def owe(worktree: Worktree, commit: str) -> None:
    """Before a move to this commit."""
    git = worktree.git
    if git.resource["submodules"] and git.run("ls-tree", commit, ".gitmodules").stdout:
        worktree.progress.owe("submodules")


def update(worktree: Worktree) -> None:
    if _are_wanted(worktree.git):
        worktree.progress.owe("submodules")
        _update_below(worktree)
    worktree.progress.settle("submodules")


def _are_wanted(git: Git) -> bool:
    return bool(git.resource["submodules"]) and os.path.exists(git.path + "/.gitmodules")


def _names(git: Git) -> Dict[str, str]:
    """Each submodule's name, by its path."""
    entries = (entry.partition("\n") for entry in git.names("config", "-zlf", ".gitmodules"))
    return {
        path: key[len("submodule.") : -len(".path")]
        for key, _, path in entries
        if key.startswith("submodule.") and key.endswith(".path")
    }


def _update_below(outer: Worktree) -> None:
    git, progress, names = outer.git, outer.progress, _names(outer.git)
    gitlinks = {path: commit for path, commit in git.gitlinks().items() if path in names}
    for path in gitlinks:
        _undo_half_a_clone(outer, path, names[path])
    git.run("submodule", "-q", "sync")
    for path, commit in gitlinks.items():
        inner = Worktree(git.at(path), progress)
        if git.inner(path):
            inner.finish()
            _move(inner, commit)
        else:
            step, stored = "clone " + inner.git.path, _store_of(git, names[path])
            was_empty = not list(local_work.files_in(git.path, path))
            progress.owe(step, {"files": was_empty, "store": not os.path.lexists(stored)})
            git.run("submodule", "-q", "update", "--init", "--checkout", "--", path)
            inner.git.run("update-ref", local_work.DELIVERED, commit)
            progress.settle(step)
        if _are_wanted(inner.git):
            _update_below(inner)


def _store_of(git: Git, name: str) -> str:
    if ".." in name.split("/") or name.startswith("/"):
        raise Failure(f"the submodule '{name}' has a name that leads out of the repository")
    return os.path.join(git.data_folder(), "modules", name)


def _undo_half_a_clone(outer: Worktree, path: str, name: str) -> None:
    git = outer.git
    folder = os.path.join(git.path, path)
    made = outer.progress.get("clone " + folder)
    if not made:
        return
    if made["files"] and os.path.isdir(folder) and os.path.realpath(folder) == folder:
        if not (git.inner(path) and local_work.save_repository(git.at(path), False)):
            local_work.back_up(git, list(local_work.files_in(git.path, path)))
        for entry in os.listdir(folder):
            folders.delete(os.path.join(folder, entry))
    if made["store"]:
        folders.delete(_store_of(git, name))
    outer.progress.settle("clone " + folder)


def _move(worktree: Worktree, commit: str) -> None:
    git = worktree.git
    if git.commit("HEAD") == commit:
        return
    known = worktree.known_commits()
    is_fetched = not git.commit(commit)
    if is_fetched:
        git.fetch(check=False)
    if not git.commit(commit):
        git.fetch("--", "origin", commit)
    # Git, and so Puppet, never overwrites the edits in a submodule.
    worktree.move(commit, None, known, keep_edits=True)
    if is_fetched:
        git.run("update-ref", local_work.DELIVERED, commit)
