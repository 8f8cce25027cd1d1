"""The RPM database, and packages that come as files. yum and dnf build on it."""

import os
import re
from typing import Dict, List, Optional, Sequence

from ...commands import Completed
from ...errors import Failure, Unusable
from ...formats.urls import redact_logins
from ...host import Host
from ...provider import Resource
from . import rpm_versions
from .manager import Manager, reference
from .transactions import Begun, Build, Plan, Transaction

_FIELDS = r"%{NAME}\t%|EPOCH?{%{EPOCH}:}|%{VERSION}-%{RELEASE}\t%{ARCH}"
_LOCKED = re.compile(r"transaction lock.*temporarily unavailable")
# In rpm's debugging output, each package that a transaction adds or erases.
_ELEMENT = re.compile(r"^D: =+ (\+\+\+|---) (\S+)-([^-\s]+-[^-\s]+) (\w+)/", re.MULTILINE)


def label(build: Build) -> str:
    return f"{build.name}-{build.version.rpartition(':')[2]}.{build.arch}"


def spellings(build: Build) -> List[str]:
    """The names by which `rpm --query` finds it."""
    _, version, release = rpm_versions.parse(build.version)
    suffixes = ["", f".{build.arch}", f"-{version}", f"-{version}-{release}"]
    return [label(build), *(build.name + suffix for suffix in suffixes)]


