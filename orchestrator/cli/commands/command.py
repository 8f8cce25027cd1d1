"""`orch command`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from orchestrator.cli.arguments.options import FleetOptions, with_options
from orchestrator.cli.arguments.programs import MaxOutputOption, output_limit, parse_environment
from orchestrator.cli.output.program_output import already_shown, describe_output
from orchestrator.errors import InputError
from orchestrator.textfiles import read_stdin, read_text

if TYPE_CHECKING:
    pass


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
    from orchestrator.actions.command import Command
    from orchestrator.cli.jobs.execution import run_action
    from orchestrator.cli.jobs.job import select_targets

    words = words or []
    if words[:1] == ["run"]:  # Bolt's spelling.
        words = words[1:]
    if not words:
        raise InputError("no command was given", hint="For example: orch command 'uptime' -t all")
    if words[0] == "-" and "-" in (options.targets or ()):
        raise InputError("the command and the targets cannot both come from stdin")
    env = parse_environment(env_var or [])
    # After `-t web* 'CMD'`, even the first word may be a file name that the shell put there.
    job = select_targets(options, [*words[1:], words[0]] if len(words) > 1 else [])
    limit = output_limit(max_output, len(job.targets))
    action = Command(_command_text(words[0]), env, limit=limit, live=job.project.stream)
    return run_action(
        job, options, action, already_shown if job.project.stream else describe_output
    )


def _command_text(word: str) -> str:
    if word == "-":
        text = read_stdin()
    elif word.startswith("@"):
        text = read_text(Path(word[1:]))
    else:
        text = word
    if not text.strip():
        raise InputError("the command is empty")
    if "\0" in text:
        raise InputError("the command holds a NUL byte, which no shell accepts")
    return text
