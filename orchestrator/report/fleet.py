"""Reading from the store all that the page says of hosts and runs."""

import sqlite3
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from orchestrator.fleet.learned import OWN_MANIFEST
from orchestrator.project.fleet_key import FleetKey
from orchestrator.report.standing import Standing, standing, status_of
from orchestrator.store.history import History, Run
from orchestrator.store.hosts import PUPPET_PACKAGE, Hosts, Report, StoredHost

CHARTED_RUNS = 30
_SHOWN_FACTS = {
    "FQDN": "networking.fqdn",
    "Address": "networking.ip",
    "Release": "os.release.full",
    "Kernel": "kernelrelease",
    "Architecture": "os.architecture",
    "Processors": "processors.count",
    "Memory": "memory.system.total",
}
FACT_LABELS = tuple(_SHOWN_FACTS)
_COUNTED = {"failed": "failed", "noop": "would change", "changed": "changed", "skipped": "skipped"}


class Visit(NamedTuple):
    """A report in short. Hosts that fared alike in a run have equal ones."""

    run: int
    status: str
    code: str
    figures: str


@dataclass
class Host:
    name: str
    groups: list[str]
    standing: Standing
    seen: float | None
    os: str = "not known"
    agents: list[str] = field(default_factory=lambda: ["not known"])
    facts: list[str] = field(default_factory=list)
    visits: list[Visit] = field(default_factory=list)


class Fleet:
    def __init__(
        self,
        database: sqlite3.Connection,
        key: FleetKey,
        groups: Mapping[str, list[str]],
        stale_before: float,
    ) -> None:
        """`groups` has the hosts to show, by name."""
        history, self._store = History(database), Hosts(database, key)
        self._stale_before = stale_before
        self._visits: dict[Visit, Visit] = {}
        # When each run first reached a host. The history may have dropped the run itself.
        self.run_times: dict[int, float] = {}
        stored, contacts = self._store.all(), history.last_contacts(key)
        self.hosts = [
            self._host(name, groups[name], stored.get(name), contacts.get(name)) for name in groups
        ]
        runs = reversed(history.runs_of_code(key, CHARTED_RUNS))
        tallies = ((run, _tally(history, run, groups)) for run in runs)
        self.runs = [(run, tally) for run, tally in tallies if tally]

    def _host(
        self, name: str, groups: list[str], stored: StoredHost | None, contact: float | None
    ) -> Host:
        seen = max(filter(None, [contact, stored and stored.facts_time]), default=None)
        host = Host(name, groups, Standing("no-report" if seen else "never-seen", []), seen)
        if stored is None:
            return host
        found = self._store.facts(stored)
        facts = found.own if found else {}
        host.os = f"{_fact(facts, 'os.name')} {_fact(facts, 'os.release.major')}".strip() or host.os
        host.facts = [_fact(facts, path) for path in _SHOWN_FACTS.values()]
        host.agents = _agents(stored, facts, self._store.agents(stored))
        if reports := list(self._store.reports(stored)):
            host.standing = standing(reports, self._stale_before)
            host.visits = list(map(self._visit, reports))
        return host

    def _visit(self, report: Report) -> Visit:
        run, summary = report.run, report.summary
        self.run_times[run] = min(report.started, self.run_times.get(run, report.started))
        counts = [f"{summary[name]} {word}" for name, word in _COUNTED.items() if summary.get(name)]
        if summary:
            counts.append(f"{summary.get('total', 0)} in all")
        if summary.get("left_out"):
            counts.append(f"{summary['left_out']} left out by tags")
        figures = ", ".join(counts) or report.kind or ""
        visit = Visit(run, status_of(report.status), _code(report), figures)
        return self._visits.setdefault(visit, visit)


def _code(report: Report) -> str:
    kind, _, path = report.source.partition(":")
    names = {OWN_MANIFEST: "the project's manifest", "snippet": "a snippet", "block": "a plan"}
    words = ["Preview" if report.noop else "Run"]
    if report.source:
        words.append(f"of {names.get(kind) or Path(path).name}")
    if report.environment not in (None, "production"):
        words.append(f"in {report.environment}")
    if report.config_version:
        words.append(f"at {report.config_version[:40]}")
    return " ".join(words)


def _tally(history: History, run: Run, names: Collection[str]) -> Counter[str]:
    def status(outcome: str, state: str | None) -> str:
        if outcome in ("not-started", "unfinished"):
            return "no-report"
        return state or "unchanged" if outcome == "succeeded" else status_of(outcome)

    entries = history.entries(run.id)
    return Counter(status(it.outcome, it.state) for it in entries if it.target in names)


def _fact(facts: Any, path: str) -> str:
    """A host may give anything in the place of a fact."""
    for name in path.split("."):
        facts = facts.get(name) if isinstance(facts, dict) else None
    return str(facts)[:200] if isinstance(facts, str | int | float) else ""


def _agents(
    host: StoredHost, facts: dict[str, Any], upgraded: dict[str, tuple[str, float]]
) -> list[str]:
    """The fact `puppetversion` is no help: it is the release that orch follows."""
    agents = {name: version for name, (version, _) in upgraded.items()}
    if version := _fact(facts, "aio_agent_version"):
        puppets = {name: it for name, it in upgraded.items() if PUPPET_PACKAGE.search(name)}
        still_true = [
            when > (host.facts_time or 0) or found.partition("-")[0] == version
            for found, when in puppets.values()
        ]
        if not any(still_true):
            agents = {name: it for name, it in agents.items() if name not in puppets}
            agents["Puppet or OpenVox"] = version
    has_looked = bool(facts) and host.platform == "posix"
    listed = [f"{name} {version}" for name, version in agents.items()]
    return listed or ["none found" if has_looked else "not known"]
