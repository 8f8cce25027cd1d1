"""Whose hosts the store means. Two inventories of a project may both have a `web1`."""

import os
from pathlib import Path
from typing import NamedTuple

OWN_INVENTORY = "inventory.yaml"


class FleetKey(NamedTuple):
    project: Path
    inventory: str = OWN_INVENTORY


def inventory_name(project: Path, given: Path | None) -> str:
    """The same for every spelling of a file's path, and whatever the file holds."""
    path = given or project / OWN_INVENTORY
    if not os.path.isfile(path):
        return OWN_INVENTORY if given is None else os.path.abspath(given)
    real, folder = Path(os.path.realpath(path)), os.path.realpath(project)
    return str(real.relative_to(folder) if real.is_relative_to(folder) else real)
