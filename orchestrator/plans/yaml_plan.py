"""Reading a YAML plan into the syntax tree of the Puppet-language plan that does the same.

So there is one evaluator and one set of functions, and the whole file is checked before any step.
"""

import json
import re
from pathlib import Path
from typing import Any

from orchestrator.errors import InputError, Position
from orchestrator.language import types
from orchestrator.language.syntax import nodes
from orchestrator.language.values import Sensitive
from orchestrator.plans.data import to_data
from orchestrator.plans.plan import Plan, PlanParameter
from orchestrator.plans.runtime import PlanRuntime
from orchestrator.plans.yaml_steps import check_keys, translate_step
from orchestrator.plans.yaml_values import Translator
from orchestrator.textfiles import read_text
from orchestrator.yamlfiles import YamlList, YamlMap, describe, misread_numbers, parse_yaml, plain

_KEYS = ("steps", "parameters", "return", "description", "private", "version")
_NAME = re.compile(r"[a-z_][a-z0-9_]*")


class YamlPlan(Plan):
    def __init__(self, runtime: PlanRuntime, name: str, path: Path) -> None:
        self.name, self.path, self._runtime = name, path, runtime
        text = read_text(path)
        document = parse_yaml(text, str(path))
        if not isinstance(document, YamlMap):
            raise InputError(
                f"a plan must be a map with 'steps', but this is {describe(document)}",
                Position(str(path), 1),
            )
        check_keys(document, _KEYS, "a plan")
        self._misread = list(misread_numbers(document))
        self.description = _optional(document, "description", str, "text")
        self.private = bool(_optional(document, "private", bool, "true or false"))
        translator = Translator(str(path), text)
        declared = _optional(document, "parameters", YamlMap, "a map") or YamlMap(document.position)
        self._defaults: dict[str, Any] = {}
        self.parameters = [self._parameter(declared, key, translator, runtime) for key in declared]
        steps = _optional(document, "steps", YamlList, "a list")
        if steps is None:
            raise InputError("a plan needs a list of 'steps'", document.position)
        taken = {key: declared.key_sources[key].position for key in declared}
        statements = [_statement(steps, index, taken, translator) for index in range(len(steps))]
        token = translator.token(document.position)
        last = translator.at(document, "return") if "return" in document else None
        self._body = nodes.Block(token, [*statements, last or nodes.Literal(token, None)])

    def call(self, arguments: dict[str, Any]) -> Any:
        while self._misread:
            self._runtime.executor.say("warn", self._misread.pop(0))
        defaults = {
            name: value for name, value in self._defaults.items() if arguments.get(name) is None
        }
        return self._runtime.evaluate(self._body, arguments | defaults)

    def _parameter(
        self, declared: YamlMap, name: Any, translator: Translator, runtime: PlanRuntime
    ) -> PlanParameter:
        position = declared.key_sources[name].position
        _check_name(name, position)
        entry = _optional(declared, name, YamlMap, "a map") or YamlMap(position)
        check_keys(entry, ("type", "default", "description"), "a parameter")
        description = _optional(entry, "description", str, "text")
        written = _optional(entry, "type", str, "text") or "Any"
        if "type" in entry:
            position = entry.sources["type"].position
        wanted = runtime.evaluate(translator.parse(written, position), {})
        if not isinstance(wanted, types.Type):
            hint = "A type looks like String or Array[Integer]."
            raise InputError(f"'{written}' is not a type", position, hint=hint)
        if "default" not in entry:
            return PlanParameter(name, wanted, None, description)
        default = plain(entry["default"])
        if not wanted.is_instance(default) and wanted.is_instance(Sensitive(default)):
            default = Sensitive(default)
        # A default of `null` makes a parameter of any type optional.
        if default is not None and not wanted.is_instance(default):
            raise InputError(
                f"the default of '{name}' {types.mismatch(wanted, default)}",
                entry.sources["default"].position,
            )
        self._defaults[name] = default
        shown = json.dumps(to_data(default), ensure_ascii=False)
        return PlanParameter(name, wanted, shown, description)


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
