"""Choosing targets from the history with `--rerun`."""

from collections.abc import Callable

from orchestrator.errors import InputError
from orchestrator.inventory.inventory import Inventory
from orchestrator.project.fleet_key import FleetKey


def rerun_selector(
    fleet: FleetKey,
    inventory: Inventory,
    wanted: str,
    number: int | None,
    warn: Callable[[str], None],
) -> str:
    """The targets that `--rerun` asks for, of the run with that number or else of the last."""
    from orchestrator.store.database import text, using_store  # Loads SQLite.
    from orchestrator.store.history import History

    project = fleet.project
    with using_store() as database:
        store = History(database)
        run = store.run(number) if number else store.last_rerunnable(project)
        if run is None and number:
            raise InputError(f"the history has no run {number}", hint="See 'orch history'.")
        if run is None:
            raise InputError(f"--rerun finds no earlier run in {project}")
        if run.project != text(project):
            raise InputError(f"run {run.id} belongs to another project, {run.project}")
        entries = store.entries(run.id)
    if run.ended is None:
        warn(f"run {run.id} was killed or is still going")
    names = []
    for entry in entries:
        if wanted not in ("all", entry.status, entry.state):
            continue
        if not entry.ad_hoc and run.inventory not in (None, fleet.inventory):
            raise InputError(
                f"the targets of run {run.id} are those of {run.inventory}, not {fleet.inventory}",
                hint="Give the same inventory, or name another run with --from-run.",
            )
        if entry.ad_hoc or entry.target in inventory.tree.members:
            names.append(entry.target)
        else:
            warn(f"{entry.target} is left out: it is not in {inventory.origin}")
    if not names:
        raise InputError(f"--rerun {wanted} selects no target of run {run.id}")
    # The last comma keeps a lone name from being taken for a file.
    return ",".join(names) + ","
