"""`orch script`."""

from typing import Annotated

import typer

from orchestrator.cli.arguments.options import FleetOptions, with_options
from orchestrator.cli.arguments.programs import MaxOutputOption, parse_environment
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
    from orchestrator.cli.running import open_session, show_results

    env = parse_environment(env_var or [])
    console = open_session(options)
    targets = console.select()
    return show_results(
        console,
        lambda: console.session.script(
            source, arguments or [], env_var=env, max_output=max_output, targets=targets
        ),
        already_shown if console.stream else describe_output,
    )
