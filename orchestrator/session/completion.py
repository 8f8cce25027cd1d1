"""The names that a shell can complete. Finding them never prompts or starts a program."""

import re
from collections.abc import Iterator
from pathlib import Path

from orchestrator.actions.project_code import project_modules
from orchestrator.inventory.loading import list_names
from orchestrator.session.workspace import Workspace


def target_names(workspace: Workspace, inventory: Path | None) -> list[str]:
    return list_names(workspace.project, inventory)


def plan_names(workspace: Workspace) -> Iterator[str]:
    """Going by file names alone, since parsing plans would make Tab slow."""
    project = workspace.project
    for module, folder in project_modules(project).paths.items():
        for file in (folder / "plans").rglob("*"):
            parts = file.relative_to(folder / "plans").with_suffix("").parts
            name = module if parts == ("init",) else "::".join((module, *parts))
            if (
                file.suffix in (".pp", ".yaml")
                and all(re.fullmatch(r"[a-z][a-z0-9_]*", part) for part in parts)
                and project.listed_plans.match(name)
            ):
                yield name
