"""`orch task`."""

import copy
import json
from typing import TYPE_CHECKING, Annotated, Any

import typer

from orchestrator.cli.arguments.options import FleetOptions, ProjectOptions, with_options
from orchestrator.cli.arguments.parameters import read_parameters
from orchestrator.cli.arguments.programs import MaxOutputOption, output_limit
from orchestrator.cli.output.screen import Line, to_json
from orchestrator.errors import InputError

if TYPE_CHECKING:
    from orchestrator.actions.task.finding import Task
    from orchestrator.cli.jobs.job import Setting
    from orchestrator.fleet.result import Result

task_app = typer.Typer(help="Run and list tasks.")


@task_app.command("run")
@with_options
def run_task(
    options: FleetOptions,
    name: Annotated[str, typer.Argument(metavar="TASK", help="Such as package or app::deploy.")],
    words: Annotated[
        list[str] | None,
        typer.Argument(metavar="[NAME=VALUE]...", help="Its parameters.", show_default=False),
    ] = None,
    params: Annotated[
        str | None,
        typer.Option(metavar="JSON", help="The parameters as an object, @FILE, or - for stdin."),
    ] = None,
    noop: Annotated[
        bool, typer.Option("--noop", help="Change nothing. The task must support it.")
    ] = False,
    max_output: MaxOutputOption = None,
) -> int:
    """Run a task on targets.

    For example: orch task run service action=restart name=nginx -t 'web*'
    """
    from orchestrator.actions.task.action import RunTask
    from orchestrator.actions.task.parameters import from_text
    from orchestrator.cli.jobs.execution import run_action
    from orchestrator.cli.jobs.job import select_targets

    words = words or []
    if params == "-" and "-" in (options.targets or ()):
        raise InputError("the parameters and the targets cannot both come from stdin")
    job = select_targets(options, [word for word in words if "=" not in word])
    task = _find(job, name)
    parameters = read_parameters(words, params, lambda key, text: from_text(task, key, text))
    if reserved := next((key for key in parameters if key.startswith("_")), None):
        raise InputError(
            f"'{reserved}' cannot be a parameter: names that start with _ are reserved",
            hint="Options such as --noop and --run-as are flags here.",
        )
    limit = output_limit(max_output, len(job.targets))
    action = RunTask(task, parameters, noop=noop, limit=limit, live=job.project.stream)
    return run_action(job, options, action, _describe_data if job.project.stream else _describe)


def _find(setting: "Setting", name: str) -> "Task":
    from orchestrator.actions.project_code import project_modules
    from orchestrator.actions.task.finding import find_task

    task = find_task(project_modules(setting.project), name)
    for warning in task.warnings:
        setting.screen.warn(warning)
    return task


def _describe(result: "Result") -> list[Line]:
    output = result.value.get("_output")
    text = output.removesuffix("\n") if isinstance(output, str) else ""
    return [*([Line(text)] if text else []), *_describe_data(result)]


def _describe_data(result: "Result") -> list[Line]:
    data = dict(result.value)
    if isinstance(data.get("_output"), str):
        del data["_output"]
    return [Line(json.dumps(data, indent=2, ensure_ascii=False))] if data else []


@task_app.command("show")
@with_options
def show_task(
    options: ProjectOptions,
    name: Annotated[
        str | None, typer.Argument(metavar="[TASK]", help="Without it, all are listed.")
    ] = None,
    filter_text: Annotated[
        str, typer.Option("--filter", metavar="TEXT", help="List only names that hold this.")
    ] = "",
) -> None:
    """List the tasks, or describe one.

    For example: orch task show package
    """
    from orchestrator.cli.jobs.job import open_project

    setting = open_project(options)
    if name is None:
        setting.screen.out.print(*_listing(setting, filter_text))
        return
    task = _find(setting, name)
    if setting.json:
        files = [{"name": x.name, "path": str(task.folder / x.name)} for x in task.implementations]
        document = {"name": task.name, "metadata": _public_metadata(task), "files": files}
        setting.screen.out.print(Line(to_json(document | {"module_dir": _origin(task)})))
    else:
        setting.screen.out.print(*_details(task))


def _listing(setting: "Setting", filter_text: str) -> list[Line]:
    from orchestrator.actions.project_code import project_modules
    from orchestrator.actions.task.finding import find_task, task_names

    modules = project_modules(setting.project)
    rows = []
    listed = filter(setting.project.listed_tasks.match, task_names(modules))
    for name in (name for name in listed if filter_text in name):
        try:
            metadata = find_task(modules, name).metadata
        except InputError as error:
            setting.screen.warn(str(error))
            continue
        if not metadata.private:
            rows.append((name, metadata.description))
    if setting.json:
        return [Line(to_json({"tasks": rows, "modulepath": list(map(str, modules.modulepath))}))]
    width = max((len(name) for name, _ in rows), default=0)
    return [
        Line(f"{name:{width}}  {' '.join((about or '').split())}".rstrip()) for name, about in rows
    ]


def _public_metadata(task: "Task") -> dict[str, Any]:
    metadata = copy.deepcopy(task.written)
    for parameter in (metadata.get("parameters") or {}).values():
        if parameter.get("sensitive") and "default" in parameter:
            parameter["default"] = "[redacted]"
    return metadata


def _origin(task: "Task") -> str:
    return "built-in module" if task.is_built_in else str(task.folder.parent)


def _details(task: "Task") -> list[Line]:
    from orchestrator.actions.task.parameters import parameter_type

    usage, entries = ["orch task run", task.name], []
    for name, parameter in (task.metadata.parameters or {}).items():
        optional = parameter.default is not None or parameter_type(task, name).is_instance(None)
        usage.append(f"[{name}=VALUE]" if optional else f"{name}=VALUE")
        secret = " (sensitive)" if parameter.sensitive else ""
        entries.append(Line(f"  {name}  {parameter.type or 'Data'}{secret}", "bold"))
        if parameter.description:
            entries.append(Line(f"    {parameter.description}"))
        if parameter.default is not None:
            entries.append(
                Line(f"    Default: {'[redacted]' if secret else to_json(parameter.default)}")
            )
    usage.append("[--noop] -t TARGETS" if task.metadata.supports_noop else "-t TARGETS")
    return [
        Line(task.name, "bold"),
        *([Line(f"  {task.metadata.description}")] if task.metadata.description else []),
        Line(f"\nUsage\n  {' '.join(usage)}"),
        *([Line("\nParameters"), *entries] if entries else []),
        Line(f"\nModule\n  {_origin(task)}"),
    ]
