"""A repository's branches as environments. Each commit is checked out once, in the user's cache."""

import contextlib
import fcntl
import hashlib
import os
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import platformdirs

from orchestrator.errors import InputError

if TYPE_CHECKING:
    from orchestrator.project.modules.settings import InstallSettings

# Beside a checkout, once all its modules are there. No environment's name has a dot.
_WHOLE = ".whole"
_KEPT_SECONDS = 14 * 24 * 3600
_FORMAT = "%(refname)%00%(objectname)%00%(HEAD)%00%(upstream:track,nobracket)"


def environment_name(branch: str) -> str:
    """As r10k names it."""
    return re.sub(r"\W", "_", branch, flags=re.ASCII)


class Branch(NamedTuple):
    name: str
    commit: str
    is_checked_out: bool
    is_behind: bool


class Repository:
    def __init__(self, project: Path) -> None:
        self._project = project

    @cached_property
    def branches(self) -> dict[str, Branch]:
        """By environment. A local branch wins over a remote's, and origin's over another's."""
        try:
            listed = self.git("for-each-ref", f"--format={_FORMAT}", "refs/heads", "refs/remotes")
        except InputError:
            if any((each / ".git").exists() for each in (self._project, *self._project.parents)):
                raise
            return {}
        rows = [line.split("\0") for line in listed.splitlines()]
        found: dict[str, Branch] = {}
        refs: dict[str, str] = {}
        for ref, commit, head, track in sorted(rows, key=lambda row: _precedence(row[0])):
            name = re.sub(r"^refs/(heads|remotes/[^/]+)/", "", ref)
            key = environment_name(name)
            # Of `a-b` and `a_b`, the one that is spelt as the environment is.
            if name != "HEAD" and (key not in found or (name == key and refs[key] != key)):
                found[key], refs[key] = Branch(name, commit, head == "*", "behind" in track), name
        return found

    def check_out(
        self, branch: Branch, warn: Callable[[str], None], settings: Callable[[], "InstallSettings"]
    ) -> Path:
        """The project's folder as that branch has it, with its modules installed.

        `settings` gives the project's `module-install`, and is called only to fetch something.
        """
        if branch.is_behind:
            warn(f"the branch '{branch.name}' is behind its upstream, and is used as it is")
        store = platformdirs.user_cache_path("orch") / "environments-1"
        store.mkdir(0o700, parents=True, exist_ok=True)
        identity = os.fsencode(f"{self._project}\0{branch.name}\0{branch.commit}")
        entry = store / hashlib.sha256(identity).hexdigest()[:24]
        entry.mkdir(exist_ok=True)
        os.utime(entry)
        folder = entry / environment_name(branch.name)
        lock = os.open(entry, os.O_RDONLY)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not folder.is_dir():
                (entry / _WHOLE).unlink(missing_ok=True)
                self._write_tree(branch, folder)
            if not (entry / _WHOLE).exists():
                _install(folder, branch, warn, settings)
                (entry / _WHOLE).touch()
        finally:
            os.close(lock)
        _prune(store)
        return folder

    def _write_tree(self, branch: Branch, folder: Path) -> None:
        within = self.git("rev-parse", "--show-prefix").strip()
        self.write_tree(f"{branch.commit}:{within}", folder)

    def write_tree(self, tree: str, folder: Path) -> None:
        top = self.git("rev-parse", "--absolute-git-dir").strip()
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            # An index of its own leaves the user's untouched. Unlike an archive, this runs the
            # repository's filters, such as git-crypt's, and leaves nothing out.
            (files := Path(scratch, "files")).mkdir()
            env = {
                "GIT_INDEX_FILE": f"{scratch}/index",
                "GIT_DIR": top,
                "GIT_WORK_TREE": str(files),
            }
            self.git("read-tree", "--no-sparse-checkout", "--reset", "-u", tree, env=env, cwd=files)
            files.rename(folder)

    def git(
        self, *arguments: str, env: dict[str, str] | None = None, cwd: Path | None = None
    ) -> str:
        try:
            done = subprocess.run(
                ["git", *arguments],
                cwd=cwd or self._project,
                env=os.environ | (env or {}),
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
            )
        except OSError as error:
            raise InputError(
                f"branches are read with git, which cannot run: {error.strerror}"
            ) from None
        if done.returncode:
            raise InputError(f"git {arguments[0]} failed in {self._project}: {done.stderr.strip()}")
        return done.stdout


def _install(
    folder: Path,
    branch: Branch,
    warn: Callable[[str], None],
    settings: Callable[[], "InstallSettings"],
) -> None:
    from orchestrator.project.modules.installing import install_modules
    from orchestrator.project.modules.wanted import read_wanted

    # A preview of a branch must not replace the modules that other environments run.
    for module in read_wanted(folder).parse().modules:
        if module.source and not module.folder.resolve().is_relative_to(folder.parent.resolve()):
            raise InputError(
                f"the branch '{branch.name}' would install '{module.name}' outside its checkout, "
                f"in {module.folder.parent.resolve()}",
                module.position,
                hint="Keep 'moduledir' inside the project, or check that branch out yourself.",
            )
    for warning in install_modules(folder, branch=branch.name, settings=settings).warnings:
        warn(warning)


def _precedence(ref: str) -> tuple[bool, bool]:
    return not ref.startswith("refs/heads/"), not ref.startswith("refs/remotes/origin/")


def _prune(store: Path) -> None:
    for entry in store.iterdir():
        with contextlib.suppress(OSError):
            if entry.stat().st_mtime < time.time() - _KEPT_SECONDS:
                shutil.rmtree(entry)
