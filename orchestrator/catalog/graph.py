"""The order of a catalog: containment, relationships, automatic dependencies and cycles.

A container (class, defined type, node, stage) is two nodes, its start and its end. One edge
between two large classes then stays one edge, and it holds whatever tags select. A barrier is one
node between its two sides.
"""

import heapq
import itertools
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import lru_cache

import msgspec

from orchestrator.catalog.checks import flatten
from orchestrator.catalog.index import ResourceIndex
from orchestrator.catalog.spec import CatalogError, CheckedResource, error_at
from orchestrator.catalog.validation import RELATIONSHIPS
from orchestrator.errors import suggest
from orchestrator.language.compiled import Barrier, Catalog, Resource

_REFERENCE = re.compile(r"([^\[\]]+)\[(.*)\]", re.DOTALL)
_BARRIER = Resource("Barrier", "", {}, [], "defined_type")


def is_container(resource: Resource) -> bool:
    return resource.kind == "defined_type" or resource.type in ("Class", "Node", "Stage")


class Node(msgspec.Struct, eq=False):
    resource: Resource
    rank: int  # of the nodes that are ready, the lowest goes first
    # Each node that must wait for this one, and whether a change here refreshes it.
    successors: dict["Node", bool] = msgspec.field(default_factory=dict)


class Relationship(msgspec.Struct, frozen=True):
    first: Resource
    then: Resource
    refreshes: bool = False
    automatic: bool = False


