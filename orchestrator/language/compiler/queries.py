"""A collector's query, which reads this catalog and other hosts' exports by different rules."""

from typing import Any, NamedTuple

from orchestrator.language import types
from orchestrator.language.compiled import Resource
from orchestrator.language.compiler.resources import OpenResource
from orchestrator.language.evaluation.dispatch import error_at, evaluate
from orchestrator.language.evaluation.scope import Scope
from orchestrator.language.syntax import nodes
from orchestrator.language.values import equals, flatten


class Comparison(NamedTuple):
    name: str
    wanted: Any
    is_negated: bool

    def fits(self, resource: OpenResource) -> bool:
        value = resource.get(self.name)
        if self.is_negated:
            return not equals(value, self.wanted)
        if self.name == "tag":
            return any(map(resource.is_tagged, self._tags()))
        items = value if isinstance(value, list) else [value]
        return any(equals(item, self.wanted) for item in items)

    def fits_export(self, export: Resource) -> bool:
        """As in PuppetDB, only tags ignore case, and an array does not stand for its items."""
        if self.name == "tag":
            return any(tag in export.tags for tag in self._tags()) != self.is_negated
        value = export.title if self.name == "title" else export.parameters.get(self.name)
        is_same = value == self.wanted and isinstance(value, bool) == isinstance(self.wanted, bool)
        return bool(is_same) != self.is_negated

    def _tags(self) -> list[str]:
        return [str(tag).lower() for tag in flatten([self.wanted])]


class Junction(NamedTuple):
    parts: tuple["Query", ...]
    needs_all: bool

    def fits(self, resource: OpenResource) -> bool:
        return (all if self.needs_all else any)(part.fits(resource) for part in self.parts)

    def fits_export(self, export: Resource) -> bool:
        return (all if self.needs_all else any)(part.fits_export(export) for part in self.parts)


Query = Comparison | Junction


def read_query(node: nodes.Node | None, scope: Scope) -> Query:
    if node is None:
        return Junction((), needs_all=True)
    assert isinstance(node, nodes.Binary)
    if node.operator in ("and", "or"):
        parts = read_query(node.left, scope), read_query(node.right, scope)
        return Junction(parts, node.operator == "and")
    name, wanted = evaluate(node.left, scope), evaluate(node.right, scope)
    if not isinstance(name, str):
        raise error_at(node.token, f"Expected an attribute's name, got {types.label(name)}")
    return Comparison(name, wanted, node.operator == "!=")
