"""The inventory as a plan sees it, with what the plan has added."""

import json
from collections.abc import Callable
from typing import Any

from orchestrator.errors import InputError
from orchestrator.inventory.inventory import Inventory
from orchestrator.inventory.tree import Member, Tree
from orchestrator.language.values import flatten
from orchestrator.plans.data import to_data
from orchestrator.plans.objects import TargetValue
from orchestrator.plans.plan import PlanError
from orchestrator.yamlfiles import parse_yaml

_INVENTORY_ERROR = "bolt.inventory/validation-error"


class PlanTargets:
    def __init__(self, inventory: Inventory, warn: Callable[[str], None]) -> None:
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
        targets, warnings = inventory.select([text])
        for warning in warnings:
            self._warn(warning)
        values = []
        for member, target in zip(members, targets, strict=True):
            config = {target.transport: to_data(inventory.config(member).values())}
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
        text = json.dumps({"targets": [to_data(entry, reveal=True)]}, ensure_ascii=False)
        try:
            own = Tree(parse_yaml(text, "Target.new"), "Target.new")
            (member,) = own.members.values()
            if own.warnings or member.name in tree.groups:
                raise InputError("\n".join(own.warnings) or f"'{member.name}' is a group's name")
            if member.name in tree.members:
                new, member = member, tree.members[member.name]
                member.entries, member.uri = new.entries, new.uri
            else:
                self._enrol(member)
                tree.aliases |= own.aliases
            (self._known[member.name],) = self._read(member.name)
            return self._known[member.name]
        except InputError as error:
            raise PlanError(str(error), _INVENTORY_ERROR) from None

    def add_to_group(self, value: TargetValue, name: str) -> None:
        """The target gains the group's data; what the plan has set on it stays."""
        tree = self._inventory.tree
        if name not in tree.groups:
            raise PlanError(f"The group '{name}' is not in the inventory", _INVENTORY_ERROR)
        group, member = tree.groups[name], tree.members[str(value)]
        if group in member.holders:
            return
        before, now = self._read(member.name)[0].target, value.target
        member.holders.append(group)
        group.own_members.append(member)
        (fresh,) = self._read(member.name)
        value.target, value.config = fresh.target, fresh.config
        value.change(
            vars=fresh.target.vars | _changes(before.vars, now.vars),
            facts=fresh.target.facts | _changes(before.facts, now.facts),
            features=tuple(dict.fromkeys(fresh.target.features + now.features)),
        )


def _changes(before: dict[str, Any], now: dict[str, Any]) -> dict[str, Any]:
    return {key: item for key, item in now.items() if key not in before or before[key] != item}
