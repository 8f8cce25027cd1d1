"""Finding and reading a project's inventory."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from orchestrator.inventory.inventory import Inventory
from orchestrator.inventory.project import Project


def load_inventory(
    project: Project, path: Path | None = None, overrides: Mapping[str, Any] | None = None
) -> Inventory:
    """Read `$BOLT_INVENTORY`, else `path`, else the project's inventory.yaml.

    `overrides` holds the connection flags under Bolt's option names, such as
    `{"transport": "ssh", "user": "deploy", "run-as": "root", "host-key-check": False}`.
    None means "not given". Each applies to the transports that have such an option.
    """
    raise NotImplementedError
