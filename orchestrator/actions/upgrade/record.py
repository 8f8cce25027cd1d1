"""The `value` of an upgrade's result. Each part is set as soon as it is known."""

import enum
from typing import Literal, NamedTuple

from orchestrator.fleet.action import Visit
from orchestrator.fleet.events import OutputKind


class Outcome(enum.StrEnum):
    UPGRADED = "upgraded"  # A change of vendor too.
    DOWNGRADED = "downgraded"
    INSTALLED = "installed"
    UNCHANGED = "unchanged"
    WOULD_UPGRADE = "would-upgrade"
    WOULD_DOWNGRADE = "would-downgrade"
    WOULD_INSTALL = "would-install"
    FAILED = "failed"


class Agent(NamedTuple):
    # The package, or on Windows the product's display name.
    name: str
    # As the vendor numbers it: 8.10.0.
    version: str
    # As the package manager does: 8.10.0-1.el9.
    build: str | None = None


class Record:
    """A view of `visit.value`, so make as many as is handy. To fail, raise an OrchError.

    `before`, `after` and `wanted` are absent while unknown, and null for "no agent".
    """

    def __init__(self, visit: Visit) -> None:
        self._visit = visit
        self._value = visit.value

    def before(self, agent: Agent | None) -> None:
        self._value["before"] = agent and agent._asdict()

    def wanted(self, agent: Agent) -> None:
        self._value["wanted"] = agent._asdict()

    def after(self, agent: Agent | None) -> None:
        """What was read back from the target, after a failure too."""
        self._value["after"] = agent and agent._asdict()

    def outcome(self, outcome: Outcome) -> None:
        self._value["outcome"] = outcome.value

    def repository(self, change: Literal["add", "update", "retire"], file: str, url: str) -> None:
        """A change that was made and kept, or under --noop is planned."""
        entry = {"change": change, "file": file, "url": url}
        self._value.setdefault("repositories", []).append(entry)

    def drift_undone(self, what: str) -> None:
        self._value.setdefault("drift_undone", []).append(what)

    def carried_over(self, old: str, new: str) -> None:
        """A file or folder of the old agent, copied to where the new one looks for it."""
        self._value.setdefault("carried_over", []).append({"from": old, "to": new})

    def warn(self, message: str) -> None:
        self._value.setdefault("warnings", []).append(message)

    def progress(self, message: str) -> None:
        self._visit.emit(OutputKind.NOTICE, message)

    def reboot_required(self) -> None:
        self._value["reboot_required"] = True

    def resumed(self) -> None:
        """The result is that of an install which an earlier call began."""
        self._value["resumed"] = True
