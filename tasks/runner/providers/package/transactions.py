"""A command that changes packages, and the record of those that were not seen to succeed.

In `unfinished.json`, the key `packages` maps `DATABASE NAME` to the fields of a `Begun`.
"""

import signal
from typing import Any, Callable, Dict, List, NamedTuple, Optional, Sequence

from ... import state
from ...detached import Detached
from ...host import Host
from . import locks

_KEY = "packages"


class Build(NamedTuple):
    name: str
    version: str  # [epoch:]version-release
    arch: str


class Plan(NamedTuple):
    incoming: Sequence[Build] = ()
    outgoing: Sequence[str] = ()  # names; an upgrade's old version is not among them


class Transaction(NamedTuple):
    argv: Sequence[str]
    rehearse: Callable[[], Plan] = Plan  # changes nothing


class Begun(NamedTuple):
    incoming: List[Build]
    before: List[str]  # what the manager's `survey` gave
    code: Optional[int] = None

    @property
    def was_killed(self) -> bool:
        """Also if it is not known to have started."""
        return self.code is None or self.code - 128 in range(1, signal.NSIG)


class Ledger:
    def __init__(self, host: Host) -> None:
        self._host = host
        self.detached = Detached(state.state_folder(), host.commands)
        self._has_waited = False

    def wait(self) -> None:
        """Let a transaction that has outlived an earlier run finish."""
        while not self._has_waited and self.detached.is_running():
            locks.pause(self._host, "a transaction that an earlier run began is still at work")
            self._host.forget()
        if not self._has_waited:
            locks.passed(self._host)
        self._has_waited = True

    def entries(self) -> Dict[str, Begun]:
        stored = self._host.unfinished.get(_KEY)
        if not stored:
            return {}
        codes = self.detached.outcome()
        entries = {
            key: Begun(
                [Build(*row) for row in entry["incoming"]],
                entry["before"],
                codes.get(key, entry["code"]),
            )
            for key, entry in stored.items()
        }
        return {key: entry for key, entry in entries.items() if entry.code != 0}

    def note(self, key: str, entry: Optional[Begun]) -> None:
        """None clears it."""
        entries = self.entries()
        entries.pop(key, None)
        # The last program's status is stored before it is forgotten, and never meets a new entry.
        self._store(entries)
        self.detached.forget()
        if entry is not None:
            self._store({**entries, key: entry})

    def keep_outcome(self) -> None:
        """Call before another program's status takes the place of the last one's."""
        self._store(self.entries())

    def _store(self, entries: Dict[str, Begun]) -> None:
        details: Dict[str, Any] = {key: entry._asdict() for key, entry in entries.items()}
        if details:
            self._host.unfinished.begin(_KEY, details)
        else:
            self._host.unfinished.finish(_KEY)


def ledger(host: Host) -> Ledger:
    if "package.ledger" not in host.notes:
        host.notes["package.ledger"] = Ledger(host)
    found: Ledger = host.notes["package.ledger"]
    return found
