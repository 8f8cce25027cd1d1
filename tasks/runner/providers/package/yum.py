"""dnf 4, dnf 5 and yum 3.

Cached metadata is never trusted across runs: the first command of a run that needs the repositories
refreshes them. So it does not matter who changed a repository, or when, and no record is kept that
an interrupted run could lose. A run that needs no repository never starts dnf.
"""

import glob
import os
import re
from typing import Any, Dict, Iterable, List, Optional, Sequence, Tuple

from ...commands import Completed
from ...errors import Failure
from ...formats import yumconfig
from ...formats.urls import redact_logins
from ...host import Host
from ...provider import Change, Resource
from . import rpm_versions, sources, yum_output
from .rpm import Rpm, label, spellings
from .transactions import Build, Plan, Transaction

_SETTINGS_FOLDERS = ("/etc/dnf", "/etc/yum")
_SETTINGS_FILES = ("/etc/dnf/*/*", "/etc/dnf/versionlock.toml", "/etc/yum/*/*")
# The install options that decide what is on offer, and so belong in queries too.
_SELECTING_OPTION = re.compile(
    r"(--(?:(?:en|dis)able-?(?:repo|plugin)|disableexcludes|exclude|repo|repoid|repofrompath"
    r"|setopt|releasever|config)|-[xc])(=.*)?"
)
_SELECTING_FLAGS = ("--nogpgcheck", "--no-gpgchecks", "--noplugins", "--security", "--bugfix")
_LOCKED = re.compile(r"already locked by|holding the yum lock|Failed to obtain .*lock")
# Each has moved between releases.
_DNF5_LOCKS = (
    *("/var/lib/dnf/system-repo.lock", "/usr/lib/sysimage/libdnf5/system-repo.lock"),
    *("/var/lib/rpm/.rpm.lock", "/usr/lib/sysimage/rpm/.rpm.lock"),
)
_UPDATES_EXIST, _LOCK_HELD = 100, 200


