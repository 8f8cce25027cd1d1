"""zypper. As with dnf, the first resource of a run that needs the repositories refreshes them."""

import contextlib
import os
import re
from typing import Dict, List, Optional, Sequence

from ...commands import Completed
from ...errors import Failure
from ...formats.urls import redact_logins
from ...host import Host
from ...provider import Resource
from . import rpm_versions, sources
from .rpm import Rpm
from .transactions import Begun, Build, Plan, Transaction

_PLACES = ("/etc/zypp",)
# zypper takes these only before its verb.
_IMPORT_KEYS = "--gpg-auto-import-keys"
_GLOBAL_FLAGS = ("--no-gpg-checks", "--no-gpg-check", _IMPORT_KEYS)
_LOCK_HELD, _NOT_FOUND = 7, 104
# Done, but: a reboot is due, zypper itself was upgraded, a repository was skipped.
_SUCCESSES = (0, 102, 103, 106)
# The rpm that it runs has failed or was killed; zypper itself has caught a signal.
_CUT_SHORT = (8, 105)
_SKIPPED = re.compile(r"Skipping repository '(.*)' because of the above error")
_SUMMARY = re.compile(r"<to-(install|reinstall|upgrade|downgrade|remove)\b(.*?)</to-", re.DOTALL)


class Zypper(Rpm):
    def __init__(self, resource: Resource, host: Host) -> None:
        super().__init__(resource, host)
        host.commands.require("zypper")

    def defer_if_sources_will_change(self) -> None:
        if self.source:
            super().defer_if_sources_will_change()
        else:
            self.defer_for(lambda resource, change: sources.touches(resource, change, _PLACES))

    def newer_version(self) -> Optional[str]:
        if self.source:
            return super().newer_version()
        return self.newest_unless_deferred(self._update)

    def install(self, version: Optional[str]) -> Transaction:
        return self._install(self.name, version)

    def upgrade(self, version: str) -> Transaction:
        return self._install(self._installed_name(), version)

    def reinstall(self) -> Transaction:
        return self._install(self._installed_name(), self.installed()[-1], "--force")

    def install_again(self, builds: Sequence[Build]) -> None:
        self._refresh()
        wanted = [
            self.checked_source(None)
            if self.is_from_source(build)
            else f"{build.name}.{build.arch}={build.version}"
            for build in builds
        ]
        self.transact(self._installing(["--force", "--oldpackage"], wanted).argv)

    def was_cut_short(self, begun: Begun) -> bool:
        return begun.was_killed or begun.code in _CUT_SHORT

    def remove(self) -> Transaction:
        names = sorted({f"{build.name}.{build.arch}" for build in self.builds()})
        return self._transaction("remove", [*self.resource.get("uninstall_options", []), *names])

    def transact(self, argv: Sequence[str], work: str = "") -> None:
        self._check_change(self.run_detached(argv, work))

    def environment(self) -> Dict[str, str]:
        log = {"ZYPP_LOGFILE": f"{self.scratch()}/zypper.log"} if self.resource.noop else {}
        return {"ZYPP_LOCK_TIMEOUT": "0", **log}

    def was_locked_out(self, done: Completed) -> bool:
        return done.code == _LOCK_HELD or super().was_locked_out(done)

    def _install(self, name: str, version: Optional[str], *flags: str) -> Transaction:
        if self.resource["ensure"] == "latest" and not self.source:
            self._require_fresh_metadata(name)
        self._refresh()
        if self.source:
            name = self.checked_source(version)
        elif version:
            name += "=" + self._newest_within(name, version)
        return self._installing([*flags, *(["--oldpackage"] if version else [])], [name])

    def _installing(self, flags: Sequence[str], wanted: Sequence[str]) -> Transaction:
        arguments = ["--auto-agree-with-licenses", *flags]
        arguments += ["--name"] if self.resource.get("allow_virtual") is False else []
        options = self.resource.get("install_options", [])
        arguments += [option for option in options if option not in _GLOBAL_FLAGS]
        return self._transaction("install", [*arguments, *wanted])

    def _transaction(self, verb: str, arguments: Sequence[str]) -> Transaction:
        def rehearse() -> Plan:
            dry_run = [verb, "--dry-run", *arguments]
            # It gives up at the question after its summary. A dry run would go on to download.
            asking = [word for word in self._command() if word != "--non-interactive"]
            report = self.run([*asking, "--xmlout", *dry_run]).stdout
            if "<install-summary" not in report:
                self._check_change(self._zypper(dry_run))  # which says why in plain words
                report = self._zypper(["--xmlout", *dry_run]).stdout
            return _plan(report)

        return Transaction([*self._command(), verb, *arguments], rehearse)

    def _check_change(self, done: Completed) -> None:
        if done.code in _SUCCESSES:
            done.code = 0
        elif done.stdout.strip():
            # It explains a conflict on stdout, whatever it has said on stderr.
            done.stderr = done.stdout + done.stderr
        self.check(done)

    def _installed_name(self) -> str:
        arch = rpm_versions.split_arch(self.name)[1]
        return self.builds()[-1].name + (f".{arch}" if arch else "")

    def _update(self) -> Optional[str]:
        self._require_fresh_metadata(self._installed_name())
        query = ["list-updates", *sources.options_among(self.resource, ("-r", "--repo"))]
        updates = self.host.cached(
            "zypper " + repr((self.resource.noop, query)),
            lambda: [Build(row[2], row[4], row[5]) for row in self._table(query) if row[0] == "v"],
        )
        current = self.builds()[-1]
        offers = [
            update.version
            for update in updates
            if update.name == current.name
            and (update.arch == current.arch or "noarch" in (update.arch, current.arch))
        ]
        return max(offers, key=rpm_versions.sort_key) if offers else None

    def _newest_within(self, name: str, wanted: str) -> str:
        offers = list(dict.fromkeys(row[3] for row in self._search(name)))
        allowed = [version for version in offers if self.satisfies(version, wanted)]
        if not allowed:
            there = ", ".join(offers) or "none"
            raise Failure(f"no version on offer is {wanted}; there are {there}")
        return max(allowed, key=rpm_versions.sort_key)

    def _search(self, name: str) -> List[List[str]]:
        name = rpm_versions.split_arch(name)[0]
        rows = self._table(["search", "--details", "--match-exact", "--type", "package", name])
        return [row for row in rows if row[1] == name]

    def _table(self, query: Sequence[str]) -> List[List[str]]:
        done = self._zypper(query)
        if done.code not in (*_SUCCESSES, _NOT_FOUND):
            self.check(done)
        rows = ([cell.strip() for cell in line.split(" | ")] for line in done.stdout.splitlines())
        return [row for row in rows if len(row) >= 6]

    def _refresh(self) -> Optional[str]:
        def refresh() -> Optional[str]:
            # The cache goes by a repository's alias, and may hold what another URL offered.
            done = self._zypper(["refresh", "--force"])
            return redact_logins(str(done.failure())) if done.code else None

        key = "zypper.refreshed " + repr((self.resource.noop, self._global_flags()))
        return sources.once_per_state(self.host, key, _PLACES, refresh)

    def _require_fresh_metadata(self, name: str) -> None:
        """A dead repository keeps its last metadata, which tells whether it has the package."""
        trouble = self._refresh()
        if trouble:
            dead = _SKIPPED.findall(trouble)
            offering = {row[5] for row in self._search(name)} - {"(System Packages)"}
            may_matter = not offering or bool(offering & set(dead))
            self.pass_over(dead, trouble, may_matter=may_matter)

    def _global_flags(self) -> List[str]:
        flags = sources.options_among(self.resource, (), _GLOBAL_FLAGS)
        # A preview imports no key, and reads what the run would come to trust.
        preview = self.resource.noop
        return ["--no-gpg-checks" if preview and flag == _IMPORT_KEYS else flag for flag in flags]

    def _zypper(self, arguments: Sequence[str]) -> Completed:
        return self.run([*self._command(), *arguments])

    def _command(self) -> List[str]:
        command = ["zypper", "--non-interactive", "--no-refresh", *self._global_flags()]
        return command + (["--cache-dir", self._preview_cache()] if self.resource.noop else [])

    def _preview_cache(self) -> str:
        """A copy of the host's metadata, so that a dead repository has its last here too."""
        import shutil

        folder = os.path.join(self.scratch(), "zypp")
        if not os.path.exists(folder):
            os.mkdir(folder)
            with contextlib.suppress(OSError):
                shutil.copytree("/var/cache/zypp/raw", f"{folder}/raw", symlinks=True)
        return folder


def _plan(report: str) -> Plan:
    incoming, outgoing = [], set()
    for action, listed in _SUMMARY.findall(report):
        for tag in re.findall(r'<solvable type="package"[^>]*', listed):
            fields = dict(re.findall(r'([\w-]+)="([^"]*)"', tag))
            if action == "remove":
                outgoing.add(fields["name"])
            else:
                incoming.append(Build(fields["name"], fields["edition"], fields["arch"]))
    return Plan(incoming, sorted(outgoing - {build.name for build in incoming}))
