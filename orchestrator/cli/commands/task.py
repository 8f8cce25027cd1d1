"""`orch task`."""

import json
from typing import TYPE_CHECKING, Annotated, Any

import typer

from orchestrator.cli.arguments.options import FleetOptions, ProjectOptions, with_options
from orchestrator.cli.arguments.parameters import read_parameters
from orchestrator.cli.arguments.programs import MaxOutputOption
from orchestrator.cli.output.screen import Line, to_json, two_columns, wrapped
from orchestrator.errors import InputError

if TYPE_CHECKING:
    from orchestrator import TaskResult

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
    from orchestrator.cli.running import open_session, show_results

    words = words or []
    if params == "-" and "-" in (options.targets or ()):
        raise InputError("the parameters and the targets cannot both come from stdin")
    console = open_session(options)
    with console.errors_in_json(among_items=True):
        targets = console.select([word for word in words if "=" not in word])
        parameters = read_parameters(words, params)
        return show_results(
            console,
            lambda: console.session.task(
                name, parameters, noop=noop, max_output=max_output, targets=targets
            ),
            _describe_data if console.stream else _describe,
        )


def _describe(result: "TaskResult") -> list[Line]:
    text = (result.output or "").removesuffix("\n")
    return [*([Line(text)] if text else []), *_describe_data(result)]


def _describe_data(result: "TaskResult") -> list[Line]:
    data = dict(result.data)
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
    from orchestrator.cli.console import open_workspace
    from orchestrator.session import tasks

    console = open_workspace(options)
    out, session = console.screen.out, console.session
    if console.json:
        with console.errors_in_json():
            out.print(Line(to_json(session.tasks(name, filter=filter_text))))
    elif name is None:
        out.print(*two_columns(session.tasks(filter=filter_text)["tasks"]))
    else:
        task = tasks.find(session.project, name, session.warn)
        out.print(*_details(tasks.describe_task(task), tasks.optional_parameters(task)))


def _details(task: dict[str, Any], optional: set[str]) -> list[Line]:
    metadata = task["metadata"]
    usage, entries = ["orch task run", task["name"]], []
    for name, parameter in (metadata.get("parameters") or {}).items():
        usage.append(f"[{name}=VALUE]" if name in optional else f"{name}=VALUE")
        secret = " (sensitive)" if parameter.get("sensitive") else ""
        entries.append(Line(f"  {name}  {parameter.get('type') or 'Data'}{secret}", "bold"))
        if parameter.get("description"):
            entries.append(wrapped(parameter["description"], 4))
        if (default := parameter.get("default")) is not None:
            entries.append(Line(f"    Default: {default if secret else to_json(default)}"))
    usage.append("[--noop] -t TARGETS" if metadata.get("supports_noop") else "-t TARGETS")
    return [
        Line(task["name"], "bold"),
        *([wrapped(metadata["description"], 2)] if metadata.get("description") else []),
        Line("\nUsage"),
        wrapped(" ".join(usage), 2, hanging=4),
        *([Line("\nParameters"), *entries] if entries else []),
        Line(f"\nModule\n  {task['module_dir']}"),
    ]