class Graph:
    def __init__(
        self,
        catalog: Catalog,
        declared: Mapping[Resource, CheckedResource],
        index: ResourceIndex,
        *,
        by_edges: bool = False,
    ) -> None:
        """`by_edges` gives each pair across a barrier an edge of its own."""
        self.nodes: list[Node] = []
        self.relationships: list[Relationship] = []
        self._index = index
        self._starts: dict[Resource, Node] = {}
        self._ends: dict[Resource, Node] = {}
        self._by_title: dict[tuple[str, str], Resource] = {}
        # The barriers that each resource comes before, and those that it comes after.
        self._before: dict[Resource, set[Node]] = defaultdict(set)
        self._after: dict[Resource, set[Node]] = defaultdict(set)
        # They rank first, so that what they hold back is ready as early as with direct edges.
        self.nodes += [Node(_BARRIER, rank) for rank in range(len(catalog.barriers))]
        for resource in catalog.resources:
            self._add(resource)
        self._contain(catalog)
        for node, barrier in zip(self.nodes, catalog.barriers, strict=False):
            self._bar(node, barrier, by_edges=by_edges)
        for resource in catalog.resources:
            self._relate_explicitly(resource)
        for checked in declared.values():
            self._relate_automatically(checked)

    def in_order(self) -> list[Node]:
        """Puppet's order: of the nodes whose prerequisites are done, the earliest declared."""
        unmet = dict.fromkeys(self.nodes, 0)
        for node in self.nodes:
            for successor in node.successors:
                unmet[successor] += 1
        ready = [node.rank for node in self.nodes if not unmet[node]]
        order = []
        while ready:
            node = self.nodes[heapq.heappop(ready)]
            order.append(node)
            for successor in node.successors:
                unmet[successor] -= 1
                if not unmet[successor]:
                    heapq.heappush(ready, successor.rank)
        if len(order) < len(self.nodes):
            raise self._cycle_error([node for node in self.nodes if unmet[node]])
        return order

    def _add(self, resource: Resource) -> None:
        self.nodes.append(node := Node(resource, len(self.nodes)))
        self._starts[resource] = self._ends[resource] = node
        self._by_title[_key(resource.type, resource.title)] = resource
        if not is_container(resource):
            return  # The index knows its other names.
        self.nodes.append(end := Node(resource, len(self.nodes)))
        self._ends[resource] = end
        other_names = flatten(resource.parameters.get("alias"))
        if resource.kind == "defined_type":
            other_names += flatten(resource.parameters.get("name"))
        for name in other_names:
            self._by_title.setdefault(_key(resource.type, str(name)), resource)

    def _contain(self, catalog: Catalog) -> None:
        for container, member in catalog.edges:
            self._starts[container].successors[self._starts[member]] = True
            self._ends[member].successors[self._ends[container]] = True
        for resource, start in self._starts.items():
            if is_container(resource) and not start.successors:
                start.successors[self._ends[resource]] = False

    def _bar(self, node: Node, barrier: Barrier, *, by_edges: bool) -> None:
        if by_edges:
            for first, then in itertools.product(barrier.first, barrier.then):
                self._link(Relationship(first, then, barrier.refreshes))
            return
        for first in barrier.first:
            self._ends[first].successors[node] = barrier.refreshes
            self._before[first].add(node)
        for then in barrier.then:
            node.successors[self._starts[then]] = barrier.refreshes
            self._after[then].add(node)

    def _link(self, relationship: Relationship) -> None:
        successors = self._ends[relationship.first].successors
        then = self._starts[relationship.then]
        if then not in successors or relationship.refreshes > successors[then]:
            successors[then] = relationship.refreshes
            self.relationships.append(relationship)

    def _relate_explicitly(self, resource: Resource) -> None:
        for attribute in RELATIONSHIPS:
            if attribute not in resource.parameters:
                continue
            for reference in flatten(resource.parameters[attribute]):
                other = self._resolve(resource, attribute, reference)
                pair = (resource, other) if attribute in ("before", "notify") else (other, resource)
                self._link(Relationship(*pair, refreshes=attribute in ("notify", "subscribe")))

    def _resolve(self, resource: Resource, attribute: str, reference: object) -> Resource:
        key = _key_of(reference) if isinstance(reference, str) else None
        if key is None:
            message = f"'{attribute}' must be a resource reference, such as File['/etc/motd']"
            raise error_at(resource, message, attribute)
        if found := self._by_title.get(key):
            return found
        type_name, title = key
        if named := self._index.find(type_name, title):
            return named.source
        alike = (other.ref for other in self._starts if other.type.lower() == type_name)
        message = f"'{attribute}' names {reference}, which is not in the catalog"
        raise error_at(resource, message, attribute, suggest(str(reference), alike))

    def _relate_automatically(self, checked: CheckedResource) -> None:
        kind, own = checked.type, checked.source
        pairs = [(other.source, own) for other in kind.runs_after(checked, self._index) if other]
        pairs += [(own, other.source) for other in kind.runs_before(checked, self._index) if other]
        for first, then in pairs:
            is_overruled = self._starts[first] in self._ends[then].successors or (
                then in self._before and not self._before[then].isdisjoint(self._after[first])
            )
            if first is not then and not is_overruled:
                self._link(Relationship(first, then, automatic=True))

    def _cycle_error(self, stuck: list[Node]) -> CatalogError:
        cycle = dict.fromkeys(node.resource for node in _find_cycle(stuck))
        resources = [resource for resource in cycle if resource is not _BARRIER]
        automatic = {(each.first, each.then) for each in self.relationships if each.automatic}
        notes = [f"  {each.ref} is at {each.position}" for each in resources if each.position]
        notes += [
            f"  {then.ref} runs after {first.ref} automatically"
            for first, then in zip(resources, [*resources[1:], resources[0]], strict=True)
            if (first, then) in automatic
        ]
        path = " => ".join(resource.ref for resource in [*resources, resources[0]])
        position = next((each.position for each in resources if each.position), None)
        return CatalogError(f"there is a dependency cycle: {path}", position, hint="\n".join(notes))


@lru_cache(maxsize=8192)
def _key_of(reference: str) -> tuple[str, str] | None:
    match = _REFERENCE.fullmatch(reference)
    return _key(match[1], match[2]) if match else None


def _key(type_name: str, title: str) -> tuple[str, str]:
    type_name = type_name.lower().removeprefix("::")
    return type_name, title.lower().removeprefix("::") if type_name == "class" else title


def _find_cycle(stuck: list[Node]) -> Iterator[Node]:
    """Each stuck node waits for another, so walking backwards must come round."""
    waits_for = {successor: node for node in reversed(stuck) for successor in node.successors}
    walked: dict[Node, int] = {}
    node = stuck[0]
    while node not in walked:
        walked[node] = len(walked)
        node = waits_for[node]
    cycle = list(walked)[walked[node] :][::-1]
    first = cycle.index(min(cycle, key=lambda each: each.rank))
    yield from cycle[first:] + cycle[:first]
