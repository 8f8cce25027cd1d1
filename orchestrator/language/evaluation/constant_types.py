"""Type expressions whose value cannot change, such as `Optional[String[1]]` or `Class['ntp']`."""

from typing import Any

from orchestrator.language import types
from orchestrator.language.evaluation.scope import Scope
from orchestrator.language.syntax import nodes
from orchestrator.language.values import Type

_CONSTANTS = (nodes.Literal, nodes.Word, nodes.Regex, nodes.Default)


def known_type(node: nodes.Node, scope: Scope) -> Type | None:
    return scope.evaluator.built_in_types.get(node) or scope.evaluator.declared_types.get(node)


def keep_if_constant(node: nodes.Node, value: Any, scope: Scope) -> None:
    evaluator = scope.evaluator
    names = _names_in(node) if isinstance(value, Type) else None
    if names is None:
        return
    # An alias or a resource type belongs to the evaluation that loads it.
    if all(types.by_name(name) and not evaluator.dialect.find_type(name) for name in names):
        evaluator.built_in_types[node] = value
    else:
        evaluator.declared_types[node] = value


def _names_in(node: nodes.Node) -> list[str] | None:
    """The types that a constant expression names. None if it is not constant."""
    if isinstance(node, nodes.TypeName):
        return [node.name]
    if isinstance(node, _CONSTANTS):
        return []
    # `Resource[file, x][mode]` reads the catalog.
    if not isinstance(node, nodes.Access) or not isinstance(node.target, nodes.TypeName):
        return None
    names = [node.target.name]
    for key in node.keys:
        if (inner := _names_in(key)) is None:
            return None
        names += inner
    return names
