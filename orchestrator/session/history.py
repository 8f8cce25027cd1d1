"""Earlier runs, as JSON data."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from orchestrator.errors import InputError
from orchestrator.project.fleet_key import FleetKey
from orchestrator.store.database import using_store
from orchestrator.store.history import Entry, History, Run


def read_history(project: Path | None, wanted: int | str | None, limit: int) -> dict[str, Any]:
    with using_store() as database:
        store = History(database)
        runs = store.runs(project, limit)
        if wanted is None:
            return {"runs": [_overview(run, store.entries(run.id)) for run in runs]}
        if wanted == "last":
            run = runs[0] if runs else None
        else:
            run = store.run(wanted) if isinstance(wanted, int) and wanted < 1 << 63 else None
        if run is None:
            raise InputError("the history has no such run", hint="See 'orch history'.")
        entries = store.entries(run.id)
    return _overview(run, entries) | {"items": list(map(_item, entries))}


def forget_hosts(fleet: FleetKey, names: Sequence[str]) -> dict[str, Any]:
    from orchestrator.store.hosts import Hosts

    with using_store() as database:
        hosts = Hosts(database, fleet)
        if unknown := sorted(set(names) - hosts.all().keys()):
            raise InputError(
                f"the store has no host named {', '.join(unknown)} for {fleet.inventory}"
            )
        return {"forgotten": [name for name in names if hosts.forget(name)]}


def _overview(run: Run, entries: list[Entry]) -> dict[str, Any]:
    return run._asdict() | {
        "noop": bool(run.noop),
        "started": _time(run.started),
        "ended": run.ended and _time(run.ended),
        "target_count": len(entries),
        "outcomes": dict(Counter(entry.outcome for entry in entries)),
        "states": dict(Counter(it.state for it in entries if it.state and it.status == "success")),
    }


def _item(entry: Entry) -> dict[str, Any]:
    return {
        "target": entry.target,
        "status": entry.status,
        "outcome": entry.outcome,
        "may_have_changed": bool(entry.may_have_changed),
        "kind": entry.kind,
        "summary": entry.summary,
        "state": entry.state,
    }


def _time(seconds: float) -> str:
    return datetime.fromtimestamp(round(seconds)).astimezone().isoformat()
