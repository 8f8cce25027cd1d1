"""Finding, listing and describing a project's tasks, and making the action that runs one."""

import copy
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from orchestrator.actions.project_code import project_modules
from orchestrator.actions.task.finding import Task, find_task, task_names
from orchestrator.errors import InputError
from orchestrator.project.settings import Project
from orchestrator.secrecy import REDACTED
from orchestrator.session.flags import FromText

if TYPE_CHECKING:
    from orchestrator.fleet.action import Action

Warn = Callable[[str], None]


def find(project: Project, name: str, warn: Warn) -> Task:
    task = find_task(project_modules(project), name)
    for warning in task.warnings:
        warn(warning)
    return task


def list_tasks(project: Project, containing: str, warn: Warn) -> dict[str, Any]:
    modules, rows = project_modules(project), []
    for name in filter(project.listed_tasks.match, task_names(modules)):
        if containing not in name:
            continue
        try:
            metadata = find_task(modules, name).metadata
        except InputError as error:
            warn(str(error))
            continue
        if not metadata.private:
            rows.append([name, metadata.description])
    return {"tasks": rows, "modulepath": list(map(str, modules.modulepath))}


def describe_task(task: Task) -> dict[str, Any]:
    metadata = copy.deepcopy(task.written)
    for parameter in (metadata.get("parameters") or {}).values():
        if parameter.get("sensitive") and "default" in parameter:
            parameter["default"] = REDACTED
    return {
        "name": task.name,
        "metadata": metadata,
        "files": [
            {"name": x.name, "path": str(task.folder / x.name)} for x in task.implementations
        ],
        "module_dir": "built-in module" if task.is_built_in else str(task.folder.parent),
    }


def optional_parameters(task: Task) -> set[str]:
    from orchestrator.actions.task.parameters import parameter_type

    return {
        name
        for name, parameter in (task.metadata.parameters or {}).items()
        if parameter.default is not None or parameter_type(task, name).is_instance(None)
    }


def task_action(
    task: Task, given: Mapping[str, Any], *, noop: bool, limit: int, live: bool
) -> "Action":
    from orchestrator.actions.task.action import RunTask
    from orchestrator.actions.task.parameters import from_text

    if reserved := next((name for name in given if name.startswith("_")), None):
        raise InputError(
            f"'{reserved}' cannot be a parameter: names that start with _ are reserved",
            hint="Options such as --noop and --run-as are flags here.",
        )
    parameters = {
        name: from_text(task, name, str(value)) if isinstance(value, FromText) else value
        for name, value in given.items()
    }
    return RunTask(task, parameters, noop=noop, limit=limit, live=live)
