"""The rows of each entity that queries ask for. Only what a query can need is unpacked."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import msgspec

from orchestrator.language.evaluation.queries import Unresolved
from orchestrator.language.modules import Modules
from orchestrator.language.ruby_facts import ANY_NAME
from orchestrator.store.hosts import Hosts, unpack
from orchestrator.store.nodes import Node, NodeFacts
from orchestrator.store.pql.conditions import test_for_any_node, test_for_fact_name
from orchestrator.store.pql.schema import ENTITIES
from orchestrator.store.pql.tree import Query, pinned
from orchestrator.store.pql.values import (
    ABSENT,
    IN_DOUBT,
    LACKS_CATALOG,
    Row,
    Unknown,
    dig,
    timestamp,
)

if TYPE_CHECKING:
    from orchestrator.catalog.keeping import Keepsake

_BRIEF = ("certname", "node_state")
_CATALOGS_HELD = 256
_Paths = dict[str, tuple[str | int, ...]]


@dataclass
class Rows:
    hosts: Hosts
    nodes: dict[str, Node]
    modules: Modules
    default_environment: str
    # Whether the project has a manifest of its own, so that other code's catalog is only a part.
    has_manifest: bool
    # By target, the catalogs of a run under way, for hosts of which the store has none.
    fresh_catalogs: "Mapping[str, Keepsake]"

    def lacks_catalog(self, node: Node) -> bool:
        host = node.stored
        is_stored = host and host.catalog and (host.has_own_catalog or not self.has_manifest)
        return node.is_active and not is_stored and node.name not in self.fresh_catalogs

    def __call__(self, query: Query, all_nodes: bool) -> Iterator[Row]:
        certnames = pinned(query.where, "certname")
        names = self.nodes if certnames is None else sorted(self.nodes.keys() & certnames)
        nodes = [node for name in names if (node := self.nodes[name]).is_active or all_nodes]
        make = {"nodes": self._nodes, "inventory": self._inventory, "resources": self._resources}
        return make.get(query.entity, self._facts)(query, nodes)

    def unresolved_in(self, rows: list[Row]) -> dict[str, Unresolved]:
        """By certname, for the nodes whose whole facts are in the rows."""
        whole = (row["facts"] for row in rows if isinstance(row.get("facts"), dict))
        nodes = (self.nodes[it["clientcert"]] for it in whole if self.modules.ruby_facts)
        return {
            node.certname: Unresolved(node.name, frozenset(facts.unresolved), facts.absent)
            for node in nodes
            if (facts := self._facts_of(node)).unresolved
        }

    def _common(self, node: Node) -> Row:
        applied = node.stored and node.stored.environment
        return {
            "certname": node.certname,
            "environment": applied
            or node.variables.get("node_environment", self.default_environment),
            "node_state": "active" if node.is_active else "inactive",
        }

    def _facts_of(self, node: Node) -> NodeFacts:
        return NodeFacts(node, node.stored and self.hosts.facts(node.stored), self.modules)

    def _nodes(self, query: Query, nodes: list[Node]) -> Iterator[Row]:
        is_brief = query.columns and all(it.name in _BRIEF for it in query.fields())
        for node in nodes:
            host, row = node.stored, self._common(node)
            if host is None or host.facts_time is None:
                unknown = dict.fromkeys([*ENTITIES["nodes"], IN_DOUBT], node.without_facts)
                yield unknown | row
                continue
            if is_brief:
                yield row
                continue
            row = dict.fromkeys(ENTITIES["nodes"]) | row
            row |= {
                "deactivated": None if node.is_active else timestamp(host.facts_time),
                "facts_timestamp": timestamp(host.facts_time),
                "facts_environment": row["environment"],
                "catalog_timestamp": timestamp(host.catalog_time),
                "catalog_environment": host.environment,
            }
            if report := self.hosts.last_report(host):
                row |= {
                    "report_timestamp": timestamp(report.started + report.seconds),
                    "report_environment": report.environment or row["environment"],
                    "latest_report_status": report.puppet_status,
                    "latest_report_noop": report.noop,
                    "latest_report_noop_pending": report.summary.get("noop", 0) > 0,
                    "cached_catalog_status": "not_used",
                }
            yield row

    def _inventory(self, query: Query, nodes: list[Node]) -> Iterator[Row]:
        roots: _Paths = {"facts": (), "trusted": ("trusted",)}
        paths = {it.name: (*roots[it.root], *it.path) for it in query.fields() if it.root in roots}
        paths |= {} if query.columns else roots
        for node in nodes:
            row = self._common(node) | {"timestamp": timestamp(node.facts_time)}
            if node.facts_time is None:
                row |= dict.fromkeys(["timestamp", IN_DOUBT], node.without_facts)
            if paths:
                facts = self._facts_of(node)
                row |= {name: facts.at(path) for name, path in paths.items()}
            yield row

    def _facts(self, query: Query, nodes: list[Node]) -> Iterator[Row]:
        wanted, is_possible = pinned(query.where, "name"), test_for_fact_name(query)
        for node in nodes:
            common, facts = self._common(node), self._facts_of(node)
            if node.facts_time is None:
                common[IN_DOUBT] = node.without_facts
                if wanted is None:
                    yield common | dict.fromkeys(["name", "path", "value"], node.without_facts)
                    continue
            if wanted is None:
                literal = [name for name in facts.unresolved if ANY_NAME not in name]
                names = list(filter(is_possible, [*facts.all, *literal]))
                computed = (name for name in facts.unresolved if ANY_NAME in name)
                # A computed name is not known, so two of its possible forms stand for all.
                forms = (name.replace(ANY_NAME, part) for name in computed for part in "x0")
                if any(map(is_possible, forms)):
                    fields = ["name", "path", "value", IN_DOUBT]
                    yield common | dict.fromkeys(fields, node.without_ruby_facts)
            else:
                names = sorted(wanted)
            for name in names:
                value = facts.at((name,))
                if isinstance(value, Unknown):
                    # One way forward serves for all that a pattern, or no name at all, asks for.
                    value = node.without_ruby_facts if wanted is None else value
                    yield common | {"name": name, "path": value, "value": value, IN_DOUBT: value}
                elif query.entity == "fact_contents":
                    for path, leaf in facts.leaves(name):
                        yield common | {"name": name, "path": path, "value": leaf}
                elif value is not ABSENT:
                    yield common | {"name": name, "value": value}

    def _resources(self, query: Query, nodes: list[Node]) -> Iterator[Row]:
        types, may_fit = pinned(query.where, "type"), test_for_any_node(query)
        paths = {it.name: it.path for it in query.fields() if it.root == "parameters"}
        names = {it.name for it in query.fields()}
        needs_digest = "resource" in names or not query.columns

        fresh = {it.digest: it.packed_resources for it in self.fresh_catalogs.values()}

        @lru_cache(_CATALOGS_HELD)
        def of_catalog(digest: str) -> list[Row]:
            resources = unpack(fresh[digest]) if digest in fresh else self.hosts.resources(digest)
            typed = (each for each in resources if types is None or each["type"] in types)
            return list(filter(may_fit, (_resource(each, paths, needs_digest) for each in typed)))

        for node in nodes:
            common, host = self._common(node), node.stored
            own = self.fresh_catalogs.get(node.name)
            digest = own.digest if own else host and host.catalog
            yield from (row | common for row in (of_catalog(digest) if digest else ()))
            if self.lacks_catalog(node):
                cause = "the store has no whole catalog of {}"
                way = "Run 'orch run --noop --partial-answers -t {}'."
                unknown = Unknown(cause, way, node.name, LACKS_CATALOG)
                yield dict.fromkeys([*ENTITIES["resources"], *names, IN_DOUBT], unknown) | common


def _resource(stored: dict[str, Any], paths: _Paths, needs_digest: bool) -> Row:
    row = stored | {name: dig(stored["parameters"], path) for name, path in paths.items()}
    row["tag"] = stored["tags"]
    if needs_digest:
        identity = msgspec.json.encode([stored[name] for name in ("type", "title", "parameters")])
        row["resource"] = hashlib.sha1(identity, usedforsecurity=False).hexdigest()
    return row
