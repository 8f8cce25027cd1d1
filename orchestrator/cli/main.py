"""The `orch` program. Command modules import what is slow to load inside their functions."""

import importlib
import sys
from collections.abc import Iterable
from typing import Annotated

import typer

from orchestrator.cli.arguments.advice import raise_with_advice
from orchestrator.cli.arguments.help import use_sections
from orchestrator.cli.exits import exit_status
from orchestrator.cli.output.screen import Line, Screen
from orchestrator.cli.process import run_as_program

# The module in `commands`, and its function or group of subcommands.
COMMANDS = {
    "run": "run.run",
    "apply": "run.run",
    "command": "command.command",
    "upgrade-agent": "upgrade.upgrade_agent",
    "diff": "diff.diff",
    "compile": "catalogs.compile_catalog",
    "validate": "catalogs.validate",
    "graph": "catalogs.graph",
    "facts": "facts.facts",
    "doctor": "doctor.doctor",
    "query": "query.query",
    "history": "history.history",
    "report": "report.report",
    "lookup": "lookup.lookup",
    "completion": "completion.completion",
    "file": "files.file_app",
    "task": "task.task_app",
    "plan": "plan.plan_app",
    "script": "script.script_app",
    "inventory": "inventory.inventory_app",
    "group": "inventory.group_app",
    "module": "module.module_app",
    "runtime": "runtime.runtime_app",
    "secret": "secret.secret_app",
}


def build_app(names: Iterable[str] = COMMANDS) -> typer.Typer:
    app = typer.Typer(
        callback=_orch,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    for name in names:
        module_name, attribute = COMMANDS[name].split(".")
        module = importlib.import_module(f"{__package__}.commands.{module_name}")
        command = getattr(module, attribute)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name, help=module.APPLY_HELP if name == "apply" else None)(command)
    use_sections(app)
    return app


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        Screen().out.print(Line(f"orch {version('orch-fleet')}"))
        raise typer.Exit


def _orch(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Push Puppet code and commands to a fleet over SSH and WinRM, with no agent."""


def main() -> None:
    arguments = sys.argv[1:] or ["--help"]
    if arguments[0] == "--complete":
        from orchestrator.cli.commands.completion import print_completions

        print_completions(build_app(), arguments[1:])
        return
    run_as_program(lambda: exit_status(lambda: _dispatch(arguments), arguments))


def _dispatch(arguments: list[str]) -> int | None:
    if arguments[0] == "help":
        arguments = [*arguments[1:], "--help"]
    app = build_app(arguments[:1] if arguments[0] in COMMANDS else COMMANDS)
    try:
        status: int | None = app(arguments, "orch", standalone_mode=False)
    except typer.TyperException as error:
        raise_with_advice(arguments, error)
        raise
    return status
