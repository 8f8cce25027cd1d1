"""What `orch module` does, and the documents that it prints."""

import os
from typing import Any

from orchestrator.errors import OrchError, Position
from orchestrator.project.modules.report import InstallError, reason
from orchestrator.project.modules.settings import InstallSettings, read_settings
from orchestrator.project.modules.showing import describe_modules, describe_origin
from orchestrator.project.settings import Project
from orchestrator.project.shapes import map_at
from orchestrator.session.events import Ask, Message, ModuleProgress, OnEvent
from orchestrator.yamlfiles import YamlMap


def install_settings(project: Project, ask: Ask) -> InstallSettings:
    """The project's `module-install`. Its plugins run now."""
    from orchestrator.inventory.plugins.resolver import Resolver
    from orchestrator.session.plugins import LocalController

    file = project.module_install or YamlMap(Position(str(project.directory)))
    Resolver(project, LocalController(project, ask)).settle(file, "module-install")
    return read_settings(map_at(file, "module-install"))


def install(project: Project, force: bool, on_event: OnEvent, ask: Ask) -> dict[str, Any]:
    from orchestrator.project.modules.installing import install_modules

    try:
        report = install_modules(
            project.environment.folder,
            force=force,
            branch=_control_branch(project),
            progress=lambda *said: on_event(ModuleProgress(*said)),
            settings=lambda: install_settings(project, ask),
        )
    except InstallError as error:
        report = error.report
    searched = set(map(os.path.realpath, project.modulepath))
    for folder in report.moduledirs:
        if report.modules and os.path.realpath(folder) not in searched:
            report.warnings.append(f"{folder} is not on the module path, so no run will use it.")
    for warning in report.warnings:
        on_event(Message("warn", warning))
    modules = [
        {
            "name": each.name,
            "path": str(each.folder),
            "status": each.status,
            "source": describe_origin(each.origin),
            "earlier": describe_origin(each.earlier),
            "moved_to": each.moved_to and str(each.moved_to),
            "error": each.error,
        }
        for each in report.modules
    ]
    return {
        "ok": not report.failures,
        "puppetfile": report.puppetfile and str(report.puppetfile),
        "pinned": report.is_pinned_anew,
        "modules": modules,
    }


def show(project: Project, on_event: OnEvent) -> dict[str, Any]:
    from orchestrator.actions.project_code import project_modules

    warnings: list[str] = []
    used = project_modules(project).paths
    try:
        document = describe_modules(project.environment.folder, project.modulepath, used, warnings)
    except OSError as error:
        raise OrchError(f"cannot read the modules: {reason(error)}") from None
    for warning in warnings:
        on_event(Message("warn", warning))
    return document


def _control_branch(project: Project) -> str | None:
    """None in the project's own folder, where it is the branch that is checked out."""
    from orchestrator.project.branches import Repository

    environment = project.environment
    if environment.folder == project.directory:
        return None
    branch = Repository(project.directory).branches.get(environment.name)
    return branch.name if branch else environment.name
