"""`orch command`."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from orchestrator.cli.arguments.options import FleetOptions, with_options
from orchestrator.cli.output.screen import Line
from orchestrator.errors import InputError
from orchestrator.textfiles import read_stdin, read_text

if TYPE_CHECKING:
    from orchestrator.fleet.result import Result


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
    max_output: Annotated[
        int | None,
        typer.Option(
            metavar="MIB", min=1, help="Keep this much of each stream; at most 16 by default."
        ),
    ] = None,
) -> int:
    """Run a shell command on targets.

    For example: orch command 'systemctl is-active nginx' -t 'web*'
    """
    from orchestrator.actions.capture import MIB, default_limit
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
    limit = max_output * MIB if max_output else default_limit(len(job.targets))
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


def parse_environment(assignments: list[str]) -> dict[str, str]:
    env = {}
    for number, assignment in enumerate(assignments, 1):
        name, equals, value = assignment.partition("=")
        if not equals or not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
            # Counted and not quoted, since it may be a secret.
            raise InputError(
                f"--env-var number {number} is not NAME=VALUE",
                hint="A name has letters, digits and underscores, and starts with no digit.",
            )
        env[name] = value
    return env


def describe_output(result: "Result") -> list[Line]:
    lines = []
    if stdout := result.value.get("stdout"):
        lines.append(Line(stdout.removesuffix("\n")))
    if stderr := result.value.get("stderr"):
        lines.append(Line("! " + stderr.removesuffix("\n").replace("\n", "\n! "), "yellow"))
    if result.value.get("truncated", {}).keys() & {"stdout", "stderr"}:
        lines.append(Line("The output was cut. Use --max-output or --stream for more.", "yellow"))
    return lines


def already_shown(_result: "Result") -> list[Line]:
    return []
