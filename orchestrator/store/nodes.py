"""A project's hosts as PuppetDB's nodes: what the store has, and what the inventory adds."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from orchestrator.facts.legacy import with_legacy_facts
from orchestrator.facts.merging import merged_facts
from orchestrator.inventory.inventory import Inventory
from orchestrator.language.host.built_ins import trusted_data
from orchestrator.language.host.identity import Identity
from orchestrator.language.host.missing_facts import gap_for, unresolved_facts
from orchestrator.language.modules import Modules
from orchestrator.language.ruby_facts import ANY_NAME
from orchestrator.secrecy import Secrets
from orchestrator.store.hosts import MORE_FACTS, StoredFacts, StoredHost
from orchestrator.store.pql.values import ABSENT, LACKS_FACTS, Unknown, dig
from orchestrator.withholding import Withholder


@dataclass
class Node:
    # The target's.
    name: str
    stored: StoredHost | None
    is_active: bool = True
    variables: dict[str, Any] = field(default_factory=dict)
    stated_facts: dict[str, Any] = field(default_factory=dict)

    @cached_property
    def certname(self) -> str:
        remembered = self.stored.certname if self.stored and not self.is_active else self.name
        return str(self.variables.get("node_certname", remembered))

    @property
    def facts_time(self) -> float | None:
        return self.stored.facts_time if self.stored else None

    @cached_property
    def without_ruby_facts(self) -> Unknown:
        cause = "no run has resolved all the Ruby facts of {}"
        return Unknown(cause, "Run 'orch facts --ruby -t {}'.", self.name, ANY_NAME)

    @cached_property
    def without_facts(self) -> Unknown:
        way = "Run 'orch facts -t {}'. For a host that queries should pass over, set the inventory"
        return Unknown(
            "the store has no facts of {}",
            f"{way} variable node_queried to false.",
            self.name,
            LACKS_FACTS,
        )


def nodes_of(inventory: Inventory | None, stored: dict[str, StoredHost]) -> dict[str, Node]:
    """By certname, in order. Without an inventory, every host of the store is active."""
    if inventory is None:
        found = [
            Node(name, it, True, {"node_certname": it.certname}) for name, it in stored.items()
        ]
    else:
        members = inventory.tree.members
        found = [Node(name, it, False) for name, it in stored.items() if name not in members]
        for name, member in members.items():
            data = inventory.data(member)
            if data.vars.get("node_queried", True):
                found.append(Node(name, stored.get(name), True, data.vars, data.facts))
    # One machine may be listed twice, for two logins. The one that was last seen stands for it.
    found.sort(key=lambda node: (node.certname, node.is_active, node.facts_time or 0))
    return {node.certname: node for node in found}


class NodeFacts:
    """The facts that an agent would have submitted. Legacy names are derived only on demand."""

    def __init__(self, node: Node, stored: StoredFacts | None, modules: Modules | None) -> None:
        """`modules` tell which facts a host may have although no run has resolved them."""
        self._node = node
        self._stored = stored
        self._modules = modules
        own, of_modules = stored or ({}, {})
        withholder = Withholder(Secrets())
        stated = {name: withholder.named(name, it) for name, it in node.stated_facts.items()}
        gathered = own | {name: it for name, it in of_modules.items() if it is not None}
        facts = (
            merged_facts(
                node.certname, remembered={}, gathered=gathered, external={}, stated=stated
            )
            if stated
            else gathered
        )
        identity = Identity(withholder.value(node.variables.get("node_extensions")))
        self._facts = facts | {
            "clientcert": node.certname,
            "trusted": trusted_data(node.certname, identity),
        }

    @cached_property
    def all(self) -> dict[str, Any]:
        return {name: it for name, it in with_legacy_facts(self._facts).items() if it is not None}

    def at(self, path: tuple[str | int, ...]) -> Any:
        """A value, ABSENT or an `Unknown`."""
        if not path:
            return self.all if self._stored else self._node.without_facts
        name = str(path[0])
        value = self._facts[name] if name in self._facts else self.all.get(name)
        found = ABSENT if value is None else dig(value, path[1:])
        if self._stored is None:
            # The inventory's facts win over the host's, but a map of them is merged with its own.
            is_settled = name == "trusted" or not (found is ABSENT or isinstance(found, dict))
            return found if is_settled else self._node.without_facts
        if value is None and MORE_FACTS in self._facts:
            return self._facts[MORE_FACTS]
        if value is None and self._is_unresolved(name):
            cause = f"no run has resolved the fact '{name}' on {{}}"
            return Unknown(cause, f"Run 'orch facts {name} -t {{}}'.", self._node.name, name)
        return found

    def leaves(self, name: str) -> Iterator[tuple[list[str | int], Any]]:
        """Each value within a fact that is no map or list, with its path."""
        pending: list[tuple[list[str | int], Any]] = [([name], self.at((name,)))]
        while pending:
            path, value = pending.pop()
            if isinstance(value, dict | list):
                items = value.items() if isinstance(value, dict) else enumerate(value)
                pending += reversed([([*path, key], item) for key, item in items])
            elif value is not ABSENT:
                yield path, value

    @cached_property
    def unresolved(self) -> list[str]:
        """The modules' facts that `all` may lack. `*` stands for a computed part of a name."""
        if self._stored is None or self._modules is None:
            return []
        return unresolved_facts({*self._facts, *self.all, *self._stored.of_modules}, self._modules)

    @property
    def absent(self) -> frozenset[str]:
        known = self._stored.of_modules if self._stored else {}
        return frozenset(name for name, value in known.items() if value is None)

    def _is_unresolved(self, name: str) -> bool:
        assert self._stored
        known = self._stored.of_modules
        if self._modules is None or name in self._facts or name in known:
            return False
        if ANY_NAME in known and not self.unresolved:
            return False
        return bool(gap_for(name, None, self._facts, self._modules, surely_a_fact=False))
