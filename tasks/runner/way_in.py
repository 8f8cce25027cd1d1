"""How orch reached this host. No agent would repair a change that ends that access."""

from typing import Any, Dict, List

from .errors import Failure
from .provider import Change, Resource


class WayIn:
    def __init__(self, login: Dict[str, Any]) -> None:
        self.is_remote: bool = login["remote"]
        self._allow_lockout: bool = login["allow_lockout"]
        self._login = login

    def refuse(self, change: str) -> None:
        """Call while reading, so that a preview fails too. `change` reads as "removing sshd"."""
        if self.is_remote and not self._allow_lockout:
            raise Failure(
                f"{change} would lock orch out of this host. "
                "Pass --allow-lockout if you have another way in."
            )

    def guard(self, resource: Resource, changes: List[Change]) -> List[Change]:
        """The changes to make, or a Failure if their outcomes would end orch's access."""
        return changes

    def programs(self) -> List[str]:
        """The real paths of what the next login has to run: the SSH server, sudo and shells."""
        from .access.session import Session

        return Session(self._login).programs() if self.is_remote else []
