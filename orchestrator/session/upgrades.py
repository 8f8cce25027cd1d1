"""From the flags of `upgrade-agent` to its action."""

import os
from collections.abc import Callable

from orchestrator.actions.upgrade.action import Upgrade
from orchestrator.actions.upgrade.planning import plan_upgrades
from orchestrator.actions.upgrade.settings import from_flags
from orchestrator.fleet.action import Action
from orchestrator.folding import fold_names
from orchestrator.inventory.target import Target
from orchestrator.project.settings import Project
from orchestrator.session.core import MakeAction
from orchestrator.session.flags import Flags, UpgradeFlags, split_flags


def prepare_upgrade(
    project: Project, given: UpgradeFlags, warn: Callable[[str], None]
) -> tuple[Flags, MakeAction]:
    flags, own = split_flags(given, UpgradeFlags)
    noop = own.pop("noop", False)
    settings = from_flags(own, os.environ)

    def make(_: object, targets: list[Target]) -> Action:
        plans, warnings = plan_upgrades(targets, settings, project.directory, noop=noop)
        for warning, names in warnings.items():
            warn(f"{warning} for {', '.join(fold_names(names))}")
        return Upgrade(plans)

    return flags, make
