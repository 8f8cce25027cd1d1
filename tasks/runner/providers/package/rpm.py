"""The RPM database, and packages that come as files. yum and dnf build on it."""

import os
import re
from typing import Dict, List, NamedTuple, Optional, Sequence

from ...commands import Completed
from ...errors import Failure, Unusable
from ...formats.urls import redact_logins
from ...host import Host
from ...provider import Resource
from . import rpm_versions
from .manager import Manager, reference

_FIELDS = r"%{NAME}\t%|EPOCH?{%{EPOCH}:}|%{VERSION}-%{RELEASE}\t%{ARCH}"
_LOCKED = re.compile(r"transaction lock.*temporarily unavailable")


class Build(NamedTuple):
    name: str
    version: str  # [epoch:]version-release
    arch: str

    @property
    def label(self) -> str:
        return f"{self.name}-{self.version.rpartition(':')[2]}.{self.arch}"

    def spellings(self) -> List[str]:
        """The names by which `rpm --query` finds it."""
        _, version, release = rpm_versions.parse(self.version)
        suffixes = ["", f".{self.arch}", f"-{version}", f"-{version}-{release}"]
        return [self.label, *(self.name + suffix for suffix in suffixes)]


class Rpm(Manager):
    def __init__(self, resource: Resource, host: Host) -> None:
        super().__init__(resource, host)
        host.commands.require("rpm")
        self.source: Optional[str] = resource.get("source")
        if self.name.startswith("@") or "*" in self.name:
            raise Failure("package groups, modules and patterns are not supported: name packages")

    def builds(self) -> List[Build]:
        """What is installed under the name, or else provides it; oldest first."""
        found = self.host.cached("rpm.names", self._by_name).get(self.name, [])
        if not found and self.resource.get("allow_virtual", True):
            if self.name.startswith("/"):
                found = self.owners([self.name])
            else:
                found = self.host.cached("rpm.provides", self._by_capability).get(self.name, [])
        return sorted(set(found), key=lambda build: rpm_versions.sort_key(build.version))

    def owners(self, paths: Sequence[str]) -> List[Build]:
        # It fails for a path that no package owns.
        done = self.run(["rpm", "--query", "--qf", _FIELDS + r"\n", "--whatprovides", *paths])
        return [Build(*row) for row in _rows(done)]

    def installed(self) -> List[str]:
        return list(dict.fromkeys(build.version for build in self.builds()))

    def satisfies(self, version: str, wanted: str) -> bool:
        return rpm_versions.satisfies(version, wanted)

    def defer_if_sources_will_change(self) -> None:
        for resource, change in self.host.previewed if self.resource.noop else ():
            if self.source and change.path == self.source:
                raise Unusable(f"its source depends on a change to {reference(resource)}")

    def newer_version(self) -> Optional[str]:
        self.defer_if_sources_will_change()
        offered = self._source_version()
        newer = rpm_versions.sort_key(offered) > rpm_versions.sort_key(self.installed()[-1])
        return offered if newer else None

    def install(self, version: Optional[str]) -> None:
        verb = "--install" if self.resource["install_only"] else "--upgrade"
        older = ["--oldpackage"] if version else []
        options = self.resource.get("install_options", [])
        self.check(self.run(["rpm", verb, *older, *options, self.checked_source(version)]))

    def reinstall(self) -> None:
        options = self.resource.get("install_options", [])
        source = self.checked_source(self.installed()[-1])
        self.check(self.run(["rpm", "--upgrade", "--replacepkgs", *options, source]))

    def remove(self) -> None:
        """Unlike yum and dnf, rpm refuses to take along the packages that depend on this one."""
        labels = [re.sub(r"\.\(none\)$", "", build.label) for build in self.builds()]
        options = self.resource.get("uninstall_options", [])
        self.check(self.run(["rpm", "--erase", *options, *labels]))

    def was_locked_out(self, done: Completed) -> bool:
        return bool(_LOCKED.search(done.stdout + done.stderr))

    def checked_source(self, version: Optional[str]) -> str:
        """The source, unless installing it would bring a version other than the one wanted."""
        source = self._source()
        if version and source.startswith("/"):
            offered = self._source_version()
            if not self.satisfies(offered, version):
                raise Failure(f"{source} holds version {offered}, not {version}")
        return source

    def _source(self) -> str:
        if self.source is None:
            raise Failure("the rpm provider needs a `source` to install from")
        if self.source.startswith("/") and not os.path.exists(self.source):
            raise Unusable(f"the source {self.source} does not exist")
        return self.source

    def _source_version(self) -> str:
        rows = self._query("--nosignature", "--package", self._source())
        if not rows:
            raise Failure("the source is not an RPM package")
        return rows[0][1]

    def _query(self, *selection: str, extra: str = "") -> List[List[str]]:
        argv = ["rpm", "--query", "--qf", _FIELDS + extra + r"\n", *selection]
        done = self.run(argv)
        # With a database that it cannot open, rpm lists nothing and may still succeed.
        if done.code or "error: " in done.stderr:
            raise Failure(redact_logins(f"rpm could not answer: {done.stderr.strip()}"))
        return _rows(done)

    def _by_name(self) -> Dict[str, List[Build]]:
        table: Dict[str, List[Build]] = {}
        for row in self._query("--all", "--nosignature", "--nodigest"):
            build = Build(*row)
            for spelling in build.spellings():
                table.setdefault(spelling, []).append(build)
        return table

    def _by_capability(self) -> Dict[str, List[Build]]:
        table: Dict[str, List[Build]] = {}
        for row in self._query("--all", "--nosignature", "--nodigest", extra=r"[\t%{PROVIDENAME}]"):
            build = Build(*row[:3])
            for capability in row[3:]:
                table.setdefault(capability, []).append(build)
        return table


def _rows(done: Completed) -> List[List[str]]:
    return [line.split("\t") for line in done.stdout.splitlines() if line.count("\t") >= 2]
