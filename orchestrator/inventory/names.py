"""Which target a host name belongs to, so that a host cannot pass for another."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from orchestrator.inventory.tree import Member, Tree


class TargetNames:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree

    def other_owner(self, target: str, reported: str) -> str | None:
        """The other target whose name `target` reports, unless that name is its own too."""
        reported = reported.lower()
        own = self._tree.members.get(target)
        own_names = set(_names(own)) if own else {target.lower()}
        if _first_label(reported) == "localhost" or any(_same(reported, n) for n in own_names):
            return None
        for name, member in self._by_first_label.get(_first_label(reported), ()):
            # One machine may be listed twice, for two logins.
            if _same(reported, name) and not (own and _address(own) == _address(member)):
                return member.name
        return None

    @cached_property
    def _by_first_label(self) -> dict[str, list[tuple[str, Member]]]:
        index = defaultdict(list)
        for member in self._tree.members.values():
            for name in _names(member):
                index[_first_label(name)].append((name, member))
        return index


def _names(member: Member) -> Iterator[str]:
    """Only what is written out: asking plugins about targets that are not selected may prompt."""
    names = [member.name, *member.aliases, member.uri and member.uri.host]
    for entry in member.entries:
        names.append(_dig(entry, "vars", "node_certname"))
        names += [_dig(entry, "facts", "fqdn"), _dig(entry, "facts", "networking", "fqdn")]
    return (name.lower() for name in names if isinstance(name, str))


def _dig(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _address(member: Member) -> tuple[str | None, int | None]:
    return (member.uri.host, member.uri.port) if member.uri else (member.name, None)


def _first_label(name: str) -> str:
    return name.partition(".")[0]


def _same(one: str, other: str) -> bool:
    """`web1` may stand for `web1.example.com`."""
    return one == other or one == _first_label(other) or other == _first_label(one)
