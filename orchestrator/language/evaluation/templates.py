"""Renders EPP templates."""

from typing import Any

from orchestrator.language.evaluation.binding import bind_by_name
from orchestrator.language.evaluation.dispatch import Next, evaluate, evaluates
from orchestrator.language.evaluation.scope import Scope
from orchestrator.language.formats.text import to_string
from orchestrator.language.limits import joined
from orchestrator.language.syntax import nodes
from orchestrator.language.values import Sensitive


@evaluates(nodes.Render)
def _render(node: nodes.Render, scope: Scope) -> None:
    scope.output.append(evaluate(node.value, scope))


def render(template: nodes.Template, arguments: dict[str, Any], outer: Scope) -> str | Sensitive:
    """The template's text, which is Sensitive if it rendered anything Sensitive."""
    outer.compilation.count_call()
    scope = outer.local()
    scope.output = []
    if template.parameters is None:
        scope.variables.update(arguments)
    else:
        owner = f"Template {template.token.source.name}"
        bind_by_name(owner, template.parameters, arguments, scope)
    try:
        evaluate(template.body, scope)
    except Next as jump:
        scope.output = [jump.value]
    pieces = scope.output
    text = joined([to_string(p.value if isinstance(p, Sensitive) else p) for p in pieces])
    return Sensitive(text) if any(isinstance(piece, Sensitive) for piece in pieces) else text
