"""The two trees that a diff compiles, and where their files are."""

import contextlib
import os
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from orchestrator.errors import InputError
from orchestrator.project.branches import Repository
from orchestrator.project.environment_conf import ENVIRONMENTS
from orchestrator.project.mirror import Mirror
from orchestrator.project.modules.mirrored import (
    declared_modules,
    declares_the_same,
    provide_modules,
)
from orchestrator.project.modules.wanted import read_wanted
from orchestrator.project.revision import check_out, find_commit
from orchestrator.project.server import server_settings
from orchestrator.project.settings import Project, read_project
from orchestrator.session.environments import ProjectView


@dataclass(frozen=True)
class Tree:
    project: Project
    # Where a path that the user has named is in this tree.
    place: Callable[[Path], Path]


class Trees:
    def __init__(self, ref: str, resources: contextlib.ExitStack) -> None:
        self.ref = ref
        self._resources = resources
        self._spellings: dict[str, str] = {}

    def open(self, view: ProjectView, warn: Callable[[str], None]) -> tuple[Tree, Tree]:
        """That of the ref, and the working tree. This blocks."""
        own = view.project
        folder = own.directory.resolve()
        self.top, self.commit = find_commit(folder, self.ref)
        old = self._mirror(own)
        check_out(old, self.top, self.commit)
        if not old.of(folder).is_dir():
            raise InputError(f"{own.directory} does not exist at {self.ref}")
        changed = [
            each
            for each in (folder, *sorted((folder / ENVIRONMENTS).glob("*/")))
            if old.of(each).is_dir() and not declares_the_same(old.of(each), each)
        ]
        # The working tree's modules may be those of either Puppetfile, and must not be replaced.
        new = self._mirror(own) if changed else None
        for each in changed if new else ():
            assert new is not None
            declared = [declared_modules(mirror, each) for mirror in (new, old)]
            branch = Repository(folder).git("branch", "--show-current").strip() or None
            for mirror, other in zip((old, new), declared, strict=True):
                for warning in provide_modules(mirror, each, other, branch, view.install_settings):
                    warn(self.relocate(warning))
        self._link_unignored_modules(old, folder, changed)
        return self._tree(old, own), self._tree(new, own) if new else Tree(own, lambda path: path)

    def relocate(self, text: str) -> str:
        """The text with the paths of scratch trees written as those of the working tree."""
        for scratch, real in self._spellings.items():
            if scratch in text:
                text = text.replace(scratch, real)
        return text

    def note_environment(self, project: Project, own: Project) -> None:
        """`$settings::environmentpath` may be a folder that was made for this tree alone."""
        path, real = (server_settings(it).get("environmentpath") for it in (project, own))
        if path and real and path != real and self.relocate(path) == path:
            self._spellings = {path: real, **self._spellings}
            if (link := Path(path, project.environment.name)).is_symlink():
                self._resources.callback(_remove_link, link)

    def _mirror(self, own: Project) -> Mirror:
        # After Ctrl-C, Git may still be writing in it.
        folder = tempfile.TemporaryDirectory(prefix="orch-diff-", ignore_cleanup_errors=True)
        scratch = self._resources.enter_context(folder)
        mirror = Mirror(Path(scratch).resolve() / "tree", self.top)
        self._spellings[str(mirror.of(own.directory.resolve()))] = str(own.directory)
        self._spellings[str(mirror.scratch)] = ""
        return mirror

    def _link_unignored_modules(self, old: Mirror, folder: Path, changed: list[Path]) -> None:
        """Installed modules are no part of a change, even where Git has not been told so."""
        with contextlib.suppress(InputError):  # A Puppetfile that only another tool can read.
            for module in read_wanted(folder).parse().modules if folder not in changed else ():
                place = old.of(Path(os.path.normpath(module.folder)))
                is_installed = module.source and module.folder.is_dir()
                if is_installed and old.holds(place) and not os.path.lexists(place):
                    old.open(place.parent)
                    place.symlink_to(module.folder)

    def _tree(self, mirror: Mirror, own: Project) -> Tree:
        def place(path: Path) -> Path:
            real = path.resolve()
            return mirror.of(real) if real.is_relative_to(self.top) else path

        def placed(path: Path) -> Path:
            return path if path.is_relative_to(mirror.scratch) else place(path)

        project = read_project(place(own.directory), [])
        modulepath = own.modulepath if own.fixed_modulepath else project.modulepath
        hiera_config = own.hiera_config if own.fixed_hiera_config else project.hiera_config
        # What functions have generated and kept, such as passwords, is the same for both trees.
        settings = dict(project.puppet_settings) | {"vardir": server_settings(own)["vardir"]}
        project = replace(
            project,
            modulepath=tuple(map(placed, modulepath)),
            hiera_config=placed(hiera_config),
            fixed_modulepath=own.fixed_modulepath,
            fixed_hiera_config=own.fixed_hiera_config,
            puppet_settings=tuple(settings.items()),
        )
        return Tree(project, place)


def _remove_link(link: Path) -> None:
    with contextlib.suppress(OSError):
        link.unlink()
        link.parent.rmdir()
