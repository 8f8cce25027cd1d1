"""A loaded inventory. A target's data is resolved and checked only once it is selected."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from orchestrator.inventory.names import NameEntry, TargetNames, name_entry
from orchestrator.inventory.plugins.resolver import Resolver
from orchestrator.inventory.selection import Selector, name_some
from orchestrator.inventory.selector_terms import read_terms
from orchestrator.inventory.shard import Shard
from orchestrator.inventory.target import Target
from orchestrator.inventory.target_data import TargetData, merge_data, read_data
from orchestrator.inventory.transport_config import TransportConfig, check_options, fold_config
from orchestrator.inventory.tree import Group, Member, Tree
from orchestrator.project.settings import Project
from orchestrator.project.shapes import as_map, map_at
from orchestrator.yamlfiles import YamlMap
from transports.options import Options


class Selection(NamedTuple):
    targets: list[Target]
    # About the inventory and these targets; the project's own are in `Project.warnings`.
    warnings: list[str]


class Inventory:
    def __init__(
        self,
        tree: Tree,
        source: str,
        exists: bool,
        project: Project,
        flags: Mapping[str, Any],
        plugins: Resolver,
    ) -> None:
        self.tree = tree
        # The file's path, or $BOLT_INVENTORY.
        self.source = source
        # The same, for messages.
        self.origin = source if exists else f"the inventory ({source} does not exist)"
        self.plugins = plugins
        self._project = project
        self._flags = flags
        self._targets: dict[Member, Target] = {}
        self._names = TargetNames(lambda: tree.members, lambda name: name_entry(tree.members[name]))
        self._warnings = list(tree.warnings)
        self._lost_flags: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
        self._group_data: dict[tuple[Group, str | None], TargetData] = {}
        self._inherited: dict[tuple[tuple[Group, ...], str | None], TargetData] = {}

    def select(
        self,
        selectors: Sequence[str],
        stray_arguments: Sequence[str] = (),
        shard: Shard | None = None,
        *,
        needs_host: bool = True,
    ) -> Selection:
        """The targets that the values of `--targets` name. Only a shard can have none.

        `@file` and `-` (stdin) are read here. `stray_arguments` are positional arguments that
        the command had no use for: any is an error, which says if the shell expanded a glob.
        """
        members = self.narrow(self.members(selectors, stray_arguments), shard)
        targets = [self._target(member, needs_host) for member in members]
        return Selection(targets, self.take_warnings())

    def members(self, selectors: Sequence[str], stray_arguments: Sequence[str]) -> list[Member]:
        """As `select`, with nothing resolved."""
        tree = self.tree
        terms = read_terms(selectors, stray_arguments, {*tree.groups, *tree.members, *tree.aliases})
        return Selector(tree, self.origin, self._warnings).select(terms)

    def narrow(self, members: list[Member], shard: Shard | None) -> list[Member]:
        if shard is None:
            return members
        held = [member for member in members if shard.holds(member.name)]
        if members and not held:
            self._warnings.append(
                f"Shard {shard} is empty: it holds none of the {len(members)} selected."
            )
        return held

    def name_entries(self) -> dict[str, NameEntry]:
        return {name: name_entry(member) for name, member in self.tree.members.items()}

    def variable_names(self) -> set[str]:
        """Of the variables and facts that any target has."""
        every = (self.data(member) for member in self.tree.members.values())
        return {name for data in every for name in (*data.vars, *data.facts)}

    def config(self, member: Member) -> TransportConfig:
        config = fold_config(
            member.name,
            member.uri,
            entries=self._configs(member.entries),
            groups=self._configs([group.data for group in member.groups()]),
            flags=self._flags,
            defaults=[
                as_map(self.plugins.outermost(config), config.position, "'inventory-config'")
                for config in self._project.inventory_config
            ],
            plugins=self.plugins,
        )
        for lost in config.lost_flags:
            self._lost_flags[lost][member.name] = None
        return config

    def options(self, member: Member, config: TransportConfig, needs_host: bool = True) -> Options:
        folder = self._project.directory
        return check_options(member.name, member.position, config, folder, needs_host=needs_host)

    def data(self, member: Member, mask: str | None = None) -> TargetData:
        """With `mask`, that text stands for each var and fact that a plugin gave."""
        groups, known = member.groups(), self._group_data
        if (groups, mask) not in self._inherited:
            for group in groups:
                if (group, mask) not in known:
                    known[group, mask] = read_data(group.data, self.plugins, self._warnings, mask)
            self._inherited[groups, mask] = merge_data(known[group, mask] for group in groups)
        own = [read_data(entry, self.plugins, self._warnings, mask) for entry in member.entries]
        return merge_data([*own, self._inherited[groups, mask]])

    def take_warnings(self) -> list[str]:
        """Those that have come up since the last call."""
        by_flag = defaultdict(list)
        for (flag, reason), names in self._lost_flags.items():
            by_flag[flag].append((reason, names))
        warnings = list(dict.fromkeys(self._warnings + self.plugins.warnings))
        for flag, losses in by_flag.items():
            warnings += [
                f"--{flag} has no effect on {name_some(list(names))}: {reason}."
                for reason, names in losses[:3]
            ]
            if others := sum(len(names) for _, names in losses[3:]):
                warnings.append(f"--{flag} is likewise overridden for {others} more.")
        self._warnings.clear()
        self.plugins.warnings.clear()
        self._lost_flags.clear()
        return warnings

    def target(self, member: Member, *, needs_host: bool = True) -> Target:
        """Resolved once. A plan, which changes members and can give one its host, uses `select`."""
        if member not in self._targets:
            target = self._target(member, needs_host)
            if target.lacks_host:
                return target
            self._targets[member] = target
        return self._targets[member]

    def _configs(self, places: Sequence[YamlMap]) -> list[YamlMap]:
        return [
            map_at(place, "config")
            for place in places
            if self.plugins.open(place, "config") is not None
        ]

    def _target(self, member: Member, needs_host: bool) -> Target:
        config, data = self.config(member), self.data(member)
        return Target(
            name=member.name,
            transport=config.transport.value,
            options=self.options(member, config, needs_host),
            uri=member.uri.text if member.uri else None,
            aliases=tuple(member.aliases),
            groups=tuple(group.name for group in member.groups()),
            vars=data.vars,
            facts=data.facts,
            features=data.features,
            ad_hoc=member.ad_hoc,
            var_positions=data.var_positions,
            stated_facts=data.facts,
            other_owner=partial(self._names.other_owner, member.name),
        )
