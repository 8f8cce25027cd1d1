"""What the `package` provider asks of a package manager."""

import os
from abc import ABC, abstractmethod
from typing import Callable, Dict, List, Optional, Sequence

from ...commands import Completed
from ...errors import Failure, Unusable
from ...formats.urls import redact_logins
from ...host import Host
from ...provider import Change, Resource
from . import locks, sources
from .transactions import Begun, Plan, Transaction, ledger


class Manager(ABC):
    """Serves one resource. Reads that serve many go through `host.cached`.

    The methods that give a `Transaction` change no package; `transact` does.
    """

    # Names the list of installed packages that it works on.
    database_name: str
    can_hold = False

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
    def install(self, version: Optional[str]) -> Transaction:
        """Install, upgrade or downgrade to a version; None takes the best on offer."""

    def upgrade(self, version: str) -> Transaction:
        """Go to the version that `newer_version` gave."""
        return self.install(version)

    @abstractmethod
    def reinstall(self) -> Transaction:
        """Install the installed version again."""

    @abstractmethod
    def remove(self) -> Transaction: ...

    def purge(self) -> Transaction:
        return self.remove()

    def own_names(self) -> List[str]:
        """The installed packages that the resource stands for, as a `Plan` names them."""
        return []

    def all_names(self) -> List[str]:
        """Every installed package, as a `Plan` names it."""
        return []

    def files_of(self, names: Sequence[str]) -> List[str]:
        return []

    @property
    def key(self) -> str:
        return f"{self.database_name} {self.name}"

    def begun(self) -> Optional[Begun]:
        """An earlier transaction for this package that was not seen to succeed."""
        return ledger(self.host).entries().get(self.key)

    def survey(self, plan: Plan) -> List[str]:
        """What `repair` has to know of the host as it is before a transaction."""
        return []

    def is_interrupted(self) -> bool:
        """Whether the database needs `repair` before any package can be changed."""
        return False

    def repair(self) -> None:
        """Put right what a transaction that was cut short has left half done."""
        begun = self.begun()
        if begun and begun.was_killed and self.installed() and not self.is_unwanted():
            self.transact(self.reinstall().argv)

    def tidy(self, begun: Begun) -> None:  # noqa: B027
        """Remove what such a transaction has left lying about, once its packages are whole."""

    def is_unwanted(self) -> bool:
        return self.resource["ensure"] in ("absent", "purged")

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

    def environment(self) -> Dict[str, str]:
        return {}

    def blocking_locks(self) -> Sequence[str]:
        """Files whose locks are waited for before the manager starts, as it cannot be left to."""
        return ()

    def pass_over(self, dead: Sequence[str], trouble: str, *, may_matter: bool) -> None:
        """`latest` goes on without dead repositories, unless they may have the package."""
        if may_matter or not dead:
            raise Failure(f"cannot tell which version is the newest: {redact_logins(trouble)}")
        told = self.host.notes.setdefault("package.passed_over", set())
        for name in sorted(set(dead) - told):
            told.add(name)
            warning = f"the repository {name} cannot be refreshed, and is passed over"
            self.resource.log(redact_logins(warning), "warning")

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

    def run(self, argv: Sequence[str], stdin: bytes = b"") -> Completed:
        """Run a command that changes no package. The caller checks its code."""
        run, env = self.host.commands.run, self.environment()
        return self._when_unlocked(lambda: run(argv, check=False, env=env, stdin=stdin))

    def transact(self, argv: Sequence[str], work: str = "") -> None:
        """Run a command that changes packages. It finishes even if the runner does not.

        `work` is the key of the ledger's entry that its exit status belongs to.
        """
        self.check(self.run_detached(argv, work))

    def run_detached(self, argv: Sequence[str], work: str, afterwards: str = ":") -> Completed:
        book = ledger(self.host)
        if not work:
            book.keep_outcome()
        try:
            return self._when_unlocked(
                lambda: book.detached.run(argv, self.environment(), work, afterwards)
            )
        finally:
            self.host.forget()

    def _when_unlocked(self, attempt: Callable[[], Completed]) -> Completed:
        while True:
            cause = locks.holder(self.blocking_locks())
            if cause is None:
                done = attempt()
                if not (done.code and self.was_locked_out(done)):
                    locks.passed(self.host)
                    return done
                cause = str(done.failure())
            locks.pause(self.host, cause)


def reference(resource: Resource) -> str:
    return f"{resource.type.capitalize()}[{resource.title}]"
