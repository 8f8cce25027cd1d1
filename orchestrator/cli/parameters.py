"""The parameters of a task or plan, as the command line gives them."""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from orchestrator.errors import InputError
from orchestrator.textfiles import decode_text, read_text


def read_parameters(
    words: Sequence[str], params: str | None, from_text: Callable[[str, str], Any]
) -> dict[str, Any]:
    """From NAME=VALUE words or else `--params`. `from_text` types a named value."""
    if params is not None:
        if words:
            raise InputError("give parameters either with --params or as NAME=VALUE, not both")
        return _parse_params(params)
    parameters = {}
    for number, word in enumerate(words, 1):
        name, equals, text = word.partition("=")
        if not equals:
            # Counted and not quoted, since it may be a secret.
            raise InputError(f"parameter number {number} is not NAME=VALUE")
        parameters[name] = from_text(name, text)
    return parameters


def _parse_params(text: str) -> dict[str, Any]:
    from orchestrator.actions.task.results import strict_json

    if text == "-":
        text = decode_text(sys.stdin.buffer.read() if sys.stdin else b"", "stdin")
    elif text.startswith("@"):
        text = read_text(Path(text[1:]))
    try:
        parameters = strict_json(text)
    except ValueError as error:
        raise InputError(f"--params is not valid JSON: {error}") from None
    if not isinstance(parameters, dict):
        raise InputError("--params must be a JSON object")
    return parameters
