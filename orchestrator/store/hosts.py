"""Reading what the store knows of a project's hosts: facts, catalogs, reports and exports."""

import re
import sqlite3
import zlib
from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec

from orchestrator.platforms import Platform
from orchestrator.project.fleet_key import FleetKey
from orchestrator.store.database import text

# The packages whose version is the fact `aio_agent_version`, if their makers built them.
PUPPET_PACKAGE = re.compile("puppet|openvox", re.IGNORECASE)
# Among the facts of a host that has more than the store keeps the names of.
MORE_FACTS = "[further facts]"
OF_FLEET = "project = ? AND inventory = ?"


def unpack(packed: bytes) -> Any:
    return msgspec.json.decode(zlib.decompress(packed))


class StoredHost(NamedTuple):
    id: int
    name: str
    certname: str
    environment: str | None
    platform: Platform | None
    # When it last gave its facts, in seconds since 1970. None if it never has.
    facts_time: float | None
    # Whether `[redacted]` stands for any part of its facts.
    withholds_facts: bool
    # The digest of its catalog, which hosts that are alike have in common.
    catalog: str | None
    catalog_time: float | None
    # The code that has been applied to it, the newest last.
    sources: list[str]
    # Higher for the project's own manifest than for other code, then for a run than a preview.
    catalog_rank: int = 0

    @property
    def has_own_catalog(self) -> bool:
        """Whether its catalog is of the project's own manifest."""
        return self.catalog_rank >= 2

    @property
    def own_run_time(self) -> float | None:
        """When the project's own manifest was last applied to it, other than in a preview."""
        return self.catalog_time if self.catalog_rank == 3 else None


class StoredFacts(NamedTuple):
    """Neither has the legacy names, or the inventory's facts."""

    own: dict[str, Any]
    # Those that Ruby has resolved in any run. None stands for one that the host does not have.
    of_modules: dict[str, Any]


class Report(NamedTuple):
    run: int
    started: float
    seconds: float
    noop: bool
    # `unchanged`, `changed`, `drifted`, or the outcome of a host that did not succeed.
    status: str
    kind: str | None
    environment: str | None
    config_version: str | None
    summary: dict[str, int]
    # Those that were not unchanged: `resource`, `status`, `attributes`, `file` and `line`.
    # Within a run, hosts with the same change to a resource have the same `variant`.
    resources: list[dict[str, Any]]
    # Which code it is of. Empty if the host was not reached.
    source: str = ""
    # Whether the run came to its end, and tags left nothing out.
    is_whole: bool = True

    @property
    def puppet_status(self) -> str:
        """Puppet has three, and calls a preview unchanged whatever it finds."""
        if self.status == "drifted":
            return "unchanged"
        return self.status if self.status in ("unchanged", "changed") else "failed"


class StoredExports(NamedTuple):
    source: str
    # None if they hold a secret or a file's content.
    resources: list[dict[str, Any]] | None


class Hosts:
    def __init__(self, database: sqlite3.Connection, fleet: FleetKey) -> None:
        self._database = database
        self._fleet = tuple(map(text, fleet))

    def all(self) -> dict[str, StoredHost]:
        """By the target's name. Some may have left the inventory."""
        query = f"SELECT {', '.join(StoredHost._fields)} FROM hosts WHERE {OF_FLEET} ORDER BY name"
        hosts = (StoredHost(*row) for row in self._database.execute(query, self._fleet))
        return {
            host.name: host._replace(
                withholds_facts=bool(host.withholds_facts),
                sources=msgspec.json.decode(str(host.sources)),
            )
            for host in hosts
        }

    def facts(self, host: StoredHost) -> StoredFacts | None:
        query = "SELECT facts, module_facts FROM hosts WHERE id = ? AND facts IS NOT NULL"
        row = self._database.execute(query, (host.id,)).fetchone()
        return StoredFacts(*map(unpack, row)) if row else None

    def module_facts(self, name: str) -> dict[str, Any] | None:
        query = f"SELECT module_facts FROM hosts WHERE {OF_FLEET} AND name = ?"
        row = self._database.execute(query, (*self._fleet, name)).fetchone()
        return unpack(row[0]) if row and row[0] else None

    def resources(self, catalog: str) -> list[dict[str, Any]]:
        query = "SELECT resources FROM catalogs WHERE digest = ?"
        row = self._database.execute(query, (catalog,)).fetchone()
        return list(unpack(row[0])) if row else []

    def reports(self, host: StoredHost) -> Iterator[Report]:
        """The newest first."""
        query = f"SELECT {', '.join(Report._fields)} FROM reports WHERE host = ? ORDER BY id DESC"
        for row in self._database.execute(query, (host.id,)).fetchall():
            run, started, seconds, noop, *texts, summary, resources, source, is_whole = row
            listed = msgspec.json.decode(summary), unpack(resources)
            yield Report._make(
                [run, started, seconds, bool(noop), *texts, *listed, source, bool(is_whole)]
            )

    def agents(self, host: StoredHost) -> dict[str, tuple[str, float]]:
        """By package, the version that an upgrade last found or left, and when."""
        row = self._database.execute("SELECT agents FROM hosts WHERE id = ?", (host.id,)).fetchone()
        return msgspec.json.decode(row[0], type=dict[str, tuple[str, float]]) if row else {}

    def last_report(self, host: StoredHost) -> Report | None:
        """Without its resources, which take long to unpack."""
        names = "run, started, seconds, noop, status, kind, environment, config_version, summary"
        query = f"SELECT {names} FROM reports WHERE host = ? ORDER BY id DESC LIMIT 1"
        if (row := self._database.execute(query, (host.id,)).fetchone()) is None:
            return None
        fields = dict(zip(names.split(", "), row, strict=True))
        fields |= {"noop": bool(fields["noop"]), "summary": msgspec.json.decode(fields["summary"])}
        return Report(**fields, resources=[])

    def exports(self, type_name: str) -> dict[str, StoredExports]:
        """By the target's name. The type is capitalised, as in `Haproxy::Balancermember`."""
        rows = self._database.execute(
            f"""SELECT name, source, resources FROM exports JOIN hosts ON host = hosts.id
            WHERE {OF_FLEET} AND type = ?""",
            (*self._fleet, type_name),
        )
        return {
            name: StoredExports(source, packed and unpack(packed)) for name, source, packed in rows
        }

    def exporters(self) -> list[str]:
        query = f"SELECT name FROM hosts WHERE {OF_FLEET} AND id IN (SELECT host FROM exports)"
        return [name for (name,) in self._database.execute(query, self._fleet)]

    def forget(self, name: str) -> bool:
        """Whether there was such a host. Its part in the history of runs stays."""
        query = f"DELETE FROM hosts WHERE {OF_FLEET} AND name = ?"
        return bool(self._database.execute(query, (*self._fleet, name)).rowcount)
