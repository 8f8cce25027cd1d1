"""Other nodes' exported resources, from a real PuppetDB."""

from datetime import datetime
from typing import NamedTuple

from orchestrator.language.compiled import Resource
from orchestrator.store.pql.values import is_withheld
from orchestrator.store.puppetdb.client import Client, PuppetDBError


class NodeExports(NamedTuple):
    # When the node last had a catalog, or was deactivated, in seconds since 1970.
    time: float
    resources: list[Resource]


def exports_of(server: Client, type_name: str) -> dict[str, NodeExports]:
    """By certname, for each node of which PuppetDB can tell. An inactive one exports nothing."""
    wanted = ["and", ["=", "type", type_name], ["=", "exported", True]]
    fields = ["certname", "title", "parameters", "tags"]
    nodes = server.query('nodes[certname, catalog_timestamp, deactivated] { node_state = "any" }')
    rows = server.query(["from", "resources", ["extract", fields, wanted]])
    found = {
        node["certname"]: NodeExports(datetime.fromisoformat(time).timestamp(), [])
        for node in nodes
        if (time := node["deactivated"] or node["catalog_timestamp"])
    }
    for row in sorted(rows, key=lambda row: row["title"]):
        title, parameters = row["title"], row["parameters"] or {}
        if is_withheld([title, parameters]):
            raise PuppetDBError(
                f"{row['certname']} exports {type_name}[{title}] with a part redacted"
            )
        export = Resource(type_name, title, parameters, row["tags"], "unknown", exported=True)
        found.setdefault(row["certname"], NodeExports(0, [])).resources.append(export)
    return found