class Rpm(Manager):
    database_name = "rpm"

    def __init__(self, resource: Resource, host: Host) -> None:
        super().__init__(resource, host)
        host.commands.require("rpm")
        self.source: Optional[str] = resource.get("source")
        if self.name.startswith("@") or "*" in self.name:
            raise Failure("package groups, modules and patterns are not supported: name packages")

    def builds(self) -> List[Build]:
        """What is installed under the name, or else provides it; oldest first."""
        found = self._named(self.name)
        if not found and self.resource.get("allow_virtual", True):
            if self.name.startswith("/"):
                found = self.owners([self.name])
            else:
                found = self.host.cached("rpm.provides", self._by_capability).get(self.name, [])
        return sorted(set(found), key=lambda build: rpm_versions.sort_key(build.version))

    def owners(self, paths: Sequence[str]) -> List[Build]:
        # It fails for a path that no package owns.
        done = self._ask("--qf", _FIELDS + r"\n", "--whatprovides", *paths)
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

    def install(self, version: Optional[str]) -> Transaction:
        verb = "--install" if self.resource["install_only"] else "--upgrade"
        older = ["--oldpackage"] if version else []
        return self._from_source([verb, *older], version)

    def reinstall(self) -> Transaction:
        return self._from_source(["--upgrade", "--replacepkgs"], self.installed()[-1])

    def remove(self) -> Transaction:
        """Unlike yum and dnf, rpm refuses to take along the packages that depend on this one."""
        labels = [re.sub(r"\.\(none\)$", "", label(build)) for build in self.builds()]
        argv = ["rpm", "--erase", *self.resource.get("uninstall_options", []), *labels]
        return Transaction(argv, lambda: Plan(outgoing=self.own_names()))

    def own_names(self) -> List[str]:
        return sorted({build.name for build in self.builds()})

    def all_names(self) -> List[str]:
        builds = self.host.cached("rpm.names", self._by_name).values()
        # rpm lists the keys that it trusts as if they were packages.
        return sorted({build.name for same in builds for build in same} - {"gpg-pubkey"})

    def files_of(self, names: Sequence[str]) -> List[str]:
        return self._ask("--list", *names).stdout.splitlines()

    def survey(self, plan: Plan) -> List[str]:
        names = {build.name for build in plan.incoming}
        return sorted({label(build) for name in names for build in self._named(name)})

    def repair(self) -> None:
        """rpm enters a package before it runs `%post`, and erases the old version last of all.

        It keeps no note of how far it came, so all that it was to install is installed again.
        """
        begun = self.begun()
        if not begun or not self.was_cut_short(begun) or self.is_unwanted():
            return
        entered = [build for build in begun.incoming if self.is_installed(build)]
        if not entered:
            super().repair()
            return
        names = {(build.name, build.arch) for build in entered}
        older = {
            build
            for name, arch in names
            for build in self._named(f"{name}.{arch}")
            if label(build) in begun.before
        }
        planned = set(map(label, begun.incoming))
        superseded = [label(one) for one in older if label(one) not in planned]
        superseded = [one for one in superseded if not self._stays_beside_others(one)]
        if superseded:
            self.transact(["rpm", "--erase", "--nodeps", *superseded])
        # Scripts do more at a first installation, which they tell by the database.
        known = {one.rsplit("-", 2)[0] for one in begun.before}
        first = [label(build) for build in entered if build.name not in known]
        if first:
            quietly = ["--justdb", "--nodeps", "--noscripts", "--notriggers"]
            self.transact(["rpm", "--erase", *quietly, *first])
        self.install_again(begun.incoming)

    def was_cut_short(self, begun: Begun) -> bool:
        return begun.was_killed

    def install_again(self, builds: Sequence[Build]) -> None:
        """Install these builds, whether or not the database has them."""
        verb = "--install" if self.resource["install_only"] else "--upgrade"
        self.transact(self._from_source([verb, "--oldpackage", "--replacepkgs"], None).argv)

    def is_installed(self, build: Build) -> bool:
        return bool(self._named(label(build)))

    def is_from_source(self, build: Build) -> bool:
        return bool(self.source) and self.name in spellings(build)

    def tidy(self, begun: Begun) -> None:
        """rpm unpacks each file as `NAME;TRANSACTION`, and renames it later."""
        names = [build.name for build in begun.incoming]
        paths = set(self.files_of(names)) if names else set()
        for folder in filter(os.path.isdir, set(map(os.path.dirname, paths))):
            for entry in os.scandir(folder):
                staged = re.fullmatch(r"(.+);[0-9a-f]{8}", entry.path)
                if staged and staged.group(1) in paths and not entry.is_dir(follow_symlinks=False):
                    os.unlink(entry.path)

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

    def _named(self, spelling: str) -> List[Build]:
        return self.host.cached("rpm.names", self._by_name).get(spelling, [])

    def _stays_beside_others(self, installed: str) -> bool:
        provided = self._ask("--provides", installed).stdout
        marked = re.search(r"^(installonlypkg\(|multiversion\(|kernel )", provided, re.MULTILINE)
        own = installed.rsplit("-", 2)[0] in self.own_names()
        return bool(marked or (own and self.resource["install_only"]))

    def _from_source(self, flags: Sequence[str], version: Optional[str]) -> Transaction:
        options = self.resource.get("install_options", [])
        argv = ["rpm", *flags, *options, self.checked_source(version)]

        def rehearse() -> Plan:
            done = self.host.commands.run([*argv, "--test", "-vv"], check=False)
            rows = _ELEMENT.findall(done.stderr)
            incoming = [Build(*row[1:]) for row in rows if row[0] == "+++"]
            staying = {build.name for build in incoming}
            return Plan(incoming, sorted({row[1] for row in rows} - staying))

        return Transaction(argv, rehearse)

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

    def _ask(self, *arguments: str) -> Completed:
        # A query takes no lock, so it neither waits for one nor restarts the wait.
        return self.host.commands.run(["rpm", "--query", *arguments], check=False)

    def _query(self, *selection: str, extra: str = "") -> List[List[str]]:
        done = self._ask("--qf", _FIELDS + extra + r"\n", *selection)
        # With a database that it cannot open, rpm lists nothing and may still succeed.
        if done.code or "error: " in done.stderr:
            raise Failure(redact_logins(f"rpm could not answer: {done.stderr.strip()}"))
        return _rows(done)

    def _by_name(self) -> Dict[str, List[Build]]:
        table: Dict[str, List[Build]] = {}
        for row in self._query("--all", "--nosignature", "--nodigest"):
            build = Build(*row)
            for spelling in spellings(build):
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
