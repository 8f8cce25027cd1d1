"""The parameters of a task or plan, as the command line gives them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from orchestrator.errors import InputError, Position
from orchestrator.textfiles import STDIN, read_stdin, read_text


def read_parameters(words: Sequence[str], params: str | None) -> dict[str, Any]:
    """From NAME=VALUE words or else `--params`."""
    from orchestrator.session.flags import FromText

    if params is not None:
        if words:
            raise InputError("give parameters either with --params or as NAME=VALUE, not both")
        return _parse_params(params)
    parameters: dict[str, Any] = {}
    for number, word in enumerate(words, 1):
        name, equals, text = word.partition("=")
        if not equals:
            # Counted and not quoted, since it may be a secret.
            raise InputError(f"parameter number {number} is not NAME=VALUE")
        parameters[name] = FromText(text)
    return parameters


def _parse_params(text: str) -> dict[str, Any]:
    from orchestrator.jsonfiles import parse_json

    name = "--params"
    if text == "-":
        name, text = STDIN, read_stdin()
    elif text.startswith("@"):
        name, text = text[1:], read_text(Path(text[1:]))
    parameters = parse_json(text, name)
    if not isinstance(parameters, dict):
        raise InputError("parameters must be a JSON object", Position(name))
    return parameters
