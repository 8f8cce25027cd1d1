"""A plan in the Puppet language, and what its leading comment says of it."""

import re
from functools import partial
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
from orchestrator.plans.errors import CODE_FAULT, faults_as
from orchestrator.plans.plan import Plan, PlanParameter
from orchestrator.plans.runtime import PlanRuntime

# As in YARD, a tag ends at the next line that is not indented.
_TAG = re.compile(r"^@(.*(?:\n+[ \t].*)*)\n?", re.MULTILINE)
_PARAMETER_TAG = re.compile(r"param\s+(?:\[.*?\]\s+)?\$?(\w+)\s*(.*)", re.DOTALL)
_TEXT_OR_COMMENT = re.compile(
    r"""(?P<text>'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|/(?!\*)(?:\\.|[^/\\\n])*/)"""
    r"|[ \t]*#[^\n]*|/\*.*?\*/",
    re.DOTALL,
)


class PuppetPlan(Plan):
    def __init__(self, runtime: PlanRuntime, name: str, path: Path) -> None:
        self.name, self.path, self._runtime = name, path, runtime
        self._definition = definition = _only_plan(runtime.modules.program(path), name, path)
        comment = _comment_above(definition)
        prose = _TAG.sub("", comment)
        tags = [" ".join(tag.split()) for tag in _TAG.findall(comment)]
        summaries = [tag.removeprefix("summary ") for tag in tags if tag.startswith("summary ")]
        self.summary = " ".join(summaries) or None
        self.docstring = prose.strip() or None
        self.private = "api private" in tags or "private true" in tags
        described = {found[1]: found[2] for found in map(_PARAMETER_TAG.match, tags) if found}
        written = _written_parameters(definition)
        self.parameters = [
            PlanParameter(
                each.name,
                partial(_type_of, each, runtime),
                *written[each.name],
                described.get(each.name) or None,
            )
            for each in definition.parameters
        ]
        self.warnings = [
            f"{path}: the comment describes the parameter '{each}', which {name} does not have"
            for each in described
            if each not in written
        ]

    def call(self, arguments: dict[str, Any]) -> Any:
        with faults_as(CODE_FAULT):
            return self._evaluate(arguments)

    def _evaluate(self, arguments: dict[str, Any]) -> Any:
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
    with faults_as(CODE_FAULT):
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


def _written_parameters(definition: nodes.Definition) -> dict[str, tuple[str, str | None]]:
    """Each parameter's type and default as they are written, without comments."""
    if not definition.parameters:
        return {}
    source = definition.token.source
    tokens = [each for each in Lexer(source).manifest() if each.offset > definition.token.offset]
    names = {each.token.offset: each.name for each in definition.parameters}

    def text(start: int, end: int) -> str:
        whole = source.text[tokens[start].offset : tokens[end].offset]
        return _TEXT_OR_COMMENT.sub(lambda found: found["text"] or "", whole).strip()

    written: dict[str, tuple[str, str | None]] = {}
    start, name_at, depth = 2, 0, 0  # After the plan's name and the opening bracket.
    for index, token in enumerate(tokens[start:], start):
        if token.offset in names:
            name_at = index
        elif not depth and token.kind in (",", ")"):
            default = text(name_at + 2, index) if index > name_at + 2 else None
            kind = " ".join(text(start, name_at).split()) or "Any"
            written[names[tokens[name_at].offset]] = kind, default
            if len(written) == len(names):
                break
            start = index + 1
        else:
            depth += token.kind in ("(", "GROUP", "[", "LIST", "{")
            depth -= token.kind in (")", "]", "}")
    return written
