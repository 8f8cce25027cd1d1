"""The `orch` program. Command modules import what is slow to load inside their functions."""

import sys
import warnings
from typing import Annotated

import typer

from orchestrator.cli import (
    catalogs,
    command,
    completion,
    facts,
    files,
    history,
    inventory,
    lookup,
    plan,
    run,
    script,
    task,
    upgrade,
)
from orchestrator.cli.bolt_only import refuse_what_only_bolt_has
from orchestrator.cli.exits import exit_status
from orchestrator.cli.help import use_sections
from orchestrator.cli.screen import Line, Screen

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)

app.command("run")(run.run)
app.command("apply", help=run.APPLY_HELP)(run.run)
app.command("command")(command.command)
app.command("upgrade-agent")(upgrade.upgrade_agent)
app.command("compile")(catalogs.compile_catalog)
app.command("validate")(catalogs.validate)
app.command("graph")(catalogs.graph)
app.command("facts")(facts.facts)
app.command("history")(history.history)
app.command("lookup")(lookup.lookup)
app.command("completion")(completion.completion)
app.add_typer(files.file_app, name="file")
app.add_typer(task.task_app, name="task")
app.add_typer(plan.plan_app, name="plan")
app.add_typer(script.script_app, name="script")
app.add_typer(inventory.inventory_app, name="inventory")
app.add_typer(inventory.group_app, name="group")


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        Screen().out.print(Line(f"orch {version('orch')}"))
        raise typer.Exit


@app.callback()
def _orch(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Push Puppet code and commands to a fleet over SSH and WinRM, with no agent."""


def main() -> None:
    # What cryptography tells asyncssh about deprecated algorithms is nothing a user can act on.
    warnings.filterwarnings("ignore", module="asyncssh")
    use_sections(app)
    arguments = sys.argv[1:] or ["--help"]
    if arguments[0] == "--complete":
        return completion.print_completions(app, arguments[1:])
    sys.exit(exit_status(lambda: _dispatch(arguments), arguments))


def _dispatch(arguments: list[str]) -> int | None:
    if arguments[0] == "help":
        arguments = [*arguments[1:], "--help"]
    try:
        status: int | None = app(arguments, "orch", standalone_mode=False)
    except typer.TyperException as error:
        refuse_what_only_bolt_has(arguments, error)
        raise
    return status
