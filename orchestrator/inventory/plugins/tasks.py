"""Plugins that run a task on the controller: `task`, and modules with a bolt_plugin.json."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from orchestrator.errors import InputError, OrchError, Position, suggest
from orchestrator.inventory.plugins.call import WRONG_KEYS, Call
from orchestrator.jsonfiles import parse_json
from orchestrator.project.settings import Project
from orchestrator.textfiles import read_text

_MANIFEST = "bolt_plugin.json"
_INVALID = "bolt/invalid-plugin-data"
_HOOKS = (
    *("resolve_reference", "validate_resolve_reference", "puppet_library"),
    *("secret_createkeys", "secret_decrypt", "secret_encrypt"),
)


def task(call: Call) -> Any:
    call.accept("task", "parameters")
    return _value(call, call.required("task", str), call.optional("parameters", dict, {}), {})


def find_module(project: Project, name: str) -> Path | None:
    if not re.fullmatch(r"[a-z][a-z0-9_]*", name):
        return None
    own = [project.directory] if name == project.name else []
    folders = [*own, *(folder / name for folder in project.modulepath)]
    return next(filter(os.path.isdir, folders), None)


def is_plugin(module: Path) -> bool:
    return os.path.exists(module / _MANIFEST)


def module_plugin(call: Call, module: Path, hook: str) -> Any:
    if not is_plugin(module):
        raise call.error(
            f"is unknown: the module {module} has no {_MANIFEST}", kind="bolt/unknown-plugin"
        )
    hooks = _hook_tasks(call.plugin, module)
    if hook not in hooks:
        raise call.error(f"has no task {call.plugin}::{hook}")
    _check_settings(call, hooks)
    if f"validate_{hook}" in hooks:
        _run(call, hooks[f"validate_{hook}"], call.arguments, call.settings)
    return _value(call, hooks[hook], call.arguments, call.settings)


def _check_settings(call: Call, hooks: Mapping[str, str]) -> None:
    """A setting that none of its tasks takes would be dropped in silence."""
    known: set[str] = set()
    for name in hooks.values() if call.settings else ():
        try:
            declared = call.need_controller().parameters_of(name)
        except OrchError as error:
            raise call.error(f"cannot use the task {name}: {error}", kind=_INVALID) from None
        known.update(call.settings if declared is None else declared)
    for key in call.settings:
        if key not in known:
            shown = str(key).partition(":")[0]
            raise call.error(f"has no setting '{shown}'", suggest(shown, known), WRONG_KEYS)


def _hook_tasks(name: str, module: Path) -> dict[str, str]:
    """A task with a hook's name serves it, unless the module names another."""
    hooks = {
        path.stem: f"{name}::{path.stem}" for path in module.glob("tasks/*") if path.stem in _HOOKS
    }
    path = module / _MANIFEST
    try:
        manifest = parse_json(read_text(path).rstrip() or "{}", str(path))
        if manifest.get("config"):
            hint = "Declare them as parameters of the plugin's tasks."
            message = "'config' no longer declares a plugin's settings"
            raise InputError(message, Position(str(path)), hint=hint, kind=_INVALID)
        named = manifest.get("hooks", {})
        return hooks | {hook: str(entry["task"]) for hook, entry in named.items()}
    except (AttributeError, LookupError, TypeError):
        raise InputError(
            "this must be an object, whose 'hooks' each have the form {\"task\": NAME}",
            Position(str(path)),
            kind=_INVALID,
        ) from None


def _value(
    call: Call, name: str, parameters: Mapping[str, Any], settings: Mapping[str, Any]
) -> Any:
    result = _run(call, name, parameters, settings)
    if "value" not in result:
        raise call.error(
            f"got no 'value' from the task {name}", 'It must print JSON such as {"value": "x"}.'
        )
    return result["value"]


def _run(
    call: Call, name: str, parameters: Mapping[str, Any], settings: Mapping[str, Any]
) -> dict[str, Any]:
    controller = call.need_controller()
    try:
        return controller.run_task(name, parameters, settings)
    except OrchError as error:
        # That is the kind of parameters that do not fit.
        kind = WRONG_KEYS if error.kind == "bolt/pal-error" else "bolt/plugin-error"
        raise call.error(f"failed in the task {name}: {error}", kind=kind) from None
