"""Listing and describing a project's plans."""

from collections.abc import Callable
from contextlib import closing
from typing import Any

from orchestrator.errors import InputError, OrchError
from orchestrator.inventory.inventory import Inventory
from orchestrator.inventory.plugins.resolver import Resolver
from orchestrator.inventory.tree import Tree
from orchestrator.plans.entry import open_runtime
from orchestrator.plans.plan import Plan, PlanParameter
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
                rows.append([name, _first_paragraph(plan.description)])
        return {"plans": rows, "modulepath": list(map(str, runtime.modules.modulepath))}


def _first_paragraph(text: str | None) -> str | None:
    return " ".join((text or "").strip().partition("\n\n")[0].split()) or None


def describe_plan(
    project: Project, name: str, warn: Callable[[str], None]
) -> tuple[dict[str, Any], Plan]:
    """Its description as JSON data, and the plan itself."""
    with _runtime(project) as runtime:
        plan = runtime.find(name)
        folder = runtime.modules.paths.get(plan.name.partition("::")[0])
        for warning in (*plan.warnings, *_type_problems(plan)):
            warn(warning)
        description = {
            "name": plan.name,
            "description": plan.description,
            "parameters": {parameter.name: _entry(parameter) for parameter in plan.parameters},
            "module_dir": folder and str(folder),
            "private": plan.private,
            "summary": plan.summary,
            "docstring": plan.docstring,
        }
        return description, plan


def _type_problems(plan: Plan) -> list[str]:
    problems = {}
    for parameter in plan.parameters:
        try:
            parameter.find_type()
        except InputError as error:
            problems[error.message] = f"{plan.name} cannot run yet: {error}"
    return list(problems.values())


def _entry(parameter: PlanParameter) -> dict[str, Any]:
    try:
        full_type = str(parameter.type)
    except InputError:
        full_type = parameter.type_text
    data = parameter.default_data
    fields = {
        "type": parameter.type_text,
        "sensitive": "Sensitive" in full_type,
        "default_value": parameter.default_text if data is None else data,
        "description": parameter.description,
    }
    return {key: value for key, value in fields.items() if value is not None}


def _runtime(project: Project) -> closing[PlanRuntime]:
    # Loading the real inventory could prompt, or run a plugin.
    nobody = Inventory(Tree(None, ""), "", False, project, {}, Resolver(project, None))
    return closing(open_runtime(project, nobody))
