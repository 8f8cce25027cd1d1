"""A loaded inventory. A target's data is resolved and checked only once it is selected."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from orchestrator.inventory.project import Project
from orchestrator.inventory.selection import Selector, name_some
from orchestrator.inventory.selector_terms import read_terms
from orchestrator.inventory.shapes import map_at
from orchestrator.inventory.target import Target
from orchestrator.inventory.target_data import TargetData, merge_data, read_data
from orchestrator.inventory.transport_config import TransportConfig, check_options, fold_config
from orchestrator.inventory.tree import Group, Member, Tree
from transports.options import Options


class Selection(NamedTuple):
    targets: list[Target]
    # About the inventory and these targets; the project's own are in `Project.warnings`.
    warnings: list[str]


class Inventory:
    def __init__(
        self, tree: Tree, source: str, exists: bool, project: Project, flags: Mapping[str, Any]
    ) -> None:
        self.tree = tree
        # The file's path, or $BOLT_INVENTORY.
        self.source = source
        # The same, for messages.
        self.origin = source if exists else f"the inventory ({source} does not exist)"
        self._project = project
        self._flags = flags
        self._warnings = list(tree.warnings)
        self._lost_flags: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
        self._group_data: dict[Group, TargetData] = {}
        self._inherited: dict[tuple[Group, ...], TargetData] = {}

    def select(self, selectors: Sequence[str], stray_arguments: Sequence[str] = ()) -> Selection:
        """The targets that the values of `--targets` name; never none.

        `@file` and `-` (stdin) are read here. `stray_arguments` are positional arguments that
        the command had no use for: any is an error, which says if the shell expanded a glob.
        """
        targets = [self._target(member) for member in self.members(selectors, stray_arguments)]
        return Selection(targets, self.take_warnings())

    def members(self, selectors: Sequence[str], stray_arguments: Sequence[str]) -> list[Member]:
        """As `select`, with nothing resolved."""
        tree = self.tree
        terms = read_terms(selectors, stray_arguments, {*tree.groups, *tree.members, *tree.aliases})
        return Selector(tree, self.origin, self._warnings).select(terms)

    def config(self, member: Member) -> TransportConfig:
        config = fold_config(
            member.name,
            member.uri,
            entries=[map_at(entry, "config") for entry in member.entries if "config" in entry],
            groups=[map_at(g.data, "config") for g in member.groups() if "config" in g.data],
            flags=self._flags,
            defaults=self._project.inventory_config,
        )
        for lost in config.lost_flags:
            self._lost_flags[lost][member.name] = None
        return config

    def options(self, member: Member, config: TransportConfig) -> Options:
        return check_options(member.name, member.position, config, self._project.directory)

    def data(self, member: Member) -> TargetData:
        groups = member.groups()
        if groups not in self._inherited:
            for group in groups:
                if group not in self._group_data:
                    self._group_data[group] = read_data(group.data, self._warnings)
            self._inherited[groups] = merge_data(self._group_data[group] for group in groups)
        own = [read_data(entry, self._warnings) for entry in member.entries]
        return merge_data([*own, self._inherited[groups]])

    def take_warnings(self) -> list[str]:
        """Those that have come up since the last call."""
        by_flag = defaultdict(list)
        for (flag, reason), names in self._lost_flags.items():
            by_flag[flag].append((reason, names))
        warnings = list(dict.fromkeys(self._warnings))
        for flag, losses in by_flag.items():
            warnings += [
                f"--{flag} has no effect on {name_some(list(names))}: {reason}."
                for reason, names in losses[:3]
            ]
            if others := sum(len(names) for _, names in losses[3:]):
                warnings.append(f"--{flag} is likewise overridden for {others} more.")
        self._warnings.clear()
        self._lost_flags.clear()
        return warnings

    def _target(self, member: Member) -> Target:
        config, data = self.config(member), self.data(member)
        return Target(
            name=member.name,
            transport=config.transport.value,
            options=self.options(member, config),
            uri=member.uri.text if member.uri else None,
            aliases=tuple(member.aliases),
            groups=tuple(group.name for group in member.groups()),
            vars=data.vars,
            facts=data.facts,
            features=data.features,
            ad_hoc=member.ad_hoc,
        )
