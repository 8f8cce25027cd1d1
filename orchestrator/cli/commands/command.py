"""`orch command`."""

from pathlib import Path
from typing import Annotated

import typer

from orchestrator.cli.arguments.options import FleetOptions, with_options
from orchestrator.cli.arguments.programs import MaxOutputOption, parse_environment
from orchestrator.cli.output.program_output import already_shown, describe_output
from orchestrator.errors import InputError
from orchestrator.textfiles import read_stdin, read_text


@with_options
def command(
    options: FleetOptions,
    words: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="'COMMAND'",
            help="The command as one argument, @FILE to read it from a file, or - for stdin.",
            show_default=False,
        ),
    ] = None,
    env_var: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", help="Set a variable for the command. Repeatable."),
    ] = None,
    max_output: MaxOutputOption = None,
) -> int:
    """Run a shell command on targets.

    For example: orch command 'systemctl is-active nginx' -t 'web*'
    """
    from orchestrator.cli.running import open_session, show_results

    words = words or []
    if words[:1] == ["run"]:  # Bolt's spelling.
        words = words[1:]
    if not words:
        raise InputError("no command was given", hint="For example: orch command 'uptime' -t all")
    if words[0] == "-" and "-" in (options.targets or ()):
        raise InputError("the command and the targets cannot both come from stdin")
    env = parse_environment(env_var or [])
    console = open_session(options)
    # After `-t web* 'CMD'`, even the first word may be a file name that the shell put there.
    targets = console.select([*words[1:], words[0]] if len(words) > 1 else [])
    text = _command_text(words[0])
    return show_results(
        console,
        lambda: console.session.command(text, env_var=env, max_output=max_output, targets=targets),
        already_shown if console.stream else describe_output,
    )


def _command_text(word: str) -> str:
    if word == "-":
        return read_stdin()
    return read_text(Path(word[1:])) if word.startswith("@") else word
