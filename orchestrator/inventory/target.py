"""One host, with everything that the inventory says about it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from orchestrator.errors import Position
from transports.options import Options
from transports.table import TRANSPORTS


def no_other_owner(_name: str) -> None:
    return None


@dataclass(frozen=True, eq=False)
class Target:
    """A selected target. Its `name` and `uri` never hold a password, so both are safe to show."""

    name: str
    transport: str
    # Validated; the URI's host, port, user and password are already in here.
    options: Options = field(repr=False)
    uri: str | None = None
    aliases: tuple[str, ...] = ()
    # Strongest first, ending with "all".
    groups: tuple[str, ...] = ("all",)
    # Shared between targets, like `facts`: copy before changing.
    vars: dict[str, Any] = field(default_factory=dict, repr=False)
    facts: dict[str, Any] = field(default_factory=dict, repr=False)
    features: tuple[str, ...] = ()
    # Named on the command line, and not in the inventory.
    ad_hoc: bool = False
    # Where each of `vars` was set.
    var_positions: dict[str, Position] = field(default_factory=dict, repr=False)
    # The inventory's own facts, which win over the host's. A plan adds to `facts` alone.
    stated_facts: dict[str, Any] = field(default_factory=dict, repr=False)
    # Given a name that this host reports, the other target that it belongs to.
    other_owner: Callable[[str], str | None] = field(default=no_other_owner, repr=False)
    # What a node classifier and `trusted-external-command` have said, once they have been asked.
    classes: dict[str, dict[str, Any]] = field(default_factory=dict, repr=False)
    trusted_external: dict[str, Any] = field(default_factory=dict, repr=False)

    @property
    def certname(self) -> str:
        certname: str = self.vars.get("node_certname", self.name)
        return certname

    @property
    def is_remote(self) -> bool:
        return TRANSPORTS[self.transport].is_remote

    @property
    def lacks_host(self) -> bool:
        """Only in a plan, which may yet give it one."""
        return self.is_remote and not getattr(self.options, "host", None)
