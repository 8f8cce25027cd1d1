"""`orch script`."""

from pathlib import Path
from typing import Annotated

import typer

from orchestrator.cli.arguments.options import FleetOptions, with_options
from orchestrator.cli.arguments.programs import MaxOutputOption, output_limit, parse_environment
from orchestrator.cli.output.program_output import already_shown, describe_output

script_app = typer.Typer(help="Run a script from this machine on targets.")


@script_app.command("run")
@with_options
def run_script(
    options: FleetOptions,
    source: Annotated[
        str, typer.Argument(metavar="SCRIPT", help="A path, or MODULE/scripts/NAME.")
    ],
    arguments: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[ARGUMENT]...",
            help="Its arguments. Put -- before any that start with a dash.",
            show_default=False,
        ),
    ] = None,
    env_var: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", help="Set a variable for the script. Repeatable."),
    ] = None,
    max_output: MaxOutputOption = None,
) -> int:
    """Send a script to targets, run it and remove it.

    For example: orch script run ./rotate.sh -t 'web*' -- --keep 7
    """
    from orchestrator.actions.project_code import project_modules
    from orchestrator.actions.script import RunScript, find_script
    from orchestrator.cli.jobs.execution import run_action
    from orchestrator.cli.jobs.job import select_targets

    env = parse_environment(env_var or [])
    job = select_targets(options)
    path = find_script(project_modules(job.project), source, relative_to=Path.cwd())
    limit = output_limit(max_output, len(job.targets))
    action = RunScript(path, arguments or (), env, limit=limit, live=job.project.stream)
    return run_action(
        job, options, action, already_shown if job.project.stream else describe_output
    )
