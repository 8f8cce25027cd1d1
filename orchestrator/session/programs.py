"""What commands, scripts and tasks have in common: their variables, and keeping their output."""

import re
from collections.abc import Mapping, Sequence
from typing import Annotated

import msgspec

from orchestrator.actions.capture import MIB, default_limit
from orchestrator.errors import InputError
from orchestrator.inventory.target import Target
from orchestrator.session.flags import checked
from orchestrator.session.operation import Operation


def command_text(command: str) -> str:
    if not command.strip():
        raise InputError("the command is empty")
    if "\0" in command:
        raise InputError("the command holds a NUL byte, which no shell accepts")
    return command


def variables(given: Mapping[str, str] | None) -> dict[str, str]:
    env = dict(given or {})
    for name in env:
        if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
            raise InputError(f"'{name}' is not a valid name for an environment variable")
    return env


def capturing(
    max_output: int | None, operation: Operation, targets: Sequence[Target]
) -> tuple[int, bool]:
    """How many bytes of each stream to keep, and whether to tell each line as it comes."""
    mebibytes = checked("max_output", max_output, Annotated[int, msgspec.Meta(gt=0)] | None)
    limit = mebibytes * MIB if mebibytes else default_limit(len(targets))
    return limit, bool(operation.flags.get("stream"))
