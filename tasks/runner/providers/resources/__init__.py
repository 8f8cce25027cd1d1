"""Purging what no resource manages. Each module here lists some types' instances.

orchestrator/catalog/types/resources.py describes the step.
"""

from typing import Any, Callable, Dict, Iterator, List, Optional, Sequence

from ...errors import Failure, Unusable, describe
from ...host import Host
from ...provider import Change, Provider, Resource

ORCH_NEEDS_IT = "orch needs it to reach this host"
CATALOG_NEEDS_IT = "another resource needs it"


class Purge(Provider):
    changes_are_independent = True

    def __init__(self, resource: Resource, host: Host) -> None:
        super().__init__(resource, host)
        self.type: str = resource["name"]
        self.managed = set(resource["managed"])

    def removals(self) -> Iterator[Optional[Change]]:
        """What `removal` gives for each instance that is to go."""
        raise NotImplementedError

    def changes(self) -> List[Change]:
        return [change for change in self.removals() if change]

    def spare(self, name: str, reason: str, level: str = "notice") -> None:
        self.resource.log(f"{self._ref(name)} stays: {reason}", level)

    def member(self, title: str, params: Dict[str, Any]) -> Resource:
        """The resource that would remove an instance, had the manifest declared it."""
        step = {"type": self.type, "title": title, "noop": self.resource.noop}
        member = Resource({**step, "params": {"name": title, "ensure": "absent", **params}})
        member.logs = self.resource.logs
        return member

    def removal(
        self, provider: Callable[[Resource, Host], Provider], title: str, **params: Any
    ) -> Optional[Change]:
        member = self.member(title, params)
        changes = list(provider(member, self.host).changes())
        try:
            self.host.way_in.guard(member, changes)
        except Failure:
            self.spare(title, ORCH_NEEDS_IT)
            return None
        return self.as_one_change(member, changes, lambda: changes) if changes else None

    def as_one_change(
        self, member: Resource, foreseen: Sequence[Change], due: Callable[[], Sequence[Change]]
    ) -> Change:
        """`due` gives the changes to make, once the removals before this one have been made."""
        ref = self._ref(member.title)
        if member.noop:
            self.host.previewed += [(member, change) for change in foreseen]

        def apply() -> None:
            try:
                for change in due():
                    self.host.made.append((member, change))
                    change.apply()
            except (Failure, Unusable, OSError) as error:
                raise Failure(f"cannot remove {ref}: {describe(error)}") from None

        edit = next((change for change in foreseen if change.path), None)
        diff, path = (edit.diff, edit.path) if edit else (None, None)
        return Change("purge", apply, note=f"removed {ref}", diff=diff, path=path)

    def _ref(self, name: str) -> str:
        return f"{self.type.capitalize()}[{name}]"
