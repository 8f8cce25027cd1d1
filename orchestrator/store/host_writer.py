"""Writing what a run has learned of its hosts, without secrets and within bounds."""

import sqlite3
import time
import zlib
from typing import Any

import msgspec

from orchestrator.fleet.learned import OWN_MANIFEST, Learned
from orchestrator.inventory.target import Target
from orchestrator.project.fleet_key import FleetKey
from orchestrator.store.database import text, writing
from orchestrator.store.hosts import MORE_FACTS, OF_FLEET, PUPPET_PACKAGE, Report, unpack
from orchestrator.withholding import Withholder

# By package, its version, or None if it is gone.
Agents = dict[str, str | None]

KEPT_REPORTS = 20
MOST_BYTES = 1 << 30
_KEPT_SOURCES = 20
_KEPT_AGENTS = 20
_MOST_LISTED = 1000
_MOST_BYTES_OF_FACTS = 1 << 20
_MOST_FACTS = 5000
# What goes first from a store that is too large: a tenth of the earlier reports, then of the hosts.
_SHRINKING = (
    """DELETE FROM reports WHERE id IN (
        SELECT id FROM reports WHERE id NOT IN (SELECT max(id) FROM reports GROUP BY host)
        ORDER BY id LIMIT (SELECT count(*) / 10 + 1 FROM reports))""",
    """DELETE FROM hosts WHERE id IN (
        SELECT id FROM hosts ORDER BY touched LIMIT (SELECT count(*) / 10 + 1 FROM hosts))""",
)


def _pack(value: Any) -> bytes:
    return zlib.compress(msgspec.json.encode(value), 1)