class Dnf(Rpm):
    """dnf 4, and all that the three have in common."""

    _cache_folder = "/var/cache/dnf"
    # With less, the table of a transaction is left out.
    _verbosity: Sequence[str] = ("--debuglevel=2",)

    def __init__(self, resource: Resource, host: Host, program: str) -> None:
        super().__init__(resource, host)
        self._program = program
        # A repository that is skipped without a word might hold the newest version.
        strict = resource["ensure"] == "latest" and not self.source
        self._strictness = ["--setopt=*.skip_if_unavailable=0"] if strict else []

    def defer_if_sources_will_change(self) -> None:
        if self.source:
            super().defer_if_sources_will_change()
        elif self.resource.noop and self.host.previewed:
            places = [*_SETTINGS_FOLDERS, *yumconfig.repository_folders(self.host.files)]
            places = [os.path.realpath(path) for path in places + self._configuration_files()]
            self.defer_for(lambda resource, change: sources.touches(resource, change, places))

    def newer_version(self) -> Optional[str]:
        if self.source:
            return super().newer_version()
        self.defer_if_sources_will_change()
        try:
            newer = self._newer_version()
        except Failure:
            self.defer_for(self._may_alter_repositories)
            raise
        if newer is None:
            self.defer_for(self._may_alter_repositories)
        return newer

    def install(self, version: Optional[str]) -> Transaction:
        if self.source:
            wanted = self.checked_source(version)
        else:
            if version and rpm_versions.is_range(version):
                version = self._newest_within(version)
            wanted = self._spec(self.name, version) if version else self.name
        return self._fetching(self._install_verb(version), wanted)

    def upgrade(self, version: str) -> Transaction:
        if self.source:
            return self.install(version)
        build, arch = self.builds()[-1], rpm_versions.split_arch(self.name)[1]
        name = build.name + (f".{arch}" if arch else "")
        return self._fetching("upgrade", self._spec(name, version))

    def reinstall(self) -> Transaction:
        build = self.builds()[-1]
        wanted = self.checked_source(build.version) if self.source else label(build)
        return self._fetching("reinstall", wanted)

    def install_again(self, builds: Sequence[Build]) -> None:
        specs: Dict[str, List[str]] = {"install": [], "reinstall": []}
        for build in builds:
            spec = self.checked_source(None) if self.is_from_source(build) else label(build)
            specs["reinstall" if self.is_installed(build) else "install"].append(spec)
        for verb, wanted in specs.items():
            if wanted:
                self.transact(self._fetching(verb, *wanted).argv)

    def purge(self) -> Transaction:
        self._lend_history()
        options = self.resource.get("uninstall_options", [])
        return self._transaction([*self._command(), *options, "remove", *map(label, self.builds())])

    def on_modules(self, verb: str, spec: str) -> Transaction:
        self._refresh()
        self._lend_history()
        return self._transaction([*self._online_command(), "module", verb, spec])

    def was_locked_out(self, done: Completed) -> bool:
        said = _LOCKED.search(done.stdout + done.stderr)
        return done.code == _LOCK_HELD or bool(said) or super().was_locked_out(done)

    def _install_verb(self, version: Optional[str]) -> str:
        return "install"  # which also downgrades to an exact version

    def _spec(self, name: str, version: str) -> str:
        name, arch = rpm_versions.split_arch(name)
        version, version_arch = rpm_versions.split_arch(version)
        arch = arch or version_arch
        if arch is None:
            return f"{name}-{version}"
        return f"{name}-{version}{'' if '-' in version else '-*'}.{arch}"

    def _fetching(self, verb: str, *wanted: str) -> Transaction:
        self._refresh()
        self._require_live_repositories()
        # Without `best`, dnf 4 settles for an older version if the newest cannot be installed.
        best = ["--setopt=best=1"] if self._strictness else []
        options = self.resource.get("install_options", [])
        return self._transaction([*self._online_command(), verb, *best, *options, *wanted])

    def _transaction(self, argv: Sequence[str]) -> Transaction:
        def rehearse() -> Plan:
            spoken = [word for word in argv if word not in ("-q", "--quiet")]
            done = self.run([*spoken, "--assumeno", *self._verbosity])
            plan = yum_output.plan(done.stdout)
            if plan is None:
                self.check(done)  # It has nothing to do, or cannot do it.
            return plan or Plan()

        return Transaction(argv, rehearse)

    def _lend_history(self) -> None:
        """dnf 4's history says which packages are mere dependencies, and go with their user."""
        import shutil

        if self.resource.noop and not self.host.notes.get("yum.history_lent"):
            self.host.notes["yum.history_lent"] = True
            folder = os.path.join(self.scratch(), "persistdir")
            os.makedirs(folder, exist_ok=True)
            for path in glob.glob(os.path.join(folder, "history.sqlite*")):
                os.unlink(path)
            for path in glob.glob("/var/lib/dnf/history.sqlite*"):
                shutil.copy(path, folder)

    def _newer_version(self) -> Optional[str]:
        current, updates = self.builds()[-1], self._listing("check-update")
        self._require_live_repositories()
        offers = [
            offer.version
            for offer in updates
            if offer.name == current.name
            and offer.arch != "src"
            and (offer.arch == current.arch or "noarch" in (offer.arch, current.arch))
            and rpm_versions.sort_key(offer.version) > rpm_versions.sort_key(current.version)
        ]
        return max(offers, key=rpm_versions.sort_key) if offers else None

    def _newest_within(self, bounds: str) -> str:
        offers = [offer.version for offer in self._listing("list", "--showduplicates", self.name)]
        allowed = [version for version in offers if self.satisfies(version, bounds)]
        if not allowed:
            raise Failure(f"no version on offer is {bounds}; there are {', '.join(offers)}")
        return max(allowed, key=rpm_versions.sort_key)

    def _query_repositories(self, *query: str) -> Completed:
        arguments = [*query, "--quiet", *self._selecting_options()]
        # A failure is shared too: a dead server is waited for once.
        return self.host.cached(
            repr((self._command(), self._strictness, arguments)),
            lambda: self._with_repositories(arguments),
        )

    def _refresh(self) -> None:
        """A rehearsal answers no to everything, so it would not import the metadata's keys."""
        if self.host.notes.get(self._refresh_key()) != self._repository_state():
            done = self._query_repositories("check-update")
            if done.code != _UPDATES_EXIST and not self.source:  # A file may need no repository.
                self.check(done)

    def _listing(self, *query: str) -> List[Build]:
        done = self._query_repositories(*query)
        if done.code not in (0, _UPDATES_EXIST):
            cause = redact_logins(str(done.failure()))
            raise Failure(f"cannot tell which version is the newest: {cause}")
        return [build for build, _ in yum_output.rows(done.stdout)]

    def _dead_repositories(self) -> Dict[str, str]:
        """What each said at the last refresh, by its id."""
        dead: Dict[str, str] = self.host.notes.setdefault(self._refresh_key() + " dead", {})
        return dead

    def _require_live_repositories(self) -> None:
        """A dead one matters if the package came from it or was last seen in it, or is nowhere."""
        dead = self._dead_repositories()
        if not dead:
            return
        names = self.own_names() or [self.name]
        listing = self._query_repositories("list", "--showduplicates", *names).stdout
        installed, available = yum_output.origins(listing)
        # What only provides the name is not listed under it.
        offered = available or (
            not self.builds() and not self._query_repositories("provides", self.name).code
        )
        may_matter = not offered or bool(installed & set(dead)) or self._was_seen_in(dead, names)
        self.pass_over(list(dead), "\n".join(dead.values()), may_matter=may_matter)

    def _was_seen_in(self, repositories: Iterable[str], names: Sequence[str]) -> bool:
        import shutil

        chosen = ["--cacheonly", "--disablerepo=*", "--setopt=*.skip_if_unavailable=1"]
        for name in repositories:
            chosen.append(f"--enablerepo={name}")
            cached = f"{self._cache_folder}/{glob.escape(name)}-{'[0-9a-f]' * 16}/repodata"
            for folder in glob.glob(cached) if self.resource.noop else ():
                copy = os.path.join(self.scratch(), "cachedir", *folder.split("/")[-2:])
                if not os.path.exists(copy):
                    shutil.copytree(folder, copy)
        done = self.run([*self._command(), *chosen, "list", "--showduplicates", "--quiet", *names])
        return bool(yum_output.origins(done.stdout)[1])

    def _selecting_options(self) -> List[str]:
        chosen = []
        options = iter(self.resource.get("install_options", []))
        for option in options:
            found = _SELECTING_OPTION.fullmatch(option)
            if found or option in _SELECTING_FLAGS:
                chosen.append(option)
            if found and found.group(2) is None:
                chosen.append(next(options, ""))
        return chosen

    def _with_repositories(self, arguments: Sequence[str]) -> Completed:
        key, state, dead = self._refresh_key(), self._repository_state(), self._dead_repositories()
        expire = []
        if self.host.notes.get(key) != state:
            dead.clear()
            expire = self._expire_metadata()
        while True:
            done = self.run([*self._online_command(), *expire, *arguments])
            if done.code in (0, _UPDATES_EXIST):
                self.host.notes[key] = state
                return done
            # It gives up at the first dead one. One that `install_options` enable comes twice.
            name = yum_output.dead_repository(done.stdout + done.stderr)
            if not self._strictness or name is None or name in dead:
                return done
            dead[name] = str(done.failure())

    def _refresh_key(self) -> str:
        settings = self._command(), self._strictness, self._selecting_options()
        return "yum.refreshed " + repr(settings)

    def _online_command(self) -> List[str]:
        without = [f"--disablerepo={name}" for name in self._dead_repositories()]
        return [*self._command(), *self._strictness, *without]

    def _expire_metadata(self) -> List[str]:
        """See to it that the next command asks the servers. Returns the options that it needs."""
        return ["--refresh"]

    def _repository_state(self) -> Tuple[Any, ...]:
        """Differs after a change of settings, or a command that may have published packages."""
        settings = [(path, self.host.files.read(path)) for path in self._configuration_files()]
        commands = sum(
            resource.type != "package" and sources.is_opaque(resource, change)
            for resource, change in self.host.made
        )
        return settings, commands

    def _configuration_files(self) -> List[str]:
        others = (path for pattern in _SETTINGS_FILES for path in sorted(glob.glob(pattern)))
        return [*yumconfig.repository_files(self.host.files), *filter(os.path.isfile, others)]

    def _may_alter_repositories(self, resource: Resource, change: Change) -> bool:
        if resource.type == "package" and change.before != "absent":
            owners = self.host.cached(
                "yum.owners", lambda: self.owners(self._configuration_files())
            )
            return any(resource["name"] in spellings(owner) for owner in owners)
        path = sources.path_of(resource, change) or ""
        # Certificates, keys, and the index of a repository on this host.
        needed = path.startswith("/etc/pki/") or "/repodata" in path
        return needed or sources.is_opaque(resource, change)

    def _command(self) -> List[str]:
        command = [self._program, "-y", "--setopt=exit_on_lock=1", "--setopt=color=never"]
        return command + (self._preview_options(self.scratch()) if self.resource.noop else [])

    def _preview_options(self, scratch: str) -> List[str]:
        # These plugins rewrite a repository file and certificates whenever they are loaded.
        return [*_folders(scratch), "--disableplugin=subscription-manager,product-id"]


