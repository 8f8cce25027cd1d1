"""What the `package` provider asks of a package manager."""

import os
import time
from abc import ABC, abstractmethod
from typing import Callable, List, Mapping, Optional, Sequence

from ...commands import Completed
from ...errors import Failure, Unusable
from ...formats.urls import redact_logins
from ...host import Host
from ...provider import Change, Resource
from . import sources

LOCK_TIMEOUT_VARIABLE = "ORCH_PACKAGE_LOCK_TIMEOUT"
DEFAULT_LOCK_TIMEOUT = 300.0


class Manager(ABC):
    """Serves one resource. Reads that serve many go through `host.cached`."""

    # Whether it honours `mark`, `responsefile` and `configfiles`.
    debian_attributes = False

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
    def reinstall(self) -> None:
        """Install the installed version again."""

    @abstractmethod
    def remove(self) -> None: ...

    def purge(self) -> None:
        self.remove()

    def marking(self) -> Optional[Change]:
        """The change that `mark` asks for, which is made after that of `ensure`."""
        return None

    def is_absent(self) -> bool:
        return not self.installed()

    def is_purged(self) -> bool:
        return not self.installed()

    @abstractmethod
    def was_locked_out(self, done: Completed) -> bool:
        """Whether a command failed only because another process holds the manager's lock."""

    def defer_for(self, matters: Callable[[Resource, Change], bool]) -> None:
        for resource, change in self.host.previewed if self.resource.noop else ():
            if matters(resource, change):
                raise Unusable(
                    f"the newest version is not known until {reference(resource)} has been applied"
                )

    def newest_unless_deferred(self, find: Callable[[], Optional[str]]) -> Optional[str]:
        """A preview says neither "newest" nor "failed" if a command may yet change the answer."""

        def may_matter(resource: Resource, change: Change) -> bool:
            upgrade = resource.type == "package" and change.before != "absent"
            return not upgrade and sources.is_opaque(resource, change)

        self.defer_if_sources_will_change()
        try:
            newer = find()
        except Failure:
            self.defer_for(may_matter)
            raise
        if newer is None:
            self.defer_for(may_matter)
        return newer

    def scratch(self) -> str:
        """A folder for a preview's metadata, which goes when the run ends."""
        if "package.scratch" not in self.host.notes:
            import shutil
            import tempfile

            # Metadata can be too large for a /tmp in memory.
            parent = "/var/tmp" if os.access("/var/tmp", os.W_OK) else None
            folder = tempfile.mkdtemp(prefix="orch-", dir=parent)
            self.host.notes["package.scratch"] = folder
            self.host.cleanups.append(lambda: shutil.rmtree(folder, ignore_errors=True))
        return str(self.host.notes["package.scratch"])

    def check(self, done: Completed) -> Completed:
        if done.code:
            raise Failure(redact_logins(str(done.failure())))
        self.last_output = redact_logins((done.stdout + done.stderr).strip()[-1000:])
        return done

    def run(
        self, argv: Sequence[str], env: Optional[Mapping[str, str]] = None, stdin: bytes = b""
    ) -> Completed:
        """Run a command, again and again while it is locked out. The caller checks its code."""
        while True:
            done = self.host.commands.run(argv, check=False, env=env, stdin=stdin)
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


def reference(resource: Resource) -> str:
    return f"{resource.type.capitalize()}[{resource.title}]"


def _lock_timeout() -> float:
    try:
        return float(os.environ.get(LOCK_TIMEOUT_VARIABLE, DEFAULT_LOCK_TIMEOUT))
    except ValueError:
        raise Failure(f"{LOCK_TIMEOUT_VARIABLE} must be a number of seconds") from None