class HostWriter:
    def __init__(self, database: sqlite3.Connection, fleet: FleetKey) -> None:
        self._database = database
        self._execute = database.execute
        self._fleet = tuple(map(text, fleet))

    def write(
        self, target: Target, learned: Learned, report: Report | None, agents: Agents | None = None
    ) -> None:
        now = time.time()
        with writing(self._database):
            self._execute(
                """INSERT INTO hosts (project, inventory, name, certname, touched)
                VALUES (?, ?, ?, ?, ?) ON CONFLICT (project, inventory, name)
                DO UPDATE SET certname = excluded.certname, touched = excluded.touched""",
                (*self._fleet, target.name, text(target.certname), now),
            )
            query = f"SELECT id FROM hosts WHERE {OF_FLEET} AND name = ?"
            (host,) = self._execute(query, (*self._fleet, target.name)).fetchone()
            if learned.facts is not None:
                self._write_facts(host, learned, now)
            if agents:
                self._write_agents(host, agents, now)
            if report:
                self._write_report(host, report, Withholder(learned.secrets))
                self._write_catalog(host, learned, report, now)
                if not report.noop:
                    self._write_exports(host, learned)

    def trim(self) -> None:
        """SQLite uses the freed pages again, so the file stops growing."""
        with writing(self._database):
            self._drop_unused_catalogs()
            for statement in _SHRINKING:
                while self._bytes_used() > MOST_BYTES and self._execute(statement).rowcount:
                    self._drop_unused_catalogs()

    def _drop_unused_catalogs(self) -> None:
        self._execute(
            "DELETE FROM catalogs WHERE NOT EXISTS (SELECT 1 FROM hosts WHERE catalog = digest)"
        )

    def _bytes_used(self) -> int:
        pages, free, size = (
            int(self._execute(f"PRAGMA {name}").fetchone()[0])
            for name in ("page_count", "freelist_count", "page_size")
        )
        return (pages - free) * size

    def _write_facts(self, host: int, learned: Learned, now: float) -> None:
        earlier_own, earlier, agents = self._execute(
            "SELECT facts, module_facts, agents FROM hosts WHERE id = ?", (host,)
        ).fetchone()
        packages = list(filter(PUPPET_PACKAGE.search, msgspec.json.decode(agents)))
        had_agent = packages and earlier_own and "aio_agent_version" in unpack(earlier_own)
        if had_agent and "aio_agent_version" not in (learned.facts or {}):
            self._write_agents(host, dict.fromkeys(packages), now)
        # A run resolves only the Ruby facts that its code reads, so the others stay.
        of_modules = (unpack(earlier) if earlier else {}) | learned.module_facts
        withholder = Withholder(learned.secrets)
        own, of_modules = (_kept_facts(it, withholder) for it in (learned.facts or {}, of_modules))
        self._execute(
            """UPDATE hosts SET facts = ?, module_facts = ?, withholds_facts = ?, platform = ?,
            facts_time = ? WHERE id = ?""",
            (_pack(own), _pack(of_modules), withholder.count > 0, learned.platform, now, host),
        )

    def _write_agents(self, host: int, agents: Agents, now: float) -> None:
        (earlier,) = self._execute("SELECT agents FROM hosts WHERE id = ?", (host,)).fetchone()
        kept = {name: it for name, it in msgspec.json.decode(earlier).items() if name not in agents}
        kept |= {text(name)[:80]: (text(it)[:80], now) for name, it in agents.items() if it}
        listed = msgspec.json.encode(dict(list(kept.items())[-_KEPT_AGENTS:])).decode()
        self._execute("UPDATE hosts SET agents = ? WHERE id = ?", (listed, host))

    def _write_report(self, host: int, report: Report, withholder: Withholder) -> None:
        failed_first = sorted(report.resources, key=lambda each: each["status"] != "failed")
        listed = [
            each
            | {
                "resource": withholder.label(
                    each["resource"], is_command=each["resource"].startswith("Exec[")
                ),
                "file": each["file"] and text(each["file"]),
                "attributes": [withholder.label(name)[:80] for name in each["attributes"][:50]],
            }
            for each in failed_first[:_MOST_LISTED]
        ]
        version = report.config_version and withholder.label(report.config_version)
        row = report._asdict() | {
            "host": host,
            "config_version": version,
            "source": text(report.source),
            "summary": msgspec.json.encode(report.summary).decode(),
            "resources": _pack(listed),
        }
        self._execute(f"INSERT INTO reports ({', '.join(row)}) VALUES (:{', :'.join(row)})", row)
        # However many snippets follow, the last word of the project's manifest stays.
        self._execute(
            """DELETE FROM reports WHERE id IN (
                SELECT id FROM reports WHERE host = :host ORDER BY id DESC LIMIT -1 OFFSET :kept)
            AND id IS NOT (
                SELECT max(id) FROM reports WHERE host = :host AND source = :own AND is_whole)""",
            {"host": host, "kept": KEPT_REPORTS, "own": OWN_MANIFEST},
        )

    def _write_catalog(self, host: int, learned: Learned, report: Report, now: float) -> None:
        if learned.catalog is None:
            return
        # A snippet or a preview says less of what a host is than a run of the project's manifest.
        rank = 2 * (learned.source == OWN_MANIFEST) + (not report.noop)
        digest, packed = learned.catalog.digest, learned.catalog.packed_resources
        if self._execute(
            """UPDATE hosts SET catalog = ?, catalog_time = ?, catalog_rank = ?, environment = ?
            WHERE id = ? AND catalog_rank <= ?""",
            (digest, now, rank, report.environment, host, rank),
        ).rowcount:
            self._execute("INSERT OR IGNORE INTO catalogs VALUES (?, ?)", (digest, packed))

    def _write_exports(self, host: int, learned: Learned) -> None:
        """Other code's exports of other types stay, so that a snippet cannot empty a pool."""
        if learned.catalog is None:
            return
        source = text(learned.source)
        (listed,) = self._execute("SELECT sources FROM hosts WHERE id = ?", (host,)).fetchone()
        earlier = msgspec.json.decode(listed)
        if source != OWN_MANIFEST and OWN_MANIFEST in earlier:
            # An empty row tells that the project's own exports of the type may have been there.
            statement = "UPDATE exports SET resources = :no WHERE host = :host AND source = :source"
        else:
            statement = """DELETE FROM exports
            WHERE host = :host AND (source = :source OR resources = :no)"""
        self._execute(statement, {"host": host, "source": source, "no": _pack([])})
        self._database.executemany(
            "INSERT OR REPLACE INTO exports VALUES (?, ?, ?, ?)",
            [
                (host, name, source, it and _pack(it))
                for name, it in learned.catalog.exports.items()
            ],
        )
        others = [each for each in earlier if each != source]
        # However many snippets follow, it stays known that the project's manifest was applied.
        oldest = [each for each in others[:-_KEPT_SOURCES] if each == OWN_MANIFEST]
        listed = msgspec.json.encode([*oldest, *others[-_KEPT_SOURCES:], source]).decode()
        self._execute("UPDATE hosts SET sources = ? WHERE id = ?", (listed, host))


def _kept_facts(facts: dict[str, Any], withholder: Withholder) -> dict[str, Any]:
    kept = {withholder.label(name): withholder.named(name, value) for name, value in facts.items()}
    if len(msgspec.json.encode(kept)) <= _MOST_BYTES_OF_FACTS:
        return kept
    # The name of a fact that is too large stays, or the host would seem not to have it.
    withheld = withholder.withhold()
    fitting = dict.fromkeys(list(kept)[:_MOST_FACTS], withheld)
    if len(fitting) < len(kept):
        fitting[MORE_FACTS] = withheld
    sizes = {name: len(msgspec.json.encode(kept.get(name))) for name in fitting}
    room = _MOST_BYTES_OF_FACTS
    for name in sorted(fitting, key=sizes.__getitem__):
        room -= sizes[name]
        if room >= 0 and name in kept:
            fitting[name] = kept[name]
    return fitting
