"""A plan in the Puppet language, and what its leading comment says of it."""

import re
from pathlib import Path
from typing import Any

from orchestrator.errors import InputError, Position
from orchestrator.language import types
from orchestrator.language.evaluation.binding import bind_by_name
from orchestrator.language.evaluation.dispatch import Jump, error_at, evaluate
from orchestrator.language.evaluation.function import BreakSignal
from orchestrator.language.syntax import nodes
from orchestrator.language.syntax.lexer import Lexer
from orchestrator.language.types.scalars import ANY
from orchestrator.language.values import PuppetError
from orchestrator.plans.plan import Plan, PlanParameter
from orchestrator.plans.runtime import PlanRuntime

_PARAMETER_TAG = re.compile(r"param\s+(?:\[.*?\]\s+)?\$?(\w+)\s*(.*)", re.DOTALL)


class PuppetPlan(Plan):
    def __init__(self, runtime: PlanRuntime, name: str, path: Path) -> None:
        self.name, self.path, self._runtime = name, path, runtime
        self._definition = definition = _only_plan(runtime.modules.program(path), name, path)
        prose, *tags = re.split(r"(?m)^@", _comment_above(definition))
        tags = [" ".join(tag.split()) for tag in tags]
        summaries = [tag.removeprefix("summary ") for tag in tags if tag.startswith("summary ")]
        self.description = "\n\n".join([*summaries, prose.strip()]).strip() or None
        self.private = "api private" in tags or "private true" in tags
        described = {found[1]: found[2] for found in map(_PARAMETER_TAG.match, tags) if found}
        defaults = _default_texts(definition)
        self.parameters = [
            PlanParameter(
                each.name,
                _type_of(each, runtime),
                defaults.get(each.name),
                described.get(each.name) or None,
            )
            for each in definition.parameters
        ]

    def call(self, arguments: dict[str, Any]) -> Any:
        definition, scope = self._definition, self._runtime.scope()
        try:
            bind_by_name(self.name, definition.parameters, arguments, scope)
            evaluate(definition.body, scope)
        except Jump as jump:
            return jump.value
        except PuppetError as error:
            raise error_at(definition.token, str(error), error.hint) from None
        except BreakSignal:
            raise error_at(definition.token, "break() is called outside an iteration") from None
        return None


def _only_plan(program: nodes.Program | None, name: str, path: Path) -> nodes.Definition:
    match program.body.statements if program else []:
        case [nodes.Definition(keyword="plan") as plan] if plan.name == name:
            return plan
        case [nodes.Definition(keyword="plan") as plan]:
            raise plan.token.error(f"the plan in this file must be named '{name}'")
    raise InputError(f"this file must hold the plan '{name}' and nothing else", Position(str(path)))


def _type_of(parameter: nodes.Parameter, runtime: PlanRuntime) -> types.Type:
    found: types.Type = evaluate(parameter.type, runtime.scope()) if parameter.type else ANY
    return found


def _comment_above(definition: nodes.Definition) -> str:
    token = definition.token
    lines: list[str] = []
    for line in reversed(token.source.text[: token.offset].rstrip().splitlines()):
        if not line.lstrip().startswith("#"):
            break
        lines.append(line.lstrip().lstrip("#").removeprefix(" "))
    return "\n".join(reversed(lines))


def _default_texts(definition: nodes.Definition) -> dict[str, str]:
    """Each default as it is written: from its `=` to the `,` or `)` that ends it."""
    source = definition.token.source
    names = {each.token.offset: each.name for each in definition.parameters if each.default}
    tokens = Lexer(source).manifest() if names else []
    texts = {}
    for index, token in enumerate(tokens):
        if token.offset not in names:
            continue
        depth = 0
        for end in tokens[index + 2 :]:
            if not depth and end.kind in (",", ")"):
                break
            depth += end.kind in ("(", "GROUP", "[", "LIST", "{")
            depth -= end.kind in (")", "]", "}")
        texts[names[token.offset]] = source.text[tokens[index + 2].offset : end.offset].strip()
    return texts
