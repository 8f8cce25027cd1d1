"""The flags of the commands that run a program on targets: a command, a script or a task."""

import re
from typing import Annotated

import typer

from orchestrator.errors import InputError

MaxOutputOption = Annotated[
    int | None,
    typer.Option(
        metavar="MIB", min=1, help="Keep this much of each stream; at most 16 by default."
    ),
]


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
