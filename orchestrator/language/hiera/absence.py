"""Knowing that Hiera lacks a key, without going through the levels again.

Each parameter of a class is looked up, and most are nowhere. While the variables that led to the
files stay as they are, a further search would read, note and warn of nothing new.
"""

from typing import Any

import msgspec

from orchestrator.language.evaluation.calls import CallSite
from orchestrator.language.hiera.keys import Segments


class Searched(msgspec.Struct):
    """What a search went through, which reached each level of its layers and found nothing."""

    files: list[dict[Any, Any]] = msgspec.field(default_factory=list)
    has_probes: bool = False
    # The variables that were left to the host, and so cannot change, and the code's own.
    of_host: set[str] = msgspec.field(default_factory=set)
    of_code: dict[tuple[str, Segments], Any] = msgspec.field(default_factory=dict)

    def note_variables(self, variables: dict[tuple[str, Segments], Any], site: CallSite) -> None:
        for (name, at), value in variables.items():
            if _is_hosts(name, site):
                self.of_host.add(name)
            else:
                self.of_code[name, at] = value

    def lacks(self, key: str, site: CallSite) -> bool:
        """If so, the host's record of reads is as a search would have left it."""
        for values in self.files:
            if key in values:
                return False
        for name in self.of_host:
            site.host.reader = site.token
            if not site.scope.leaves_to_host(name):
                return False
        for (name, at), value in self.of_code.items():
            if _is_hosts(name, site) or site.variable(name, *at) is not value:
                return False
        if self.has_probes:
            site.host.note_key(key)
        return True


def _is_hosts(name: str, site: CallSite) -> bool:
    return name.removeprefix("::").isidentifier() and site.scope.leaves_to_host(name)
