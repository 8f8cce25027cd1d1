"""Reading a YAML plan into the syntax tree of the Puppet-language plan that does the same.

So there is one evaluator and one set of functions, and the whole file is checked before any step.
"""

import re
from pathlib import Path
from typing import Any, NamedTuple

from orchestrator.errors import InputError, Position
from orchestrator.language.syntax import nodes
from orchestrator.plans.yaml_steps import check_keys, translate_step
from orchestrator.plans.yaml_values import Translator
from orchestrator.textfiles import read_text
from orchestrator.yamlfiles import YamlList, YamlMap, describe, parse_yaml

_KEYS = ("steps", "parameters", "return", "description", "private", "version")
_NAME = re.compile(r"[a-z_][a-z0-9_]*")


class YamlPlan(NamedTuple):
    definition: nodes.Definition
    # As written, and checked.
    document: YamlMap


def read_yaml_plan(name: str, path: Path) -> YamlPlan:
    text = read_text(path)
    document = parse_yaml(text, str(path))
    if not isinstance(document, YamlMap):
        raise InputError(
            f"a plan must be a map with 'steps', but this is {describe(document)}",
            Position(str(path), 1),
        )
    check_keys(document, _KEYS, "a plan")
    _optional(document, "description", str, "text")
    _optional(document, "private", bool, "true or false")
    translator = Translator(str(path), text)
    declared = _optional(document, "parameters", YamlMap, "a map") or YamlMap(document.position)
    parameters = [_parameter(declared, key, translator) for key in declared]
    steps = _optional(document, "steps", YamlList, "a list")
    if steps is None:
        raise InputError("a plan needs a list of 'steps'", document.position)
    taken = {key: declared.key_sources[key].position for key in declared}
    statements = [_statement(steps, index, taken, translator) for index in range(len(steps))]
    token = translator.token(document.position)
    returned = [translator.at(document, "return")] if "return" in document else []
    body = nodes.Block(token, [*statements, nodes.Call(token, "return", returned, None)])
    return YamlPlan(nodes.Definition(token, "plan", name, parameters, body), document)


def _optional(entry: YamlMap, key: str, shape: type, wording: str) -> Any:
    value = entry.get(key)
    if value is not None and not isinstance(value, shape):
        raise InputError(
            f"'{key}' must be {wording}, but is {describe(value)}", entry.sources[key].position
        )
    return value


def _check_name(name: Any, position: Position) -> None:
    if not isinstance(name, str) or not _NAME.fullmatch(name):
        raise InputError(
            f"'{name}' cannot be the name of a variable",
            position,
            hint="Use lower-case letters, digits and underscores, and start with no digit.",
        )


def _parameter(declared: YamlMap, name: Any, translator: Translator) -> nodes.Parameter:
    position = declared.key_sources[name].position
    _check_name(name, position)
    entry = _optional(declared, name, YamlMap, "a map") or YamlMap(position)
    check_keys(entry, ("type", "default", "description"), "a parameter")
    _optional(entry, "description", str, "text")
    type_node = None
    if written := _optional(entry, "type", str, "text"):
        position = entry.sources["type"].position
        statements = translator.parse(written, position).statements
        type_node = statements[0] if len(statements) == 1 else None
        named = type_node.target if isinstance(type_node, nodes.Access) else type_node
        if not isinstance(named, nodes.TypeName):
            raise InputError(
                f"'{written}' is not a type", position, hint="A type looks like Array[String]."
            )
    default = translator.at(entry, "default", literal=True) if "default" in entry else None
    return nodes.Parameter(translator.token(position), name, type_node, default, False)


def _statement(
    steps: YamlList, index: int, taken: dict[str, Position], translator: Translator
) -> nodes.Node:
    step = steps[index]
    if not isinstance(step, YamlMap):
        raise InputError(
            f"a step must be a map, but is {describe(step)}", steps.sources[index].position
        )
    call = translate_step(step, translator)
    if "name" not in step:
        return call
    name, position = step["name"], step.sources["name"].position
    _check_name(name, position)
    if name in taken:
        raise InputError(f"the name '{name}' is already used on line {taken[name].line}", position)
    taken[name] = position
    token = translator.token(position)
    return nodes.Assignment(token, nodes.Variable(token, name), call)
