"""Checking a task's parameters against their types, on the controller."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from orchestrator.actions.task.finding import Task
from orchestrator.actions.task.metadata import INVALID
from orchestrator.actions.task.results import strict_json
from orchestrator.errors import InputError, suggest
from orchestrator.language import types
from orchestrator.language.modules import Modules
from orchestrator.language.values import PuppetError, Sensitive, Type
from orchestrator.language.values.marks import is_marked, unmarked

_VARIABLE_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_HALF_A_CHARACTER = re.compile(r"[\ud800-\udfff]")


@dataclass(frozen=True)
class Arguments:
    """Checked parameters as JSON data, and the texts among them that must not be shown."""

    values: dict[str, Any] = field(repr=False)
    secrets: list[str] = field(repr=False)


def check_parameters(task: Task, given: Mapping[str, Any]) -> Arguments:
    """Add defaults and check the types, or raise InputError. `Sensitive` values are unwrapped.

    Names that start with `_` are the caller's options, and are left out.
    """
    declared = task.metadata.parameters
    secrets: list[str] = []
    values: dict[str, Any] = {}
    hidden = {name for name, parameter in (declared or {}).items() if parameter.sensitive}
    problems = []
    for name, value in given.items():
        if name.startswith("_"):
            continue
        if declared is not None and name not in declared:
            problems.append(f"has no parameter named '{name}'. {suggest(name, declared) or ''}")
        elif not _VARIABLE_NAME.fullmatch(name):
            problems.append(f"cannot take '{name}': a name has letters, digits and underscores")
        known = len(secrets)
        values[name] = _as_data(name, value, secrets)
        if len(secrets) > known:
            hidden.add(name)
    for name, parameter in (declared or {}).items():
        if values.get(name) is None and parameter.default is not None:
            values[name] = parameter.default
        value, kind = values.get(name), parameter_type(task, name)
        if parameter.sensitive:
            secrets += _texts(value)
        if _accepts(kind, value):
            continue
        if name not in values:
            problems.append(f"expects a value for parameter '{name}'")
        elif name in hidden:
            problems.append(f"parameter '{name}' expects {kind}, which its sensitive value is not")
        else:
            problems.append(f"parameter '{name}' {types.mismatch(kind, value)}")
    if problems:
        text = "\n".join(f"Task {task.name}: {problem}".strip() for problem in problems)
        raise InputError(text, kind="bolt/pal-error")
    return Arguments(values, secrets)


def from_text(task: Task, name: str, text: str) -> Any:
    """The value of `name=text`: JSON if that fits the parameter's type, and else the text."""
    try:
        value = strict_json(text)
    except ValueError:
        return text
    if name not in (task.metadata.parameters or {}):
        return value
    kind = parameter_type(task, name)
    # If neither fits, the complaint is more telling about the parsed value.
    return text if not _accepts(kind, value) and _accepts(kind, text) else value


def parameter_type(task: Task, name: str) -> Type:
    text = (task.metadata.parameters or {})[name].type or "Data"
    try:
        return _parse_type(task.modules, text)
    except PuppetError as error:
        named = re.findall(r"\w+::\w+", text)
        hint = next(filter(None, (task.modules.advice_on("type", each) for each in named)), None)
        message = f"parameter '{name}': {error}"
        raise InputError(message, task.position, hint=hint, kind=INVALID) from None


@lru_cache(maxsize=1024)
def _parse_type(modules: Modules, text: str) -> Type:
    def find_alias(name: str) -> Type | None:
        from orchestrator.language.codebase import Codebase, CodePaths
        from orchestrator.language.host.inputs import HostInputs

        paths = CodePaths(modulepath=modules.modulepath, project_module=modules.project)
        with Codebase(paths) as codebase:
            return codebase.evaluator(HostInputs("", None)).find_type(name)

    return types.parse(text, find_alias)


def _accepts(kind: Type, value: Any) -> bool:
    return kind.is_instance(value) or (value is not None and kind.is_instance(Sensitive(value)))


def _as_data(name: str, value: Any, secrets: list[str]) -> Any:
    if isinstance(value, Sensitive):
        inner = _as_data(name, value.value, secrets)
        secrets += _texts(inner)
        return inner
    if is_marked(value):
        secrets.append(value if isinstance(value, str) else str(value))
        value = unmarked(value)
    if isinstance(value, list):
        return [_as_data(name, item, secrets) for item in value]
    if isinstance(value, dict) and all(isinstance(key, str) for key in value):
        return {unmarked(key): _as_data(name, item, secrets) for key, item in value.items()}
    if isinstance(value, str) and _HALF_A_CHARACTER.search(value):
        raise InputError(f"the task parameter '{name}' is not valid UTF-8", kind="bolt/pal-error")
    if value is None or isinstance(value, (str, int)):
        return value
    if isinstance(value, float) and math.isfinite(value):
        return value
    raise InputError(f"the task parameter '{name}' is not JSON data", kind="bolt/pal-error")


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, (list, dict)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
    elif value is not None and not isinstance(value, bool):
        yield str(value)
