"""Reading a YAML plan into the syntax tree of the Puppet-language plan that does the same.

So there is one evaluator and one set of functions, and the whole file is checked before any step.
"""

import json
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from orchestrator.errors import InputError, Position
from orchestrator.language import types
from orchestrator.language.syntax import nodes
from orchestrator.language.values import Sensitive
from orchestrator.plans.data import to_data
from orchestrator.plans.errors import faults_as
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
        with faults_as("bolt/invalid-plan"):
            self._read(document, text)

    def _read(self, document: Any, text: str) -> None:
        path = self.path
        if not isinstance(document, YamlMap):
            raise InputError(
                f"a plan must be a map with 'steps', but this is {describe(document)}",
                Position(str(path), 1),
            )
        check_keys(document, _KEYS, "a plan")
        self._misread = list(misread_numbers(document))
        self.docstring = _optional(document, "description", str, "text")
        self.private = bool(_optional(document, "private", bool, "true or false"))
        translator = Translator(str(path), text)
        declared = _optional(document, "parameters", YamlMap, "a map") or YamlMap(document.position)
        self._defaults: dict[str, Callable[[], Any]] = {}
        self.parameters = [self._parameter(declared, key, translator) for key in declared]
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
            name: find() for name, find in self._defaults.items() if arguments.get(name) is None
        }
        with faults_as("bolt/evaluation-error"):
            return self._runtime.evaluate(self._body, arguments | defaults)

    def _parameter(self, declared: YamlMap, name: Any, translator: Translator) -> PlanParameter:
        position = declared.key_sources[name].position
        _check_name(name, position)
        entry = _optional(declared, name, YamlMap, "a map") or YamlMap(position)
        check_keys(entry, ("type", "default", "description"), "a parameter")
        description = _optional(entry, "description", str, "text")
        written = _optional(entry, "type", str, "text") or "Any"
        if "type" in entry:
            position = entry.sources["type"].position
        code, default = translator.parse(written, position), plain(entry.get("default"))

        @cache
        def resolve() -> tuple[types.Type, Any]:
            """The type, and the default as a value of it."""
            with faults_as("bolt/invalid-plan"):
                wanted = self._runtime.evaluate(code, {})
                if not isinstance(wanted, types.Type):
                    hint = "A type looks like String or Array[Integer]."
                    raise InputError(f"'{written}' is not a type", position, hint=hint)
                # A default of `null` makes a parameter of any type optional.
                for value in (default, Sensitive(default)):
                    if value is None or wanted.is_instance(value):
                        return wanted, value
                message = f"the default of '{name}' {types.mismatch(wanted, default)}"
                raise InputError(message, entry.sources["default"].position)

        try:
            data = to_data(resolve()[1])
        except InputError as error:
            if not error.message.startswith("Could not find type"):
                raise
            # Its module may yet be installed. Until then, the default may be a secret.
            data = None if default is None else to_data(Sensitive(default))
        if "default" not in entry:
            return PlanParameter(name, lambda: resolve()[0], written, None, description)
        self._defaults[name] = lambda: resolve()[1]
        shown = json.dumps(data, ensure_ascii=False)
        return PlanParameter(name, lambda: resolve()[0], written, shown, description, data)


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
