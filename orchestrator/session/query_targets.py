"""From a query's certnames to targets, for `--query` and for the inventory's `puppetdb` plugin."""

import re
from collections.abc import Sequence
from typing import Any

from orchestrator.errors import InputError
from orchestrator.inventory.inventory import Inventory
from orchestrator.inventory.plugins.call import FoundNode
from orchestrator.inventory.tree import Member
from orchestrator.language.evaluation.queries import Question
from orchestrator.session.queries import Queries

# Any node can choose its certname, so one that could be taken for a URI or a selector is refused.
_HOST_NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.-]*")


def queried_members(queries: Queries, query: str, inventory: Inventory) -> list[Member]:
    """As in Bolt, a node of a PuppetDB that the inventory lacks is reached by its certname."""
    certnames = _certnames(queries, Question(query))
    if not certnames:
        raise InputError("--query selects no target")
    members = inventory.tree.members
    if queries.server():
        known = _by_certname(inventory)
        names = [known.get(it) or _host_name(it, inventory) for it in certnames]
    else:
        names = [queries.nodes[it].name for it in certnames]
    found = [members[name] for name in names if name in members]
    if others := [name for name in names if name not in members]:
        # The last comma keeps a lone name from being taken for a file.
        found += inventory.members([",".join(others) + ","], ())
    return found


def found_nodes(queries: Queries, question: Question, facts: Sequence[str]) -> list[FoundNode]:
    """With the facts of these names."""
    certnames = _certnames(queries, question)
    values: dict[str, dict[str, Any]] = {certname: {} for certname in certnames}
    if facts and certnames:
        wanted = [
            "and",
            ["in", "certname", ["array", certnames]],
            ["in", "name", ["array", [*facts]]],
        ]
        for row in queries.to_act_on(question._replace(query=["from", "facts", wanted])):
            values[row["certname"]][row["name"]] = row["value"]
    if queries.server(question.instance):
        return [FoundNode(it, None, values[it], _host_name(it)) for it in certnames]
    return [FoundNode(it, queries.nodes[it].name, values[it]) for it in certnames]


def _certnames(queries: Queries, question: Question) -> list[str]:
    rows = queries.to_act_on(question)
    if not all(isinstance(row.get("certname"), str) for row in rows):
        raise InputError(
            f"the query gives no 'certname', only {', '.join(rows[0])}",
            hint="Add it to the fields, as in nodes[certname] { ... }.",
            kind="bolt/puppetdb-error",
        )
    return list(dict.fromkeys(row["certname"] for row in rows))


def _by_certname(inventory: Inventory) -> dict[str, str]:
    """Targets' names. One that states its certname is known by nothing else."""
    by_address: dict[str, list[str]] = {}
    by_name: dict[str, str] = {}
    stated = {}
    for name, member in reversed(inventory.tree.members.items()):
        if certname := inventory.data(member).vars.get("node_certname"):
            stated[str(certname)] = name
            continue
        by_name |= dict.fromkeys([name, *member.aliases], name)
        if member.uri and member.uri.host:
            by_address.setdefault(member.uri.host, []).append(name)
    return {host: it[0] for host, it in by_address.items() if len(it) == 1} | by_name | stated


def _host_name(certname: str, inventory: Inventory | None = None) -> str:
    if not _HOST_NAME.fullmatch(certname) or certname.lower() == "localhost":
        problem = "which is no name of another host"
    elif inventory and any(
        certname in names
        for names in (inventory.tree.groups, inventory.tree.members, inventory.tree.aliases)
    ):
        problem = "which in the inventory is a group, or a target with another certname"
    else:
        return certname
    raise InputError(
        f"PuppetDB gives the certname {certname!r}, {problem}",
        hint="Leave it out in the query, or give it to a target as the variable node_certname.",
    )
