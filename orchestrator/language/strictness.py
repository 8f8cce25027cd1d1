"""Finding, without evaluating it, code that Puppet 8 refuses and that Puppet 7 let pass."""

from collections.abc import Callable, Iterator
from typing import Any

from orchestrator.language.diagnostics import Code, Diagnostic
from orchestrator.language.evaluation.expressions import is_written_twice
from orchestrator.language.syntax import nodes

_ALWAYS_SET = ("title", "name", "module_name", "caller_module_name")


def assigned_names(code: Any) -> set[str]:
    """Every variable that is set anywhere in it, whichever branch is taken."""
    names = set()
    for node in _walk(code):
        if isinstance(node, nodes.Parameter):
            names.add(node.name)
        elif isinstance(node, nodes.Assignment):
            names |= {each.name for each in _walk(node.target) if isinstance(each, nodes.Variable)}
    return names


def strict_findings(
    program: nodes.Program,
    is_global: Callable[[str], bool],
    find_class: Callable[[str], nodes.Definition | None],
) -> Iterator[Diagnostic]:
    """`is_global` knows facts and top scope's variables. What might be set somewhere passes."""

    # A class can name another's variables hundreds of times.
    assigned: dict[int, set[str]] = {}

    def visible(definition: nodes.Definition | None, depth: int = 0) -> set[str] | None:
        if definition is None or depth > 20:
            return None
        if id(definition) not in assigned:
            assigned[id(definition)] = assigned_names([definition.parameters, definition.body])
        own = assigned[id(definition)]
        base = visible(find_class(definition.parent), depth + 1) if definition.parent else set()
        return None if base is None else own | base

    def is_known(name: str, local: set[str] | None) -> bool:
        owner, _, leaf = name.removeprefix("::").rpartition("::")
        if owner:
            theirs = visible(find_class(owner))
            return theirs is None or leaf in theirs or leaf in _ALWAYS_SET
        is_local = local is None or leaf in local or leaf.isdigit() or leaf in _ALWAYS_SET
        return (is_local and "::" not in name) or is_global(leaf)

    parts: list[tuple[Any, set[str] | None]] = [(program.body, assigned_names(program.body))]
    for each in program.definitions:
        if isinstance(each, nodes.Definition) and each.keyword != "plan":
            parts.append(([each.parameters, each.body], visible(each)))
        elif isinstance(each, nodes.NodeDefinition):
            parts.append((each.body, assigned_names(each.body)))
    for code, local in parts:
        for node in _walk(code):
            if isinstance(node, nodes.Variable) and not is_known(node.name, local):
                cause = f"Unknown variable: '{node.name}'"
                yield Diagnostic(Code.UNKNOWN_VARIABLE, cause, None, node.token.position)
            elif isinstance(node, nodes.Hash):
                for key in (key for key, _ in node.pairs if is_written_twice(key, node)):
                    cause = "This key is declared more than once"
                    yield Diagnostic(Code.DUPLICATE_KEY, cause, None, key.token.position)


def _walk(code: Any) -> Iterator[nodes.Node]:
    """Without the definitions in it, which have scopes of their own."""
    pending = [code]
    while pending:
        item = pending.pop()
        if isinstance(item, list | tuple):
            pending += reversed(item)
        elif isinstance(item, nodes.Node) and not isinstance(
            item, nodes.Definition | nodes.NodeDefinition
        ):
            yield item
            pending += (getattr(item, name) for name in reversed(item.__struct_fields__[1:]))
