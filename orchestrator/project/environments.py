"""Choosing a Puppet environment by name: a folder under `environments`, or a Git branch."""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from orchestrator.errors import InputError, suggest
from orchestrator.project.environment_conf import DEFAULT_NAME, ENVIRONMENTS, read_environment
from orchestrator.project.settings import Project, read_project

if TYPE_CHECKING:
    from orchestrator.project.modules.settings import InstallSettings


def default_environment(project: Project) -> str | None:
    """A project that is only a folder of environments has no code of its own to run."""
    if project.default_environment:
        return project.default_environment
    has_own = any((project.directory / name).exists() for name in ("manifests", "site.pp"))
    has_own = has_own or project.environment.has_settings
    is_there = (project.directory / ENVIRONMENTS / DEFAULT_NAME).is_dir()
    return DEFAULT_NAME if is_there and not has_own else None


def in_environment(
    project: Project,
    name: str | None,
    warn: Callable[[str], None],
    settings: Callable[[], "InstallSettings"] | None,
) -> Project:
    """The project with that environment's code. `project` has its own folder's.

    A branch's modules are fetched with `settings`. Without them no branch is checked out, and the
    project's own folder stands for every branch.
    """
    name = name or default_environment(project)
    if name is None:
        return project
    holder = _holder(project)
    if re.fullmatch(r"\w+", name) and (holder / name).is_dir():
        if holder / name == project.directory:
            return project
        return _with_code(project, name, holder / name, holder.parent, warn)

    from orchestrator.project.branches import Repository, environment_name

    repository, name = Repository(project.directory), environment_name(name)
    branch = repository.branches.get(name) if settings else None
    if not settings or (branch and branch.is_checked_out) or (not branch and name == DEFAULT_NAME):
        if project.environment.has_settings:
            return _with_code(project, name, project.directory, None, lambda _: None, own=True)
        return replace(project, environment=replace(project.environment, name=name))
    if branch is None:
        known = sorted({*repository.branches, *(each.name for each in holder.glob("*/"))})
        raise InputError(
            f"there is no environment '{name}': neither a folder {holder / name} nor a Git branch",
            hint=suggest(name, known) or "If the branch is new, fetch it with git.",
        )
    return _with_code(project, name, repository.check_out(branch, warn, settings), None, warn)


def _holder(project: Project) -> Path:
    is_among_others = project.directory.parent.name == ENVIRONMENTS
    own = project.directory / ENVIRONMENTS
    return project.directory.parent if is_among_others and not own.is_dir() else own


def _with_code(
    project: Project,
    name: str,
    folder: Path,
    code_folder: Path | None,
    warn: Callable[[str], None],
    *,
    own: bool = False,
) -> Project:
    warnings: list[str] = []
    environment = read_environment(name, folder, code_folder, warnings)
    modulepath, hiera_config = (*environment.modulepath, folder / ".modules"), folder / "hiera.yaml"
    if own:
        extra = (each for each in project.modulepath if each not in project.environment.modulepath)
        modulepath, hiera_config = (*extra, *environment.modulepath), project.hiera_config
    elif code_folder is None and not (folder / "environment.conf").exists():
        # A branch of a Bolt project, which names its folders itself.
        theirs = read_project(folder, [])
        modulepath, hiera_config = theirs.modulepath, theirs.hiera_config
    elif code_folder and not hiera_config.exists():
        hiera_config = code_folder / "hiera.yaml"
    for warning in warnings:
        warn(warning)
    return replace(
        project,
        environment=environment,
        modulepath=project.modulepath if project.fixed_modulepath else modulepath,
        hiera_config=project.hiera_config if project.fixed_hiera_config else hiera_config,
    )
