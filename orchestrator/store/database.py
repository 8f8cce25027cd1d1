"""The store's SQLite file. Its format is kept in `user_version`, and older ones are migrated."""

import contextlib
import os
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from orchestrator.errors import OrchError

_BUSY_SECONDS = 10
# The statements that lead to format 1, then to format 2. Those of a release never change.
_STEPS = (
    (
        """CREATE TABLE runs (
        id INTEGER PRIMARY KEY AUTOINCREMENT, project TEXT NOT NULL, action TEXT NOT NULL,
        object TEXT, noop INTEGER NOT NULL, rerunnable INTEGER NOT NULL,
        started REAL NOT NULL, ended REAL)""",
        """CREATE TABLE results (
        id INTEGER PRIMARY KEY, run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
        target TEXT NOT NULL, ad_hoc INTEGER NOT NULL, outcome TEXT NOT NULL,
        may_have_changed INTEGER NOT NULL DEFAULT 0, kind TEXT, summary TEXT,
        UNIQUE (run, target))""",
    ),
    (
        "ALTER TABLE runs ADD COLUMN inventory TEXT",
        "ALTER TABLE results ADD COLUMN state TEXT",
        """UPDATE results SET state = CASE
        WHEN summary GLOB '[0-9]* changed*' THEN 'changed'
        WHEN summary GLOB '*[0-9] noop*' OR summary GLOB '*[0-9] deferred*' THEN 'drifted'
        WHEN summary GLOB 'no changes*' AND outcome = 'succeeded' THEN 'unchanged' END""",
        # Each BLOB is JSON, compressed with zlib.
        "CREATE TABLE catalogs (digest TEXT PRIMARY KEY, resources BLOB NOT NULL)",
        """CREATE TABLE hosts (
        id INTEGER PRIMARY KEY, project TEXT NOT NULL, inventory TEXT NOT NULL,
        name TEXT NOT NULL, certname TEXT NOT NULL,
        touched REAL NOT NULL, environment TEXT, platform TEXT, facts_time REAL,
        withholds_facts INTEGER NOT NULL DEFAULT 0, catalog TEXT, catalog_time REAL,
        catalog_rank INTEGER NOT NULL DEFAULT 0, sources TEXT NOT NULL DEFAULT '[]',
        agents TEXT NOT NULL DEFAULT '{}', facts BLOB, module_facts BLOB,
        UNIQUE (project, inventory, name))""",
        "CREATE INDEX hosts_by_catalog ON hosts (catalog)",
        """CREATE TABLE reports (
        id INTEGER PRIMARY KEY, host INTEGER NOT NULL REFERENCES hosts ON DELETE CASCADE,
        run INTEGER NOT NULL, started REAL NOT NULL, seconds REAL NOT NULL, noop INTEGER NOT NULL,
        status TEXT NOT NULL, kind TEXT, environment TEXT, config_version TEXT,
        source TEXT NOT NULL, is_whole INTEGER NOT NULL,
        summary TEXT NOT NULL, resources BLOB NOT NULL)""",
        "CREATE INDEX reports_by_host ON reports (host, id)",
        """CREATE TABLE exports (
        host INTEGER NOT NULL REFERENCES hosts ON DELETE CASCADE, type TEXT NOT NULL,
        source TEXT NOT NULL, resources BLOB, PRIMARY KEY (host, type))""",
    ),
)
FORMAT_VERSION = len(_STEPS)


class StoreError(OrchError):
    kind = "orch/history-error"


def store_path() -> Path:
    if chosen := os.environ.get("ORCH_HISTORY"):
        return Path(chosen)
    import platformdirs

    return platformdirs.user_state_path("orch") / "history.sqlite3"


def open_database(path: Path) -> sqlite3.Connection:
    """Its use raises sqlite3.Error or OSError; whether that ends orch is the caller's choice."""
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    # SQLite gives its side files the mode of this one. Closing any descriptor of the file would
    # drop the locks that this process holds on it, so one that exists is left alone.
    if not path.exists():
        os.close(os.open(path, os.O_RDWR | os.O_CREAT, 0o600))
    database = sqlite3.connect(
        path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False
    )
    try:
        _prepare(database, path)
    except BaseException:
        database.close()
        raise
    return database


def _prepare(database: sqlite3.Connection, path: Path) -> None:
    database.execute("PRAGMA foreign_keys = ON")
    # A record survives a killed process without waiting for the disk.
    database.execute("PRAGMA synchronous = NORMAL")
    with writing(database):
        (version,) = database.execute("PRAGMA user_version").fetchone()
        if version > FORMAT_VERSION:
            raise StoreError(f"{path} was written by a newer orch")
        for reached, statements in enumerate(_STEPS[version:], version + 1):
            for statement in (*statements, f"PRAGMA user_version = {reached}"):
                database.execute(statement)
    try:
        database.execute("PRAGMA journal_mode = WAL")
    except sqlite3.OperationalError as error:
        # Switching does not wait for other processes; one of them will manage it.
        if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
            raise


@contextlib.contextmanager
def writing(database: sqlite3.Connection) -> Iterator[None]:
    with database:
        database.execute("BEGIN IMMEDIATE")
        yield


@contextlib.contextmanager
def using_store() -> Iterator[sqlite3.Connection]:
    """For a call that cannot do without the store."""
    try:
        with contextlib.closing(open_database(store_path())) as database:
            yield database
    except (sqlite3.Error, OSError) as error:
        raise StoreError(f"cannot read the history in {store_path()}: {error}") from None


def text(value: object) -> str:
    """SQLite refuses the surrogates that stand for a file name's stray bytes."""
    return str(value).encode(errors="backslashreplace").decode()
