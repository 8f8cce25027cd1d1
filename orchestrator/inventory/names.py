"""Which target a host name belongs to, so that a host cannot pass for another."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from functools import cached_property
from typing import Any, NamedTuple

from orchestrator.inventory.tree import Member


class NameEntry(NamedTuple):
    """What a target goes by. It holds no secret."""

    target: str
    names: tuple[str, ...]
    address: tuple[str | None, int | None]


def name_entry(member: Member) -> NameEntry:
    return NameEntry(member.name, tuple(_names(member)), _address(member))


class TargetNames:
    def __init__(
        self, targets: Callable[[], Collection[str]], entry: Callable[[str], NameEntry]
    ) -> None:
        self._targets = targets
        self._entry = entry

    def other_owner(self, target: str, reported: str) -> str | None:
        """The other target whose name `target` reports, unless that name is its own too."""
        reported = reported.lower()
        own = self._entry(target) if target in self._targets() else None
        own_names = own.names if own else (target.lower(),)
        if _first_label(reported) == "localhost" or any(_same(reported, n) for n in own_names):
            return None
        for name, other in self._by_first_label.get(_first_label(reported), ()):
            # One machine may be listed twice, for two logins.
            if _same(reported, name) and not (own and own.address == other.address):
                return other.target
        return None

    @cached_property
    def _by_first_label(self) -> dict[str, list[tuple[str, NameEntry]]]:
        index = defaultdict(list)
        for entry in map(self._entry, self._targets()):
            for name in entry.names:
                index[_first_label(name)].append((name, entry))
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
