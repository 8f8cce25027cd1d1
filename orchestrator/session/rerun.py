"""Choosing targets from the history with `--rerun`."""

from collections.abc import Callable
from pathlib import Path

from orchestrator.errors import InputError
from orchestrator.inventory.inventory import Inventory


def rerun_selector(
    project: Path, inventory: Inventory, wanted: str, warn: Callable[[str], None]
) -> str:
    """The targets of the project's last run that `--rerun` asks for."""
    from orchestrator.store.history import reading_history  # Loads SQLite.

    with reading_history() as store:
        run = store.last_rerunnable(project)
        if run is None:
            raise InputError(f"--rerun finds no earlier run in {project}")
        entries = store.entries(run.id)
    if run.ended is None:
        warn(f"run {run.id} was killed or is still going")
    names = []
    for entry in entries:
        if wanted not in ("all", entry.status):
            continue
        if entry.ad_hoc or entry.target in inventory.tree.members:
            names.append(entry.target)
        else:
            warn(f"{entry.target} is left out: it is not in {inventory.origin}")
    if not names:
        raise InputError(f"--rerun {wanted} selects no target of run {run.id}")
    # The last comma keeps a lone name from being taken for a file.
    return ",".join(names) + ","
