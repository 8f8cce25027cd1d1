"""A project's modules and Puppet code, where its settings say they are."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from orchestrator.inventory.project import Project
from orchestrator.language.gaps import GapSettings
from orchestrator.language.modules import Modules

if TYPE_CHECKING:
    from orchestrator.catalog.facts.external import ModuleFacts
    from orchestrator.catalog.site import Site


def project_modules(project: Project, modulepath: Sequence[Path] | None = None) -> Modules:
    return Modules(modulepath or project.modulepath, _as_module(project))


def load_site(
    project: Project, manifest: Path | None = None, code: str | None = None, *, to_apply: bool
) -> "Site":
    """A catalog that is `to_apply` is refused if it has gaps. Any other gets warnings."""
    from orchestrator.catalog.site import Site  # Tasks and scripts need no compiler.

    return Site(
        manifest=manifest,
        code=code,
        modulepath=project.modulepath,
        project_module=_as_module(project),
        hiera_config=project.hiera_config if project.hiera_config.exists() else None,
        settings=GapSettings(stop=to_apply, not_exported=project.not_exported),
    )


def all_module_facts(project: Project) -> "ModuleFacts":
    """For showing or saving facts, when it is not known which of them a manifest will read."""
    from orchestrator.catalog.facts.external import read_module_facts

    facts = read_module_facts(project_modules(project).paths.values())
    facts.slow = True
    return facts


def _as_module(project: Project) -> tuple[str, Path] | None:
    return (project.name, project.directory) if project.name else None
