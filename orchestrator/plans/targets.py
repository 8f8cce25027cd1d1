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
        self._members: dict[str, Member] = {}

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
        group = self._inventory.tree.groups.get(text)
        try:
            # Unlike a command, a plan can do with a group that is empty.
            members = list(group.members()) if group else self._inventory.members([text], ())
            values = [self._known.get(member.name) or self._add(member) for member in members]
        except InputError as error:
            raise PlanError(str(error), error.kind) from None
        for warning in self._inventory.take_warnings():
            self._warn(warning)
        return values

    def _add(self, member: Member) -> TargetValue:
        target = self._inventory.target(member)
        config = to_data(self._inventory.config(member).values())
        value = TargetValue(target, {"transport": target.transport, target.transport: config})
        self._known[member.name] = value
        self._members[member.name] = member
        return value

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
                member.holders = [tree.root]
                tree.root.own_members.append(member)
                tree.members[member.name] = member
                tree.aliases |= own.aliases
            return self._add(member)
        except InputError as error:
            raise PlanError(str(error), _INVENTORY_ERROR) from None

    def add_to_group(self, value: TargetValue, name: str) -> None:
        """The target gains the group's data; what the plan has set on it stays."""
        tree, member = self._inventory.tree, self._members[str(value)]
        if name not in tree.groups:
            raise PlanError(f"The group '{name}' is not in the inventory", _INVENTORY_ERROR)
        group = tree.groups[name]
        if group in member.holders and not member.ad_hoc:
            return
        before, now = self._inventory.target(member), value.target
        member.holders.append(group)
        group.own_members.append(member)
        tree.members[member.name] = member
        fresh = self._add(member)
        self._known[member.name] = value
        value.target, value.config = fresh.target, fresh.config
        value.change(
            vars=fresh.target.vars | _changes(before.vars, now.vars),
            facts=fresh.target.facts | _changes(before.facts, now.facts),
            features=tuple(dict.fromkeys(fresh.target.features + now.features)),
        )


def _changes(before: dict[str, Any], now: dict[str, Any]) -> dict[str, Any]:
    return {key: item for key, item in now.items() if key not in before or before[key] != item}
