"""Turns arrows into `before` and `notify`, and checks that every relationship has a target."""

from typing import NamedTuple

from orchestrator.errors import suggest
from orchestrator.language.compiler.collectors import Collector
from orchestrator.language.compiler.resources import OpenResource, Reference, to_reference
from orchestrator.language.compiler.table import ResourceTable
from orchestrator.language.evaluation.dispatch import CompileError, error_at
from orchestrator.language.formats.text import to_string
from orchestrator.language.resource_types import RELATIONSHIPS
from orchestrator.language.syntax.source import Token
from orchestrator.language.values import flatten

Operand = Reference | Collector
# It is in every catalog, yet Puppet lets no relationship name it.
_MAIN = "Class[main]"


_MOST_EDGES = 100


class OpenBarrier(NamedTuple):
    first: list[OpenResource]
    then: list[OpenResource]
    refreshes: bool


class Arrow(NamedTuple):
    sources: list[Operand]
    targets: list[Operand]
    attribute: str
    token: Token

    def apply(self, resources: ResourceTable, barriers: list[OpenBarrier] | None) -> None:
        """With `barriers`, an arrow that would make very many edges is added to those instead."""
        sources = _references(self.sources, bridge=True)
        targets = _references(self.targets, bridge=False)
        if not sources or not targets:
            return
        then = [self._find(target, resources) for target in targets]
        first = [self._find(source, resources) for source in sources]
        is_wide = min(len(first), len(then)) > 1 and len(first) * len(then) > _MOST_EDGES
        # An export takes its edges along, and a virtual resource is not in the catalog.
        if (
            barriers is not None
            and is_wide
            and not any(it.virtual or it.exported for it in first + then)
        ):
            barriers.append(OpenBarrier(first, then, self.attribute == "notify"))
            return
        for resource in first:
            current = resource.get(self.attribute)
            if not isinstance(current, list):
                current = [] if current is None else [current]
            resource.set(self.attribute, current + targets, self.token)

    def _find(self, reference: Reference, resources: ResourceTable) -> OpenResource:
        resource = resources.find(reference)
        if resource is None or reference.ref == _MAIN:
            raise _missing(reference, "for a relationship", resources, self.token)
        return resource


def _references(operands: list[Operand], *, bridge: bool) -> list[Reference]:
    found: list[Reference] = []
    for operand in operands:
        if not isinstance(operand, Collector):
            found.append(operand)
        elif operand.collected or not bridge:
            found += [resource.reference for resource in operand.collected]
        else:
            found += _references(operand.when_empty, bridge=True)
    return found


def check_relationships(resource: OpenResource, resources: ResourceTable) -> None:
    for name in RELATIONSHIPS:
        setting = resource.attributes.get(name)
        if setting is None or setting.value is None:
            continue
        token = setting.token or resource.token
        for value in flatten([setting.value]):
            if value is None:
                continue
            reference = to_reference(value)
            if reference is None:
                message = f"'{to_string(value)}' in parameter '{name}' is not a resource reference"
                raise error_at(token, message, "Write a reference such as Package['name'].")
            if resources.find(reference) is None or reference.ref == _MAIN:
                raise _missing(reference, f"in parameter '{name}'", resources, token)


def _missing(
    reference: Reference, where: str, resources: ResourceTable, token: Token | None
) -> CompileError:
    same_type = resources.by_type[reference.ref.partition("[")[0]]
    hint = suggest(reference.ref, [resource.ref for resource in same_type if resource.ref != _MAIN])
    return error_at(token, f"Could not find resource '{reference.ref}' {where}", hint)
