"""The inventory as a plan sees it, with what the plan has added."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from orchestrator.errors import InputError
from orchestrator.inventory.inventory import Inventory
from orchestrator.inventory.tree import Group, Member, Tree
from orchestrator.language.secret_flow import remember
from orchestrator.language.values import flatten
from orchestrator.language.values.marks import marked
from orchestrator.plans.data import to_data
from orchestrator.plans.errors import PlanError
from orchestrator.plans.objects import TargetValue
from orchestrator.project.references import with_secrets_marked
from orchestrator.secrecy import Secrets
from orchestrator.yamlfiles import parse_yaml

_INVENTORY_ERROR = "bolt.inventory/validation-error"


class PlanTargets:
    def __init__(self, inventory: Inventory, warn: Callable[[str], None], secrets: Secrets) -> None:
        self._secrets = secrets
        self._inventory = inventory
        self._warn = warn
        self._known: dict[str, TargetValue] = {}

    def resolve(self, specification: Any) -> list[TargetValue]:
        """The targets of a TargetSpec, each once."""
        found: list[TargetValue] = []
        for item in flatten([specification]):
            if isinstance(item, TargetValue):
                found.append(item)
            else:
                found += self._select(item)
        return list(dict.fromkeys(found))

    def _select(self, text: str) -> list[TargetValue]:
        if text in self._known:
            return [self._known[text]]
        # On the command line these read a file or stdin. A plan's text may come from a target.
        if text == "-" or text.startswith("@"):
            raise PlanError(f"'{text}' is not the name of a target", _INVENTORY_ERROR)
        try:
            return [self._known.setdefault(str(each), each) for each in self._read(text)]
        except InputError as error:
            group = self._inventory.tree.groups.get(text)
            # Unlike a command, a plan can do with a group that is empty.
            if group and error.kind == "orch/no-such-target" and not any(group.members()):
                return []
            raise PlanError(str(error), error.kind) from None

    def _read(self, text: str) -> list[TargetValue]:
        """What the inventory says now, without what the plan has set."""
        inventory = self._inventory
        members = inventory.members([text], ())
        targets, warnings = inventory.select([text], needs_host=False)
        for warning in warnings:
            self._warn(warning)
        values = []
        for member, target in zip(members, targets, strict=True):
            written = inventory.config(member)
            config = {target.transport: to_data(written.values())}
            for key, setting in written.settings.items():
                if setting.is_secret and key in config[target.transport]:
                    config[target.transport][key] = marked(config[target.transport][key])
            remember([target.vars, target.stated_facts, config], self._secrets)
            values.append(TargetValue(target, {"transport": target.transport, **config}))
            if member.ad_hoc:
                self._enrol(member)
        return values

    def _enrol(self, member: Member) -> None:
        tree = self._inventory.tree
        if member.name not in tree.members:
            member.holders, member.ad_hoc = [tree.root], False
            tree.root.own_members.append(member)
            tree.members[member.name] = member

    def create(self, entry: dict[str, Any]) -> TargetValue:
        """A target from an inventory's entry. It takes the place of any other of its name."""
        tree = self._inventory.tree
        try:
            member = self._parse_entry(entry, "Target.new")
            if member.name in tree.groups:
                raise InputError(f"'{member.name}' is a group's name")
            if member.name in tree.members:
                new, member = member, tree.members[member.name]
                member.entries, member.uri = new.entries, new.uri
            else:
                self._enrol(member)
                tree.aliases |= dict.fromkeys(member.aliases, member)
            (self._known[member.name],) = self._read(member.name)
            return self._known[member.name]
        except InputError as error:
            raise PlanError(_without_position(str(error)), _INVENTORY_ERROR) from None

    def configure(self, value: TargetValue, config: Any) -> None:
        """Lay `config` over the target's own."""
        member = self._inventory.tree.members[str(value)]
        entries = member.entries
        try:
            own = self._parse_entry({"name": member.name, "config": config}, "set_config")
            with self._rereading(value):
                member.entries = [*own.entries, *entries]
        except InputError as error:
            member.entries = entries
            raise PlanError(_without_position(str(error)), _INVENTORY_ERROR) from None

    def add_to_group(self, value: TargetValue, name: str) -> None:
        group, member = self._group(name), self._inventory.tree.members[str(value)]
        if group not in member.holders:
            with self._rereading(value):
                member.holders.append(group)
                group.own_members.append(member)

    def remove_from_group(self, value: TargetValue, name: str) -> None:
        """It leaves the group's descendants too."""
        tree = self._inventory.tree
        group, member = self._group(name), tree.members[str(value)]
        if group is tree.root:
            raise PlanError("A target cannot be removed from the group 'all'", _INVENTORY_ERROR)
        with self._rereading(value):
            family = [group]
            for each in family:
                family += each.children
                each.own_members = [other for other in each.own_members if other is not member]
            member.holders = [each for each in member.holders if each not in family]
            if not member.holders:
                member.holders.append(tree.root)
                tree.root.own_members.append(member)

    def resolve_references(self, data: Any) -> Any:
        """`data` with each plugin's answer in the place of its reference."""
        try:
            holder = parse_yaml(_as_json([data]), "resolve_references")
            settled = self._inventory.plugins.settle(holder, 0)
        except InputError as error:
            raise PlanError(str(error), error.kind) from None
        answer = with_secrets_marked(settled, holder.sources[0])
        remember(answer, self._secrets)
        return answer

    def _parse_entry(self, entry: dict[str, Any], origin: str) -> Member:
        tree = Tree(parse_yaml(_as_json({"targets": [entry]}), origin), origin)
        for warning in tree.warnings:
            self._warn(_without_position(warning))
        (member,) = tree.members.values()
        return member

    def _group(self, name: str) -> Group:
        if name not in self._inventory.tree.groups:
            raise PlanError(f"The group '{name}' is not in the inventory", _INVENTORY_ERROR)
        return self._inventory.tree.groups[name]

    @contextmanager
    def _rereading(self, value: TargetValue) -> Iterator[None]:
        """The target follows a change to the inventory; what the plan has set on it stays."""
        before, now = self._read(str(value))[0].target, value.target
        yield
        (fresh,) = self._read(str(value))
        value.target, value.config = fresh.target, fresh.config
        added = tuple(each for each in now.features if each not in before.features)
        value.change(
            vars=fresh.target.vars | _changes(before.vars, now.vars),
            facts=fresh.target.facts | _changes(before.facts, now.facts),
            features=tuple(dict.fromkeys(fresh.target.features + added)),
            ad_hoc=now.ad_hoc,
        )


def _as_json(value: Any) -> str:
    return json.dumps(to_data(value, reveal=True), ensure_ascii=False)


def _without_position(message: str) -> str:
    """Lines and columns in a plan's entry are those of text that nobody wrote."""
    return re.sub(r"^(Target\.new|set_config):\d+:\d+:", r"\1:", message)


def _changes(before: dict[str, Any], now: dict[str, Any]) -> dict[str, Any]:
    return {key: item for key, item in now.items() if key not in before or before[key] != item}
