"""How orch reached this host. No agent would repair a change that ends that access."""

from typing import Any, Dict

from .errors import Failure


class WayIn:
    def __init__(self, login: Dict[str, Any]) -> None:
        self.is_remote: bool = login["remote"]
        self._allow_lockout: bool = login["allow_lockout"]

    def refuse(self, change: str) -> None:
        """Call while reading, so that a preview fails too. `change` reads as "removing sshd"."""
        if self.is_remote and not self._allow_lockout:
            raise Failure(
                f"{change} would lock orch out of this host. "
                "Pass --allow-lockout if you have another way in."
            )
