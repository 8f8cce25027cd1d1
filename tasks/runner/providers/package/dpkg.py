"""dpkg's database, and packages that come as files. apt builds on it."""

import os
import re
from typing import Dict, List, NamedTuple, Optional, Sequence

from ...commands import Completed
from ...errors import Failure, Unusable
from ...host import Host
from ...provider import Change, Resource
from . import deb_versions, locks, sources
from .manager import Manager
from .transactions import Plan, Transaction, ledger

_FIELDS = ("Package", "Architecture", "Version", "Multi-Arch", "Status", "Provides")
_LOCKED = re.compile(r"Could not get lock|locked by another process")
_LOCKS = ("/var/lib/dpkg/lock-frontend", "/var/lib/dpkg/lock")
# dpkg empties it as it exits.
_JOURNAL = "/var/lib/dpkg/updates"
_NO_QUESTIONS = {
    "DEBIAN_FRONTEND": "noninteractive",
    "APT_LISTBUGS_FRONTEND": "none",
    "APT_LISTCHANGES_FRONTEND": "none",
}


class Entry(NamedTuple):
    name: str
    arch: str
    version: str
    multi_arch: str
    status: str  # the selection, a flag and the state: "hold ok installed"
    provides: str

    @property
    def label(self) -> str:
        return f"{self.name}:{self.arch}"

    @property
    def state(self) -> str:
        return self.status.rpartition(" ")[2]

    @property
    def is_usable(self) -> bool:
        return self.state in ("installed", "triggers-awaited", "triggers-pending")

    @property
    def is_settled(self) -> bool:
        return self.state in ("installed", "config-files") and not self.is_half_there

    @property
    def is_half_there(self) -> bool:
        """Whether it lacks files, so that configuring it is not enough."""
        return self.state == "half-installed" or " reinstreq " in self.status

    @property
    def is_leaving(self) -> bool:
        return self.status.startswith(("deinstall ", "purge "))


