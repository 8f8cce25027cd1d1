"""What the `package` provider asks of a package manager."""

import os
import time
from abc import ABC, abstractmethod
from typing import List, Mapping, Optional, Sequence

from ...commands import Completed
from ...errors import Failure
from ...host import Host
from ...provider import Resource

LOCK_TIMEOUT_VARIABLE = "ORCH_PACKAGE_LOCK_TIMEOUT"
DEFAULT_LOCK_TIMEOUT = 300.0


class Manager(ABC):
    """Serves one resource. Reads that serve many go through `host.cached`."""

    def __init__(self, resource: Resource, host: Host) -> None:
        self.resource = resource
        self.host = host
        self.name: str = resource["name"]
        self.last_output = ""

    @abstractmethod
    def installed(self) -> List[str]:
        """The installed versions, oldest first."""

    @abstractmethod
    def satisfies(self, version: str, wanted: str) -> bool:
        """Whether an installed version is one that `ensure` asks for."""

    @abstractmethod
    def defer_if_sources_will_change(self) -> None:
        """In a preview, raise Unusable if an earlier change decides what `latest` means."""

    @abstractmethod
    def newer_version(self) -> Optional[str]:
        """What the installed package can be upgraded to. None only if it is known to be newest."""

    @abstractmethod
    def install(self, version: Optional[str]) -> None:
        """Install, upgrade or downgrade to a version; None takes the best on offer."""

    def upgrade(self, version: str) -> None:
        """Go to the version that `newer_version` gave."""
        self.install(version)

    @abstractmethod
    def remove(self) -> None: ...

    def purge(self) -> None:
        self.remove()

    def is_purged(self) -> bool:
        return not self.installed()

    @abstractmethod
    def was_locked_out(self, done: Completed) -> bool:
        """Whether a command failed only because another process holds the manager's lock."""

    def run(self, argv: Sequence[str], env: Optional[Mapping[str, str]] = None) -> Completed:
        """Run a command, again and again while it is locked out. The caller checks its code."""
        while True:
            done = self.host.commands.run(argv, check=False, env=env)
            if not (done.code and self.was_locked_out(done)):
                self.host.notes.pop("package.locked_since", None)
                return done
            # Shared, so that a stuck lock costs a run one timeout and not one for each package.
            since = self.host.notes.setdefault("package.locked_since", time.monotonic())
            waited, limit = time.monotonic() - since, _lock_timeout()
            if waited >= limit:
                raise Failure(
                    f"another process held the package manager's lock for {limit:g} seconds "
                    f"({done.failure()})"
                )
            time.sleep(min(0.5 + waited / 4, 5, limit - waited))


def _lock_timeout() -> float:
    try:
        return float(os.environ.get(LOCK_TIMEOUT_VARIABLE, DEFAULT_LOCK_TIMEOUT))
    except ValueError:
        raise Failure(f"{LOCK_TIMEOUT_VARIABLE} must be a number of seconds") from None
