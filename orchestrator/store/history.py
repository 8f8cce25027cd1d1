"""The record of runs. It is written as a run goes, so that a killed run leaves one.

It holds no output and no messages, since either may be secret.
"""

import sqlite3
import time
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from orchestrator.fleet.result import Outcome
from orchestrator.inventory.target import Target
from orchestrator.project.fleet_key import OWN_INVENTORY, FleetKey
from orchestrator.store.database import text, writing

KEPT_RUNS = 1000
KEPT_RESULTS = 200_000
# The outcome of a target whose turn has begun. It stays if the controller is killed.
UNFINISHED = "unfinished"
_OF_FLEET = f"project = ? AND coalesce(inventory, '{OWN_INVENTORY}') = ?"


class Run(NamedTuple):
    id: int
    project: str
    action: str
    object: str | None
    noop: int
    started: float
    ended: float | None
    # None for a run that format 1 recorded.
    inventory: str | None = None


class Entry(NamedTuple):
    target: str
    ad_hoc: int
    outcome: str
    may_have_changed: int
    kind: str | None
    summary: str | None
    state: str | None = None

    @property
    def status(self) -> str:
        return "success" if self.outcome == "succeeded" else "failure"


class History:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def begin(
        self, fleet: FleetKey, action: str, object: str | None, *, noop: bool, rerunnable: bool
    ) -> int:
        with writing(self._database):
            run = self._database.execute(
                """INSERT INTO runs (project, inventory, action, object, noop, rerunnable, started)
                VALUES (?, ?, ?, ?, ?, ?, ?)""",
                (*map(text, fleet), action, object and text(object), noop, rerunnable, time.time()),
            ).lastrowid
            assert run is not None
            self._database.execute(
                """DELETE FROM runs WHERE id <= ? OR id < (
                    SELECT run FROM results WHERE id <= (SELECT max(id) FROM results) - ?
                    ORDER BY id DESC LIMIT 1)""",
                (run - KEPT_RUNS, KEPT_RESULTS),
            )
        return run

    def expect(self, run: int, targets: Iterable[Target]) -> None:
        rows = ((run, each.name, each.ad_hoc, Outcome.NOT_STARTED.value) for each in targets)
        with writing(self._database):
            self._database.executemany(
                "INSERT OR IGNORE INTO results (run, target, ad_hoc, outcome) VALUES (?, ?, ?, ?)",
                rows,
            )

    def note(self, run: int, entry: Entry) -> None:
        self._database.execute(
            """UPDATE results SET outcome = ?, may_have_changed = ?, kind = ?, summary = ?,
            state = ? WHERE run = ? AND target = ?""",
            (*entry[2:], run, entry.target),
        )

    def end(self, run: int) -> None:
        self._database.execute("UPDATE runs SET ended = ? WHERE id = ?", (time.time(), run))

    def runs(self, project: Path | None, limit: int) -> list[Run]:
        """The newest first; of all projects if none is given."""
        return self._runs("? IS NULL OR project = ?", [project and text(project)] * 2, limit)

    def run(self, number: int) -> Run | None:
        return next(iter(self._runs("id = ?", [number], 1)), None)

    def last_rerunnable(self, project: Path) -> Run | None:
        return next(iter(self._runs("project = ? AND rerunnable", [text(project)], 1)), None)

    def entries(self, run: int) -> list[Entry]:
        query = f"SELECT {', '.join(Entry._fields)} FROM results WHERE run = ? ORDER BY id"
        return [Entry(*row) for row in self._database.execute(query, (run,))]

    def last_contacts(self, fleet: FleetKey) -> dict[str, float]:
        """By target, the start of the last run of any kind that is sure to have reached it."""
        query = f"""SELECT target, max(started) FROM results JOIN runs ON run = runs.id
        WHERE {_OF_FLEET} AND (outcome = 'succeeded' OR outcome = 'failed' AND may_have_changed)
        GROUP BY target"""
        return dict(self._database.execute(query, [*map(text, fleet)]))

    def runs_of_code(self, fleet: FleetKey, limit: int) -> list[Run]:
        """Those that applied or previewed Puppet code, the newest first."""
        condition = f"""{_OF_FLEET} AND (action = 'run'
        OR EXISTS (SELECT 1 FROM results WHERE run = runs.id AND state IS NOT NULL))"""
        return self._runs(condition, map(text, fleet), limit)

    def _runs(self, condition: str, values: Iterable[object], limit: int) -> list[Run]:
        query = f"SELECT {', '.join(Run._fields)} FROM runs WHERE {condition} ORDER BY id DESC"
        return [Run(*row) for row in self._database.execute(f"{query} LIMIT ?", (*values, limit))]
