"""A YAML plan's step as the call of a plan function that it stands for."""

import re
from collections.abc import Collection
from typing import Any, NamedTuple

from orchestrator.errors import InputError, suggest
from orchestrator.language.syntax import nodes
from orchestrator.plans.yaml_values import Translator, is_code
from orchestrator.yamlfiles import YamlList, YamlMap, describe


class _Kind(NamedTuple):
    function: str
    required: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()


_COMMON = ("name", "description", "targets")
_ANY_RUN = ("run_as", "catch_errors")
_KINDS = {
    "command": _Kind("run_command", ("targets",), ("env_vars", *_ANY_RUN)),
    "script": _Kind(
        "run_script", ("targets",), ("arguments", "pwsh_params", "env_vars", *_ANY_RUN)
    ),
    "task": _Kind("run_task", ("targets",), ("parameters", "noop", *_ANY_RUN)),
    "upload": _Kind("upload_file", ("destination", "targets"), _ANY_RUN),
    "download": _Kind("download_file", ("destination", "targets"), _ANY_RUN),
    "plan": _Kind("run_plan", (), ("parameters", *_ANY_RUN)),
    "resources": _Kind("apply", ("targets",), ("noop", *_ANY_RUN)),
    "eval": _Kind(""),
    "message": _Kind("out::message"),
    "verbose": _Kind("out::verbose"),
}
_OPTIONS = {
    **{name: f"_{name}" for name in ("env_vars", "noop", *_ANY_RUN)},
    **{name: name for name in ("arguments", "pwsh_params")},
}
_SHAPES: dict[str, tuple[type | tuple[type, ...], str]] = {
    **dict.fromkeys(("command", "script", "task", "upload", "download", "plan"), (str, "text")),
    **dict.fromkeys(("destination", "description", "run_as"), (str, "text")),
    **dict.fromkeys(("parameters", "env_vars", "pwsh_params"), (dict, "a map")),
    **dict.fromkeys(("noop", "catch_errors"), (bool, "true or false")),
    "arguments": (list, "a list"),
    "targets": ((str, list), "text or a list"),
}
_TYPE_NAME = re.compile(r"[a-z]\w*(::[a-z]\w*)*", re.ASCII | re.IGNORECASE)


def check_keys(entry: YamlMap, known: Collection[str], what: str) -> None:
    for key in entry:
        if key not in known:
            hint = suggest(str(key), known) or f"Its keys are {', '.join(known)}."
            raise InputError(
                f"{what} has no key '{key}'", entry.key_sources[key].position, hint=hint
            )


def translate_step(step: YamlMap, translator: Translator) -> nodes.Node:
    action = _check(step)
    if action == "eval":
        return translator.at(step, action)
    token, function = translator.token(step.position), _KINDS[action].function
    if action in ("message", "verbose"):
        return nodes.Call(token, function, [translator.at(step, action)], None)
    names = _OPTIONS | ({"description": "_description"} if action == "resources" else {})
    options: nodes.Node = nodes.Hash(
        token,
        [
            (nodes.Literal(token, option), translator.at(step, key))
            for key, option in names.items()
            if step.get(key) is not None
        ],
    )
    if action == "resources":
        return _apply(step, options, translator)
    if step.get("parameters") is not None:
        options = nodes.Binary(token, "+", translator.at(step, "parameters"), options)
    keys = [action, "destination", "targets", *(() if action == "plan" else ("description",))]
    arguments = [translator.at(step, key) for key in keys if step.get(key) is not None]
    return nodes.Call(token, function, [*arguments, options], None)


