"""Renders EPP templates."""

from typing import Any

from orchestrator.language.evaluation.binding import bind_by_name
from orchestrator.language.evaluation.dispatch import Next, evaluate, evaluates
from orchestrator.language.evaluation.scope import Scope
from orchestrator.language.formats.text import to_string
from orchestrator.language.limits import check_length, joined
from orchestrator.language.secret_flow import followed_text, remember
from orchestrator.language.stack import with_room
from orchestrator.language.syntax import nodes
from orchestrator.language.values import Sensitive
from orchestrator.secrecy import concatenated


@evaluates(nodes.Render)
def _render(node: nodes.Render, scope: Scope) -> None:
    scope.output.append(evaluate(node.value, scope))


def render(template: nodes.Template, arguments: dict[str, Any], outer: Scope) -> str | Sensitive:
    """The template's text, which is Sensitive if it rendered anything Sensitive."""
    outer.evaluator.count_call()
    scope = outer.local()
    scope.output = []
    if template.parameters is None:
        scope.variables.update(arguments)
    else:
        owner = f"Template {template.token.source.name}"
        bind_by_name(owner, template.parameters, arguments, scope)
    try:
        with_room(evaluate, template.body, scope)
    except Next as jump:
        scope.output = [jump.value]
    secrets = outer.evaluator.secrets
    if not (secrets or any(isinstance(piece, Sensitive) for piece in scope.output)):
        return joined([to_string(piece) for piece in scope.output])
    remember(scope.output, secrets)
    texts = [followed_text(p.value if isinstance(p, Sensitive) else p) for p in scope.output]
    check_length(sum(map(len, texts)))
    text = concatenated(texts)
    return Sensitive(text) if any(isinstance(p, Sensitive) for p in scope.output) else text