class Dpkg(Manager):
    database_name = "dpkg"
    can_hold = True

    def __init__(self, resource: Resource, host: Host) -> None:
        super().__init__(resource, host)
        host.commands.require("dpkg")
        if not re.fullmatch(r"[A-Za-z0-9][\w+.-]*(:[a-z0-9-]+)?", self.name):
            raise Failure("a Debian package is named as `name` or `name:arch`, without patterns")
        self.name = self.name.lower()
        self.source: Optional[str] = resource.get("source")

    def entries(self) -> List[Entry]:
        """What dpkg knows under the name in whatever state, or else what provides it."""
        real = self._of_our_arch(self.database().get(self.name.partition(":")[0], []))
        if any(entry.state != "config-files" for entry in real):
            return real
        providers = self._of_our_arch(self._providers().get(self.name.partition(":")[0], []))
        return providers if providers and self.providers_count() else real

    def providers_count(self) -> bool:
        return bool(self.resource.get("allow_virtual"))

    def database(self) -> Dict[str, List[Entry]]:
        def read() -> Dict[str, List[Entry]]:
            layout = "\\t".join("${" + field + "}" for field in _FIELDS) + "\\n"
            table: Dict[str, List[Entry]] = {}
            for line in self.host.commands.run(["dpkg-query", "-Wf", layout]).stdout.splitlines():
                entry = Entry(*line.split("\t"))
                if entry.state != "not-installed":
                    table.setdefault(entry.name, []).append(entry)
            return table

        return self.host.cached("dpkg.names", read)

    def native_arch(self) -> str:
        if "dpkg.arch" not in self.host.notes:
            done = self.host.commands.run(["dpkg", "--print-architecture"])
            self.host.notes["dpkg.arch"] = done.stdout.strip()
        return str(self.host.notes["dpkg.arch"])

    def installed(self) -> List[str]:
        return [entry.version for entry in self.entries() if entry.is_usable]

    def is_absent(self) -> bool:
        return all(entry.state == "config-files" for entry in self.entries())

    def is_purged(self) -> bool:
        return not self.entries()

    def satisfies(self, version: str, wanted: str) -> bool:
        return deb_versions.satisfies(version, wanted)

    def defer_if_sources_will_change(self) -> None:
        self.defer_for(
            lambda resource, change: sources.touches(
                resource, change, [os.path.realpath(self.source or "")]
            )
        )

    def newer_version(self) -> Optional[str]:
        self.defer_if_sources_will_change()
        offered = self._source_version()
        return offered if deb_versions.compare(offered, self.installed()[-1]) > 0 else None

    def install(self, version: Optional[str]) -> Transaction:
        options = [*self.conffile_options(), *self.resource.get("install_options", [])]
        arguments = [*options, "--install", self.checked_source(version)]

        def rehearse() -> Plan:
            done = self.run(["dpkg", "--dry-run", "--log=/dev/null", *arguments])
            said = done.stdout + done.stderr
            return Plan(outgoing=re.findall(r"will remove (\S+) in favour of", said))

        return Transaction(["dpkg", *arguments], rehearse)

    def reinstall(self) -> Transaction:
        return self.install(self.installed()[-1])

    def remove(self) -> Transaction:
        return self._removal("--remove")

    def purge(self) -> Transaction:
        return self._removal("--purge")

    def own_names(self) -> List[str]:
        return [self.short_label(entry.label) for entry in self.entries()]

    def all_names(self) -> List[str]:
        return sorted({self.short_label(one.label) for one in self.all_entries() if one.is_usable})

    def short_label(self, label: str) -> str:
        """As apt prints it: with an architecture only if that is a foreign one."""
        name, _, arch = label.partition(":")
        return name if arch in ("all", "any", self.native_arch()) else label

    def files_of(self, names: Sequence[str]) -> List[str]:
        labels = [one.label for one in self.all_entries() if self.short_label(one.label) in names]
        query = ["dpkg-query", "--listfiles", *labels]
        return self.host.commands.run(query).stdout.splitlines() if labels else []

    def all_entries(self) -> List[Entry]:
        return [entry for same in self.database().values() for entry in same]

    def survey(self, plan: Plan) -> List[str]:
        return [entry.label for entry in self._held()]

    def lock_holder(self) -> Optional[str]:
        return locks.holder(_LOCKS)

    def is_interrupted(self) -> bool:
        if self.lock_holder():
            return False
        if os.path.isdir(_JOURNAL) and any(map(str.isdigit, os.listdir(_JOURNAL))):
            return True
        # apt calls dpkg several times, and an end between two calls leaves no journal. What
        # someone else has left unpacked is theirs, and a script that fails is no interruption.
        keys = ledger(self.host).entries()
        ours = any(key.startswith(self.database_name + " ") for key in keys)
        suspects = self.all_entries() if ours else self.entries()
        return any(not one.is_settled and one.state != "half-configured" for one in suspects)

    def repair(self) -> None:
        begun = self.begun()
        try:
            if (begun and begun.was_killed) or self.is_interrupted():
                self._preseed()
                self.settle()
        finally:
            lost = [one for one in self.entries() if begun and one.label in begun.before]
            if lost and not self.is_unwanted() and not self._held():
                self._select(lost, "hold")

    def settle(self) -> None:
        """Finish the removals that were begun, and configure what is unpacked."""
        unwanted = self.entries() if self.is_unwanted() else []
        leaving = [
            entry.label
            for entry in self.all_entries()
            if (entry.is_leaving and not (entry.is_settled or entry.is_usable))
            or (entry.is_half_there and entry in unwanted)
        ]
        if leaving:
            self.run_detached(["dpkg", "--force-remove-reinstreq", "--remove", *leaving], "")
        self.check(self.run_detached(["dpkg", *self.conffile_options(), "--configure", "-a"], ""))

    def marking(self) -> Optional[Change]:
        now, wanted = "hold" if self._held() else "none", self.resource.get("mark")
        if wanted in (None, now):
            return None
        selection = "hold" if wanted == "hold" else "install"
        return Change("mark", lambda: self._select(self.entries(), selection), now, wanted)

    def transact(self, argv: Sequence[str], work: str = "") -> None:
        """dpkg drops a hold as it installs, and it is put back."""
        import shlex

        held = [] if self.is_unwanted() else self._held()
        lines = " ".join(shlex.quote(f"{entry.label} hold") for entry in held)
        hold = f"printf '%s\\n' {lines} | dpkg --set-selections" if held else ":"
        self._preseed()
        self.check(self.run_detached(argv, work, hold))

    def removal_arguments(self) -> List[str]:
        labels = [entry.label for entry in self.entries()]
        return [*self.resource.get("uninstall_options", []), *labels]

    def conffile_options(self) -> List[str]:
        replace = self.resource.get("configfiles") == "replace"
        return ["--force-confnew" if replace else "--force-confold"]

    def checked_source(self, version: Optional[str]) -> str:
        offered = self._source_version()
        if version and not self.satisfies(offered, version):
            raise Failure(f"{self.source} holds version {offered}, not {version}")
        return str(self.source)

    def environment(self) -> Dict[str, str]:
        return _NO_QUESTIONS

    def was_locked_out(self, done: Completed) -> bool:
        return bool(_LOCKED.search(done.stderr))

    def _removal(self, verb: str) -> Transaction:
        argv = ["dpkg", "--force-hold", verb, *self.removal_arguments()]
        return Transaction(argv, lambda: Plan(outgoing=self.own_names()))

    def _of_our_arch(self, entries: List[Entry]) -> List[Entry]:
        arch = self.name.partition(":")[2]
        wanted = arch or self.native_arch()
        same = (wanted, "all") if wanted == self.native_arch() else (wanted,)
        found = [entry for entry in entries if entry.arch in same]
        if found or arch not in ("", "any"):
            return found
        # A bare name also means a program that exists only for another architecture.
        return [entry for entry in entries if arch or entry.multi_arch != "same"]

    def _providers(self) -> Dict[str, List[Entry]]:
        def read() -> Dict[str, List[Entry]]:
            table: Dict[str, List[Entry]] = {}
            for entry in self.all_entries():
                for name in re.findall(r"(?:^|, )([^\s,]+)", entry.provides):
                    table.setdefault(name, []).extend([entry] if entry.is_usable else [])
            return table

        return self.host.cached("dpkg.provides", read)

    def _held(self) -> List[Entry]:
        return [entry for entry in self.entries() if entry.status.startswith("hold ")]

    def _select(self, entries: List[Entry], selection: str) -> None:
        lines = "".join(f"{entry.label} {selection}\n" for entry in entries)
        self.check(self.run(["dpkg", "--set-selections"], stdin=lines.encode()))

    def _preseed(self) -> None:
        answers = self.resource.get("responsefile")
        if answers and os.path.exists(answers):
            self.check(self.run(["debconf-set-selections", answers]))
        elif answers:
            # Modules remove the file together with the package, so this is no failure.
            self.resource.log(f"the responsefile {answers} does not exist", "warning")

    def _source_version(self) -> str:
        if self.source is None or not self.source.startswith("/"):
            raise Failure("`source` must be the path of a .deb file on the target")
        if not os.path.exists(self.source):
            raise Unusable(f"the source {self.source} does not exist")
        query = ["dpkg-deb", "--show", "--showformat=${Package} ${Version}", self.source]
        name, version = self.host.commands.run(query).stdout.split()
        if name != self.name.partition(":")[0] and not self.resource.get("allow_virtual"):
            raise Failure(f"{self.source} holds the package {name}, not {self.name}")
        return version