class Dnf5(Dnf):
    _cache_folder = "/var/cache/libdnf5"
    _verbosity = ()

    def blocking_locks(self) -> Sequence[str]:
        # It ignores `exit_on_lock`, and does not say so when it fails for rpm's lock.
        return _DNF5_LOCKS

    def _preview_options(self, scratch: str) -> List[str]:
        return [*_folders(scratch), f"--setopt=system_cachedir={scratch}/cachedir"]


class Yum3(Dnf):
    def _install_verb(self, version: Optional[str]) -> str:
        installed = self.installed()
        side_by_side = self.resource["install_only"] or self.name in ("kernel", "kernel-devel")
        older = version and installed and rpm_versions.compare(installed[-1], version) > 0
        return "downgrade" if older and not side_by_side else "install"

    def _spec(self, name: str, version: str) -> str:
        # It reads an epoch only together with an architecture. The result is checked anyway.
        return super()._spec(name, version.rpartition(":")[2])

    def _expire_metadata(self) -> List[str]:
        # With anything less, it keeps its old index if the server's is older or out of reach.
        self.check(self.run([*self._command(), *self._selecting_options(), "clean", "metadata"]))
        return []

    def _preview_options(self, scratch: str) -> List[str]:
        return [*super()._preview_options(scratch), f"--setopt=logfile={scratch}/yum.log"]


def _folders(scratch: str) -> List[str]:
    return [f"--setopt={name}={scratch}/{name}" for name in ("cachedir", "persistdir", "logdir")]


def dnf(resource: Resource, host: Host) -> Dnf:
    find = host.commands.find
    program = find("dnf") or find("dnf5") or host.commands.require("dnf")
    is_five = os.path.basename(os.path.realpath(program)) == "dnf5"
    return (Dnf5 if is_five else Dnf)(resource, host, program)


def yum_or_dnf(resource: Resource, host: Host) -> Dnf:
    """On newer systems `yum` is missing, or is another name for dnf."""
    program = host.commands.find("yum")
    if program is not None:
        has_dnf = host.commands.find("dnf") or host.commands.find("dnf5")
        if not has_dnf or b"yummain" in (host.files.read(program) or b""):
            return Yum3(resource, host, program)
    return dnf(resource, host)
