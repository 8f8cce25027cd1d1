"""How orch reached this host. No agent would repair a change that ends that access."""

import contextlib
import importlib
from typing import TYPE_CHECKING, Any, Dict, Iterator, List, Optional

from .errors import Failure, Unusable
from .provider import Change, Outcome, Resource

if TYPE_CHECKING:
    from .access.guard import Guard
    from .host import Host

# The types that can put back what a login needs.
_RESTORING = ("ssh_authorized_key", "file", "concat_file", "file_line", "augeas", "user", "group")
WAY_FORWARD = "Pass --allow-lockout if you have another way in."


class WayIn:
    def __init__(self, login: Dict[str, Any]) -> None:
        self.is_remote: bool = login["remote"]
        self.user: Optional[str] = login.get("user")
        self.is_guarded = self.is_remote and not login["allow_lockout"]
        # What was changed, and then put back because it would have ended orch's access.
        self.undone: List[str] = []
        self.login = login
        self._guard: Optional[Guard] = None
        self._host: Optional[Host] = None

    def refuse(self, change: str) -> None:
        """Call while reading, so that a preview fails too. `change` reads as "removing sshd"."""
        if self.is_guarded:
            raise Failure(f"{change} would lock orch out of this host. {WAY_FORWARD}")

    def programs(self) -> List[str]:
        """The real paths of what the next login has to run: the SSH server, sudo and shells."""
        from .access.session import LoginProcesses

        return LoginProcesses(self.login).programs() if self.is_remote else []

    def follow(self, host: "Host") -> None:
        """Learn of the run, whose later steps may make up for a change."""
        self._host = host

    def guard(self, resource: Resource, changes: List[Change]) -> List[Change]:
        """The changes to make, or a Failure if their outcomes would end orch's access."""
        if self.is_guarded and any(change.outcomes for change in changes):
            if self._guard is None:
                from .access.guard import Guard

                self._guard = Guard(self.login, self._refuse_for, self._foresee)
            self._guard.check(resource, changes)
        elif changes and self._guard:
            self._guard.forget()
        return changes

    def left_undone(self) -> List[str]:
        """A message for each change that waited for a resource in vain, or was put back."""
        return self.undone + [
            f"{each.resource.type.capitalize()}[{each.resource.title}] was left unfinished, "
            f"because {each.obstacle}: the resource that was to prevent that did not"
            for each in (self._guard.waiting if self._guard else ())
            if not each.resource.noop
        ]

    def _refuse_for(self, obstacle: str) -> None:
        raise Failure(f"this would lock orch out of this host: {obstacle}. {WAY_FORWARD}")

    def _foresee(self, current: Resource) -> Iterator[List[Outcome]]:
        for step in list(self._host.steps_to_come.values()) if self._host else ():
            if "deferred" in step:
                continue
            is_current = (step["type"], step["title"]) == (current.type, current.title)
            if is_current or step["type"] not in _RESTORING:
                continue
            if step.get("noop", False) == current.noop:
                module = importlib.import_module("." + step["provider"], __package__)
                # What cannot be read yet is not counted on. Its own turn will report it.
                with contextlib.suppress(Failure, Unusable, OSError):
                    provider = module.provider(Resource({**step, "noop": True}), self._host)
                    yield [each for change in provider.changes() for each in change.outcomes]
