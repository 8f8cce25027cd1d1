"""The plugins `env_var`, `prompt` and `yaml`."""

import os
from typing import Any

from orchestrator.errors import InputError
from orchestrator.inventory.plugins.call import Call
from orchestrator.jsonfiles import parse_json
from orchestrator.yamlfiles import read_yaml


def env_var(call: Call) -> Any:
    call.accept("var", "default", "optional", "json")
    name = call.required("var", str)
    optional, as_json = call.optional("optional", bool), call.optional("json", bool)
    text = os.environ.get(name)
    if text is None:
        given = call.settings | call.arguments
        if "default" in given or optional:
            return given.get("default")
        raise call.error(
            f"needs the environment variable {name}, which is not set",
            "Set it, or give the reference a 'default' or 'optional: true'.",
        )
    try:
        return parse_json(text, name, []) if as_json else text
    except InputError:
        raise call.error(f"found no valid JSON in the environment variable {name}") from None


def prompt(call: Call) -> str:
    call.accept("message")
    message = call.required("message", str)
    answer = call.need_controller().ask(message)
    if answer is None:
        raise call.error(f"got no answer to '{message}' from the terminal or stdin")
    return answer


def yaml(call: Call) -> Any:
    call.accept("filepath")
    path = call.project.directory / os.path.expanduser(call.required("filepath", str))
    if not os.path.exists(path):
        raise call.error(f"cannot read {path}, which does not exist")
    return read_yaml(path)
