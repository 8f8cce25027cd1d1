"""A loaded inventory."""

from collections.abc import Sequence
from typing import NamedTuple

from orchestrator.inventory.target import Target


class Selection(NamedTuple):
    targets: list[Target]
    # About the inventory and these targets; the project's own are in `Project.warnings`.
    warnings: list[str]


class Inventory:
    def select(self, selectors: Sequence[str], stray_arguments: Sequence[str] = ()) -> Selection:
        """The targets that the values of `--targets` name; never none.

        `@file` and `-` (stdin) are read here. `stray_arguments` are positional arguments that
        the command had no use for: any is an error, which says if the shell expanded a glob.
        """
        raise NotImplementedError
