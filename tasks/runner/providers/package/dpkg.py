"""dpkg's database, and packages that come as files. apt builds on it."""

import os
import re
from typing import Dict, List, Mapping, NamedTuple, Optional, Sequence

from ...commands import Completed
from ...errors import Failure, Unusable
from ...host import Host
from ...provider import Change, Resource
from . import deb_versions, sources
from .manager import Manager

_FIELDS = ("Package", "Architecture", "Version", "Multi-Arch", "Status", "Provides")
_LOCKED = re.compile(r"Could not get lock|locked by another process")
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


class Dpkg(Manager):
    debian_attributes = True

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

    def install(self, version: Optional[str]) -> None:
        options = [*self.conffile_options(), *self.resource.get("install_options", [])]
        self.unpack(["dpkg", *options, "--install", self.checked_source(version)])

    def reinstall(self) -> None:
        self.install(self.installed()[-1])

    def remove(self) -> None:
        self.take_away(["dpkg", "--force-hold", "--remove"])

    def purge(self) -> None:
        self.take_away(["dpkg", "--force-hold", "--purge"])

    def marking(self) -> Optional[Change]:
        now, wanted = "hold" if self._held() else "none", self.resource.get("mark")
        if wanted in (None, now):
            return None
        selection = "hold" if wanted == "hold" else "install"
        return Change("mark", lambda: self._select(self.entries(), selection), now, wanted)

    def unpack(self, argv: Sequence[str]) -> None:
        """Run a command that installs. dpkg drops a hold as it does so, and it is put back."""
        held = self._held()
        self._preseed()
        try:
            self.check(self.run(argv))
        finally:
            if held:
                self._select(held, "hold")

    def take_away(self, command: Sequence[str]) -> None:
        self._preseed()
        labels = [entry.label for entry in self.entries()]
        self.check(self.run([*command, *self.resource.get("uninstall_options", []), *labels]))

    def conffile_options(self) -> List[str]:
        replace = self.resource.get("configfiles") == "replace"
        return ["--force-confnew" if replace else "--force-confold"]

    def checked_source(self, version: Optional[str]) -> str:
        offered = self._source_version()
        if version and not self.satisfies(offered, version):
            raise Failure(f"{self.source} holds version {offered}, not {version}")
        return str(self.source)

    def run(
        self, argv: Sequence[str], env: Optional[Mapping[str, str]] = None, stdin: bytes = b""
    ) -> Completed:
        return super().run(argv, {**_NO_QUESTIONS, **(env or {})}, stdin)

    def was_locked_out(self, done: Completed) -> bool:
        return bool(_LOCKED.search(done.stderr))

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
            for entry in (entry for same in self.database().values() for entry in same):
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
