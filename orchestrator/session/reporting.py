"""Writing the page about the fleet."""

import contextlib
import os
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from orchestrator.errors import InputError, Position
from orchestrator.inventory.inventory import Inventory
from orchestrator.project.fleet_key import FleetKey
from orchestrator.report.fleet import Fleet
from orchestrator.report.page import render
from orchestrator.report.standing import STATUSES
from orchestrator.store.database import using_store


def write_report(
    key: FleetKey, inventory: Inventory, names: Sequence[str], path: Path, stale_after: float
) -> dict[str, Any]:
    if not stale_after > 0:
        raise InputError("--stale-after must be a number of hours above 0")
    groups = {}
    for name in names:
        member = inventory.tree.members.get(name)
        groups[name] = [it.name for it in member.groups() if it.parent] if member else []
    now = time.time()
    with using_store() as database:
        database.execute("BEGIN")  # A run that is going on must not shift the picture.
        fleet = Fleet(database, key, groups, now - stale_after * 3600)
    _replace(path, render(fleet, key.project.name, now, stale_after))
    statuses: dict[str, list[str]] = {status: [] for status in STATUSES}
    for host in fleet.hosts:
        statuses[host.standing.status].append(host.name)
    return {"path": os.path.abspath(path), "count": len(names), "statuses": statuses}


def _replace(path: Path, text: str) -> None:
    """A reader gets the old page or the new one. Only the owner may read it."""
    try:
        if path.exists() and not path.is_file():
            raise InputError("--html must name a plain file", Position(str(path)))
        real = Path(os.path.realpath(path))
        descriptor, draft = tempfile.mkstemp(prefix=".orch-report.", dir=real.parent)
        try:
            with open(descriptor, "wb") as file:
                file.write(text.encode())
                file.flush()
                os.fsync(descriptor)
            os.replace(draft, real)
        finally:
            with contextlib.suppress(FileNotFoundError):
                os.unlink(draft)
    except OSError as error:
        raise InputError(f"cannot write the page: {error.strerror}", Position(str(path))) from None
