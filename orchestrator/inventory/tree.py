"""The structure of an inventory: its groups, and which targets each holds.

The data on groups and targets is left as it was written until a selected target needs it.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from orchestrator.errors import InputError, Position
from orchestrator.project.shapes import as_map, as_text, items_at, text_at, texts_at, unknown_keys
from orchestrator.uri import Uri, parse_uri, without_password
from orchestrator.yamlfiles import YamlMap, YamlSource
from transports.table import CONFIG_KEYS

_DATA_KEYS = {"config", "facts", "vars", "features", "plugin_hooks"}
_GROUP_KEYS = _DATA_KEYS | {"name", "targets", "groups"}
_TARGET_KEYS = _DATA_KEYS | {"name", "uri", "alias"}
_OLD_KEYS = {
    "nodes": "'nodes' belongs to version 1 of the format. Rename it to 'targets'",
    "target-lookups": "'target-lookups' is no longer part of the format. List them in 'targets'",
}


@dataclass(eq=False)
class Group:
    name: str
    data: YamlMap
    parent: "Group | None"
    # The place in a post-order walk. Data from a lower rank is stronger.
    rank: int = 0
    children: list["Group"] = field(default_factory=list)
    own_members: list["Member"] = field(default_factory=list)

    def members(self) -> Iterator["Member"]:
        """Its own targets, then its descendants'; one that is in several comes up repeatedly."""
        yield from self.own_members
        for child in self.children:
            yield from child.members()


@dataclass(eq=False)
class Member:
    """Every mention of one target."""

    name: str
    position: Position | None
    uri: Uri | None = None
    aliases: list[str] = field(default_factory=list)
    # The maps that describe it, strongest first.
    entries: list[YamlMap] = field(default_factory=list)
    holders: list[Group] = field(default_factory=list)
    ad_hoc: bool = False

    def groups(self) -> tuple[Group, ...]:
        """Its groups and their ancestors, strongest first."""
        found: set[Group] = set()
        group: Group | None
        for group in self.holders:
            while group is not None and group not in found:
                found.add(group)
                group = group.parent
        return tuple(sorted(found, key=lambda group: group.rank))


class Tree:
    def __init__(self, document: Any, name: str) -> None:
        self.groups: dict[str, Group] = {}
        self.members: dict[str, Member] = {}
        self.aliases: dict[str, Member] = {}
        self.warnings: list[str] = []
        self._post_order: list[Group] = []
        self._hooks_reported = False

        top = as_map(document, Position(name, 1), "an inventory")
        self._check_top(top)
        self.root = self._add_group("all", top, None)
        # Maps come first, since a string may refer to one that is further down.
        mapped = {
            id(item): self._add_entry(item)
            for group in self._post_order
            for item, _ in items_at(group.data, "targets")
            if isinstance(item, YamlMap)
        }
        for group in self._post_order:
            for item, source in items_at(group.data, "targets"):
                member = mapped.get(id(item)) or self._add_reference(item, source)
                member.holders.append(group)
                group.own_members.append(member)
        self.members = {member.name: member for member in self.root.members()}

    def _check_top(self, top: YamlMap) -> None:
        if top.get("version") not in (None, 2, "2"):
            raise InputError(
                "only version 2 of the format is read", top.sources["version"].position
            )
        if top.get("name") not in (None, "all"):
            position = top.key_sources["name"].position
            self.warnings.append(f"{position}: the top group is always 'all'; its name is ignored.")

    def _check_keys(self, data: YamlMap, known: set[str], where: str) -> None:
        self.warnings += unknown_keys(data, known, where)
        config = data.get("config")
        if isinstance(config, YamlMap) and "_plugin" not in config:
            self.warnings += unknown_keys(config, CONFIG_KEYS, "in 'config'")
        if data.get("plugin_hooks") and not self._hooks_reported:
            self._hooks_reported = True
            self.warnings.append(
                f"{data.key_sources['plugin_hooks'].position}: 'plugin_hooks' is ignored, "
                "since orch needs no Puppet agent on a target."
            )

    def _add_group(self, name: str, data: YamlMap, parent: Group | None) -> Group:
        for key, message in _OLD_KEYS.items():
            if key in data:
                raise InputError(message, data.key_sources[key].position)
        known = _GROUP_KEYS if parent else _GROUP_KEYS | {"version"}
        self._check_keys(data, known, f"in the group '{name}'")
        group = self.groups[name] = Group(name, data, parent)
        for item, source in items_at(data, "groups"):
            child = as_map(item, source.position, "a group")
            child_name = text_at(child, "name")
            if child_name is None:
                raise InputError("this group has no 'name'", source.position)
            self._claim(child_name, child.sources["name"].position, "group")
            group.children.append(self._add_group(child_name, child, group))
        group.rank = len(self._post_order)
        self._post_order.append(group)
        return group

    def _claim(self, name: str, position: Position, kind: str) -> None:
        if not name or re.search(r"[\s,]", name) or not name.isprintable():
            raise InputError(
                f"{name!r} is not a valid {kind} name",
                position,
                hint="A name is one word, without commas or control characters.",
            )
        hint = None
        if name == "all":
            owner = "the group that holds every target"
        elif name in self.groups:
            owner = f"the group on line {self.groups[name].data.position.line}"
            hint = "Define a group once. To put it in another, nest it under 'groups'."
        elif other := self.members.get(name) or self.aliases.get(name):
            owner = f"the target '{other.name}' ({other.position})"
        else:
            return
        raise InputError(f"the {kind} name '{name}' is taken by {owner}", position, hint=hint)

    def _member(self, name: str, position: Position) -> Member:
        if name not in self.members:
            self._claim(name, position, "target")
            self.members[name] = Member(name, position)
        return self.members[name]

    def _add_entry(self, entry: YamlMap) -> Member:
        as_map(entry, entry.position, "a target")
        name, address = text_at(entry, "name"), text_at(entry, "uri")
        if (identity := name or address) is None:
            raise InputError("this target has neither a 'name' nor a 'uri'", entry.position)
        member = self._member(without_password(identity), entry.position)
        self._check_keys(entry, _TARGET_KEYS, f"in the target '{member.name}'")
        member.entries.append(entry)
        if address is not None:
            self._set_uri(member, parse_uri(address, entry.sources["uri"].position))
        for alias in _aliases(entry):
            if alias != member.name and self.aliases.get(alias) is not member:
                self._claim(alias, entry.sources["alias"].position, "alias")
                self.aliases[alias] = member
                member.aliases.append(alias)
        return member

    def _add_reference(self, item: Any, source: YamlSource) -> Member:
        text = as_text(item, source, "a target")
        if known := self.members.get(text) or self.aliases.get(text):
            return known
        member = self._member(without_password(text), source.position)
        self._set_uri(member, parse_uri(text, source.position))
        return member

    def _set_uri(self, member: Member, uri: Uri) -> None:
        # The last wins, against the rule for other data: the same file must reach the same
        # machine as it does under Bolt.
        if member.uri is not None and member.uri != uri:
            self.warnings.append(
                f"{uri.position}: this URI for '{member.name}' replaces "
                f"a different one at {member.uri.position}."
            )
        member.uri = uri


def _aliases(entry: YamlMap) -> list[str]:
    if isinstance(entry.get("alias"), list):
        return texts_at(entry, "alias")
    alias = text_at(entry, "alias")
    return [] if alias is None else [alias]