def _check(step: YamlMap) -> str:
    """The step's action, once all that can be known of it beforehand is right."""
    actions: list[str] = [key for key in step if key in _KINDS]
    if len(actions) > 1:
        raise InputError(
            f"a step has one action, but this has both '{actions[0]}' and '{actions[1]}'",
            step.key_sources[actions[1]].position,
            hint="Start the second with '- ' to make it a step of its own.",
        )
    if not actions:
        hints = (suggest(str(key), _KINDS) for key in step if key not in _COMMON)
        hint = next(filter(None, hints), f"Give it one of {', '.join(_KINDS)}.")
        raise InputError("this step has no action", step.position, hint=hint)
    (action,) = actions
    kind = _KINDS[action]
    known = dict.fromkeys((action, *_COMMON, *kind.required, *kind.optional))
    check_keys(step, known, f"this {action} step")
    for key in (*kind.required, *({action} & _SHAPES.keys())):
        if step.get(key) is None:
            raise InputError(f"this {action} step needs a value for '{key}'", step.position)
    for key, value in step.items():
        if key in _SHAPES and value is not None and not is_code(value, step.sources[key]):
            shape, wording = _SHAPES[key]
            if not isinstance(value, shape):
                raise InputError(
                    f"'{key}' must be {wording}, but is {describe(value)}",
                    step.sources[key].position,
                    hint="Put it in single quotes." if shape is str else None,
                )
    if isinstance(parameters := step.get("parameters"), YamlMap):
        for key, option in _OPTIONS.items():
            if key in step and option in parameters:
                raise InputError(
                    f"'{option}' is already given as the step's '{key}'",
                    parameters.key_sources[option].position,
                )
    return action


def _apply(step: YamlMap, options: nodes.Node, translator: Translator) -> nodes.Node:
    """Values are worked out in the plan, where its functions exist, and handed to the block."""
    resources = step["resources"]
    if not isinstance(resources, YamlList):
        raise InputError(
            f"'resources' must be a list, but is {describe(resources)}",
            step.sources["resources"].position,
        )
    token = translator.token(step.position)
    given = {"_targets": translator.at(step, "targets"), "_options": options}
    chain: nodes.Node | None = None
    for index, resource in enumerate(resources):
        position = resources.sources[index].position
        if not isinstance(resource, YamlMap):
            raise InputError(f"a resource must be a map, but is {describe(resource)}", position)
        type_name, title_key = _type_and_title(resource)
        given[f"_title{index}"] = translator.at(resource, title_key)
        given[f"_attributes{index}"] = (
            translator.at(resource, "parameters")
            if resource.get("parameters") is not None
            else nodes.Hash(token, [])
        )
        code = f"{type_name} {{ $_title{index}: * => $_attributes{index} }}"
        (declaration,) = translator.parse(code, position).statements
        chain = nodes.Relationship(token, "->", chain, declaration) if chain else declaration
    targets, own = nodes.Variable(token, "_targets"), nodes.Variable(token, "_options")
    preparation = "apply_prep($_targets, $_options - ['_noop', '_description'])"
    body = [
        *translator.parse(preparation, step.position).statements,
        nodes.Apply(token, [targets, own], nodes.Block(token, [chain] if chain else [])),
    ]
    parameters = [nodes.Parameter(token, name, None, None, False) for name in given]
    block = nodes.Lambda(token, parameters, None, nodes.Block(token, body))
    return nodes.Call(token, "with", list(given.values()), block)


def _type_and_title(resource: YamlMap) -> tuple[str, Any]:
    """The resource's type, and the key that holds its title."""
    keys = [key for key in resource if key != "parameters"]
    if set(keys) == {"type", "title"}:
        type_name, title_key = resource["type"], "title"
    elif len(keys) == 1 and keys[0] not in ("type", "title"):
        type_name = title_key = keys[0]
    else:
        if {"type", "title"} < set(keys):
            check_keys(resource, ("type", "title", "parameters"), "a resource")
        raise InputError(
            "a resource needs either 'TYPE: TITLE' or both 'type' and 'title'",
            resource.position,
            hint="Its attributes go under 'parameters'.",
        )
    if not isinstance(type_name, str) or not _TYPE_NAME.fullmatch(type_name):
        raise InputError("a resource's type must be a name such as 'package'", resource.position)
    attributes = resource.get("parameters")
    if attributes is not None and not isinstance(attributes, YamlMap):
        source = resource.sources["parameters"]
        if not is_code(attributes, source):
            raise InputError(
                f"'parameters' must be a map, but is {describe(attributes)}", source.position
            )
    return type_name.lower(), title_key
