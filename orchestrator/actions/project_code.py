"""A project's modules and Puppet code, where its settings say they are."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from orchestrator.language.diagnostics import GAPS, EvaluationSettings
from orchestrator.language.modules import Modules
from orchestrator.project.modules.wanted import absent_modules
from orchestrator.project.settings import Project

if TYPE_CHECKING:
    from orchestrator.actions.ruby_facts import RubyFacts
    from orchestrator.facts.external import ModuleFacts
    from orchestrator.language.codebase import CodePaths


def project_modules(project: Project) -> Modules:
    return Modules(project.modulepath, _as_module(project), absent=_absent(project))


def code_paths(
    project: Project, manifest: Path | None = None, code: str | None = None
) -> "CodePaths":
    from orchestrator.language.codebase import CodePaths  # Tasks and scripts need no compiler.
    from orchestrator.language.host.built_ins import Server
    from orchestrator.project.server import server_facts, server_settings

    hiera_config = project.hiera_config if project.hiera_config.exists() else None
    server = Server(
        project.environment.name,
        project.puppet_version,
        tuple(server_facts(project).items()),
        tuple(server_settings(project).items()),
    )
    return CodePaths(
        manifest,
        code,
        project.modulepath,
        _as_module(project),
        hiera_config,
        server,
        project.environment.folder,
        _absent(project),
    )


def evaluation_settings(project: Project, *, to_apply: bool) -> EvaluationSettings:
    """A catalog that is `to_apply` is refused if it has gaps. Any other gets warnings."""
    deferred_errors = GAPS if to_apply else frozenset()
    return EvaluationSettings(deferred_errors=deferred_errors, not_exported=project.not_exported)


def all_module_facts(project: Project) -> "ModuleFacts":
    """For showing or saving facts, when it is not known which of them a manifest will read."""
    from orchestrator.facts.external import read_module_facts

    facts = read_module_facts(project_modules(project).paths.values(), project.puppet_version)
    facts.slow = True
    return facts


def ruby_facts(project: Project) -> "RubyFacts":
    """For commands that change nothing, and so leave nothing on a target."""
    from orchestrator.actions.ruby_facts import RubyFacts, RubySettings

    settings = RubySettings(cloud_facts=project.cloud_facts, timeout=project.ruby_timeout)
    return RubyFacts(project_modules(project), settings)


def _absent(project: Project) -> tuple[str, ...]:
    return absent_modules(project.environment.folder, project.modulepath)


def _as_module(project: Project) -> tuple[str, Path] | None:
    # A branch has the whole project; a folder under `environments` is only a part of it.
    folder = project.environment.folder
    is_whole = (folder / "bolt-project.yaml").exists()
    if not project.name or _gives_way(project):
        return None
    return project.name, folder if is_whole else project.directory


def _gives_way(project: Project) -> bool:
    """A server takes a control repository for no module, so one of the same name is meant."""
    folder = project.environment.folder
    if not project.environment.has_settings or any(
        (folder / name).is_dir() for name in ("tasks", "plans")
    ):
        return False
    return any(os.path.isdir(each / str(project.name)) for each in project.modulepath)
