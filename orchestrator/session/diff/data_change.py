"""A change to Hiera's files alone. A host that reads none of them needs only one compile."""

import os
from functools import cache
from pathlib import Path

from orchestrator.compile.request import CompileRequest
from orchestrator.compile.result import CompileResult
from orchestrator.errors import InputError
from orchestrator.language.hiera.probes import paths_of
from orchestrator.language.hiera.store import Store
from orchestrator.project.branches import Repository
from orchestrator.project.environment_conf import ENVIRONMENTS
from orchestrator.project.settings import Project

_SUFFIXES = (".yaml", ".yml", ".eyaml", ".json")
# Code can read what is in these by other ways than Hiera.
_NOT_ONLY_DATA = {"files", "templates", "lib", "hiera.yaml", ENVIRONMENTS}
_LINK = "120000"
_PLAIN_MODES = {"000000", "100644", "100755"}


class DataChange:
    def __init__(self, files: set[str]) -> None:
        self._files = files
        self._real_path = cache(os.path.realpath)

    def spares(self, old: CompileRequest, new: CompileRequest, result: CompileResult) -> bool:
        """Whether `result`, which is that of `new`, is also that of `old`."""
        if result.reads is None or result.data_paths is None or not _is_same_host(old, new):
            return False
        host = new.inputs()
        probed = (path for probe in result.reads.probes for path in paths_of(probe, host))
        return self._files.isdisjoint(map(self._real_path, (*result.data_paths, *probed)))


def _is_same_host(old: CompileRequest, new: CompileRequest) -> bool:
    # `==` takes 1 for true and ignores the order of a hash, and `repr` hides secrets.
    one, other = (
        (it.host.certname, it.host.facts, it.host.variables, it.host.identity) for it in (old, new)
    )
    environments = {it.recipe.paths.server.environment for it in (old, new)}
    return len(environments) == 1 and one == other and repr(one) == repr(other)


def find_data_change(project: Project, top: Path, commit: str) -> DataChange | None:
    """None unless the working tree differs from the commit only by new or edited data files."""
    try:
        config = Store(project.hiera_config).project()
        files = _new_or_edited(top, commit)
    except InputError:
        return None
    if config is None or files is None:
        return None
    own = project.directory.resolve()
    folders = {(level.root / level.datadir).resolve() for level in config.hierarchy}
    data = [each for each in folders if own in each.parents]
    modules = [each.resolve() for each in project.modulepath]

    def is_data(path: Path) -> bool:
        return (
            path.suffix in _SUFFIXES
            and any(map(path.is_relative_to, data))
            and not any(map(path.is_relative_to, modules))
            and _NOT_ONLY_DATA.isdisjoint(path.relative_to(own).parts)
        )

    return DataChange(set(map(str, files))) if all(map(is_data, files)) else None


def _new_or_edited(top: Path, commit: str) -> list[Path] | None:
    """None if a file is gone or is no plain one, or if a link leads to one of them."""
    git = Repository(top).git
    # Git takes no notice of edits to files that it is told to assume unchanged, or to skip.
    tracked = [row.partition("\t") for row in git("ls-files", "-z", "-s", "-v").split("\0")[:-1]]
    if any(not about.startswith("H ") for about, _, _ in tracked):
        return None
    options = "--raw", "-z", "--no-renames", "--ignore-submodules=none"
    cells = git("diff-index", *options, commit, "--").split("\0")[:-1]
    for about in cells[::2]:
        if about[-1] not in "AM" or not _PLAIN_MODES.issuperset(about[1:].split()[:2]):
            return None
    untracked = git("ls-files", "-z", "-o", "--exclude-standard").split("\0")[:-1]
    files = [top / name for name in (*cells[1::2], *untracked)]
    linked = [os.path.realpath(top / name) for about, _, name in tracked if _LINK in about.split()]
    if any(
        it.is_symlink() or not it.is_file() or any(map(it.is_relative_to, linked)) for it in files
    ):
        return None
    return files
