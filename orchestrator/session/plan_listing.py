"""Listing and describing a project's plans."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

from orchestrator.errors import OrchError
from orchestrator.inventory.inventory import Inventory
from orchestrator.inventory.plugins.resolver import Resolver
from orchestrator.inventory.tree import Tree
from orchestrator.plans.entry import open_runtime
from orchestrator.plans.plan import PlanParameter
from orchestrator.plans.runtime import PlanRuntime
from orchestrator.project.settings import Project


def list_plans(project: Project, containing: str, warn: Callable[[str], None]) -> dict[str, Any]:
    rows = []
    with _runtime(project) as runtime:
        for name in runtime.paths:
            if containing not in name or not project.listed_plans.match(name):
                continue
            try:
                plan = runtime.find(name)
            except OrchError as error:
                warn(f"{name} is left out: {str(error).splitlines()[0]}")
                continue
            if not plan.private:
                rows.append([name, (plan.description or "").strip().partition("\n")[0] or None])
        return {"plans": rows, "modulepath": list(map(str, runtime.modules.modulepath))}


def describe_plan(project: Project, name: str) -> tuple[dict[str, Any], Path]:
    """Its description as JSON data, and its file."""
    with _runtime(project) as runtime:
        plan = runtime.find(name)
        folder = runtime.modules.paths.get(plan.name.partition("::")[0])
        description = {
            "name": plan.name,
            "description": plan.description,
            "parameters": {parameter.name: _entry(parameter) for parameter in plan.parameters},
            "module_dir": folder and str(folder),
            "private": plan.private,
        }
        return description, plan.path


def _entry(parameter: PlanParameter) -> dict[str, Any]:
    fields = {
        "type": parameter.type_text,
        "sensitive": "Sensitive" in str(parameter.type),
        "default_value": parameter.default_text,
        "description": parameter.description,
    }
    return {key: value for key, value in fields.items() if value is not None}


def _runtime(project: Project) -> closing[PlanRuntime]:
    # Loading the real inventory could prompt, or run a plugin.
    nobody = Inventory(Tree(None, ""), "", False, project, {}, Resolver(project, None))
    return closing(open_runtime(project, nobody))
