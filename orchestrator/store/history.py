"""The record of runs, in SQLite. It is written as a run goes, so that a killed run leaves one.

Format 1, kept in `user_version`. It holds no output and no messages, since either may be secret.
"""

import contextlib
import os
import sqlite3
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from orchestrator.errors import OrchError
from orchestrator.fleet.result import Outcome
from orchestrator.inventory.target import Target

FORMAT_VERSION = 1
KEPT_RUNS = 1000
KEPT_RESULTS = 200_000
_BUSY_SECONDS = 10
_SCHEMA = (
    """CREATE TABLE runs (
        id INTEGER PRIMARY KEY AUTOINCREMENT, project TEXT NOT NULL, action TEXT NOT NULL,
        object TEXT, noop INTEGER NOT NULL, rerunnable INTEGER NOT NULL,
        started REAL NOT NULL, ended REAL)""",
    """CREATE TABLE results (
        id INTEGER PRIMARY KEY, run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
        target TEXT NOT NULL, ad_hoc INTEGER NOT NULL, outcome TEXT NOT NULL,
        may_have_changed INTEGER NOT NULL DEFAULT 0, kind TEXT, summary TEXT,
        UNIQUE (run, target))""",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)
# The outcome of a target whose turn has begun. It stays if the controller is killed.
UNFINISHED = "unfinished"


class HistoryError(OrchError):
    kind = "orch/history-error"


class Run(NamedTuple):
    id: int
    project: str
    action: str
    object: str | None
    noop: int
    started: float
    ended: float | None


class Entry(NamedTuple):
    target: str
    ad_hoc: int
    outcome: str
    may_have_changed: int
    kind: str | None
    summary: str | None

    @property
    def status(self) -> str:
        return "success" if self.outcome == "succeeded" else "failure"


def history_path() -> Path:
    if chosen := os.environ.get("ORCH_HISTORY"):
        return Path(chosen)
    import platformdirs

    return platformdirs.user_state_path("orch") / "history.sqlite3"


class History:
    """Its methods raise sqlite3.Error or OSError; whether that ends orch is the caller's choice."""

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        # SQLite gives its side files the mode of this one.
        os.close(os.open(path, os.O_RDWR | os.O_CREAT, 0o600))
        self._database = sqlite3.connect(
            path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )
        try:
            self._prepare(path)
        except BaseException:
            self.close()
            raise

    def _prepare(self, path: Path) -> None:
        execute = self._database.execute
        execute("PRAGMA foreign_keys = ON")
        # A record survives a killed process without waiting for the disk.
        execute("PRAGMA synchronous = NORMAL")
        with self._database:
            execute("BEGIN IMMEDIATE")
            (version,) = execute("PRAGMA user_version").fetchone()
            if version > FORMAT_VERSION:
                raise HistoryError(f"{path} was written by a newer orch")
            for statement in () if version else _SCHEMA:
                execute(statement)
        try:
            execute("PRAGMA journal_mode = WAL")
        except sqlite3.OperationalError as error:
            # Switching does not wait for other processes; one of them will manage it.
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise

    def close(self) -> None:
        self._database.close()

    def begin(
        self, project: Path, action: str, object: str | None, *, noop: bool, rerunnable: bool
    ) -> int:
        with self._database:
            self._database.execute("BEGIN IMMEDIATE")
            run = self._database.execute(
                "INSERT INTO runs VALUES (NULL, ?, ?, ?, ?, ?, ?, NULL)",
                (_text(project), action, object and _text(object), noop, rerunnable, time.time()),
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
        with self._database:
            self._database.execute("BEGIN IMMEDIATE")
            self._database.executemany(
                "INSERT OR IGNORE INTO results (run, target, ad_hoc, outcome) VALUES (?, ?, ?, ?)",
                rows,
            )

    def note(self, run: int, entry: Entry) -> None:
        self._database.execute(
            """UPDATE results SET outcome = ?, may_have_changed = ?, kind = ?, summary = ?
            WHERE run = ? AND target = ?""",
            (*entry[2:], run, entry.target),
        )

    def end(self, run: int) -> None:
        self._database.execute("UPDATE runs SET ended = ? WHERE id = ?", (time.time(), run))

    def runs(self, project: Path | None, limit: int) -> list[Run]:
        """The newest first; of all projects if none is given."""
        return self._runs("? IS NULL OR project = ?", [project and _text(project)] * 2, limit)

    def run(self, number: int) -> Run | None:
        return next(iter(self._runs("id = ?", [number], 1)), None)

    def last_rerunnable(self, project: Path) -> Run | None:
        return next(iter(self._runs("project = ? AND rerunnable", [_text(project)], 1)), None)

    def entries(self, run: int) -> list[Entry]:
        query = f"SELECT {', '.join(Entry._fields)} FROM results WHERE run = ? ORDER BY id"
        return [Entry(*row) for row in self._database.execute(query, (run,))]

    def _runs(self, condition: str, values: Iterable[object], limit: int) -> list[Run]:
        query = f"SELECT {', '.join(Run._fields)} FROM runs WHERE {condition} ORDER BY id DESC"
        return [Run(*row) for row in self._database.execute(f"{query} LIMIT ?", (*values, limit))]


def _text(value: object) -> str:
    return str(value).encode(errors="backslashreplace").decode()


@contextlib.contextmanager
def reading_history() -> Iterator[History]:
    try:
        with contextlib.closing(History(history_path())) as store:
            yield store
    except (sqlite3.Error, OSError) as error:
        raise HistoryError(f"cannot read the history in {history_path()}: {error}") from None
