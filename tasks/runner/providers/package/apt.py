"""apt. As with dnf, the first resource of a run that needs the repositories refreshes them."""

import contextlib
import functools
import re
from typing import Dict, Iterator, List, NamedTuple, Optional, Sequence, Tuple

from ...errors import Failure
from ...formats.urls import redact_logins
from ...host import Host
from ...provider import Resource
from . import apt_lists, deb_versions, locks, sources
from .dpkg import Dpkg
from .transactions import Build, Plan, Transaction, ledger

# Without Pattern-Only, apt reads an unknown name such as `lib.x` as a regular expression.
_EXACT_NAMES = ("-o", "APT::Cmd::Pattern-Only=true")
_GET = ("apt-get", "-q", "-y", "--allow-change-held-packages", *_EXACT_NAMES)
_SETTINGS = ("-o", "--option", "-c", "--config-file")
_RELEASE = ("-t", "--target-release", "--default-release")
_TRUST = ("--allow-unauthenticated", "--allow-insecure-repositories", "--allow-releaseinfo-change")
_SIMULATE = ("--simulate", "-o", "Dir::Log::Planner=")
_INCOMING = re.compile(r"^Inst (\S+) (?:\[\S+\] )?\((\S+) .*?\[(\S+)\]\)", re.MULTILINE)
_OUTGOING = re.compile(r"^(?:Remv|Purg) (\S+)", re.MULTILINE)


class Offer(NamedTuple):
    candidate: Optional[str]  # what the host's preferences choose
    versions: List[str]  # none, if the package is purely virtual
    sources: List[Tuple[str, str]]  # the address and the suite of each list that has it


class Apt(Dpkg):
    def __init__(self, resource: Resource, host: Host) -> None:
        super().__init__(resource, host)
        host.commands.require("apt-get")
        self._trouble: Optional[str] = None

    def providers_count(self) -> bool:
        if self.resource.get("allow_virtual") is not None or self.source:
            return super().providers_count()
        if self.resource["ensure"] not in ("present", "latest"):
            return False
        # No package has this name, so installing it again and again would bring nothing else.
        offer = self._offer(self.name)
        return not (offer and offer.versions) and self._refresh() is None

    def defer_if_sources_will_change(self) -> None:
        if self.source:
            super().defer_if_sources_will_change()
        else:
            self.defer_for(
                lambda resource, change: sources.touches(resource, change, apt_lists.places(self))
            )

    def newer_version(self) -> Optional[str]:
        if self.source:
            return super().newer_version()
        return self.newest_unless_deferred(self._other_candidate)

    def install(self, version: Optional[str]) -> Transaction:
        return self._install(self.name, version)

    def upgrade(self, version: str) -> Transaction:
        return self._install(self._installed_name(), version)

    def reinstall(self) -> Transaction:
        return self._install(self._installed_name(), self.installed()[-1], "--reinstall")

    def remove(self) -> Transaction:
        return self._transaction(["remove", *self.removal_arguments()])

    def purge(self) -> Transaction:
        if self.is_absent():
            return super().purge()
        return self._transaction(["purge", *self.removal_arguments()])

    def settle(self) -> None:
        """What dpkg alone cannot finish lacks files or dependencies, which apt fetches."""
        with contextlib.suppress(Failure):
            super().settle()
        if all(entry.is_settled for entry in self.all_entries()):
            return
        begun = ledger(self.host).entries().values()
        planned = {build.name: build.version for entry in begun for build in entry.incoming}
        again = []
        for entry in (entry for entry in self.all_entries() if entry.is_half_there):
            name = self.short_label(entry.label)
            version, offer = planned.get(name, entry.version), self._offer(name)
            if self.source and entry in self.entries():
                again.append(self.checked_source(None))
            else:
                again.append(f"{name}={version}" if offer and version in offer.versions else name)
        self._refresh()
        flags = ["--fix-broken", "--no-remove", "--reinstall", "--allow-downgrades"]
        self.transact([*_GET, *flags, *self._install_options(), "install", *again])

    def transact(self, argv: Sequence[str], work: str = "") -> None:
        with self._blaming_the_refresh():
            super().transact(argv, work)

    def _install(self, name: str, version: Optional[str], *flags: str) -> Transaction:
        if self.resource["ensure"] == "latest" and not self.source:
            self._require_fresh_lists(self._offer(name))
        # Otherwise a dead repository matters only if the package cannot be had without it.
        self._trouble = self._refresh()
        arguments = [*flags, *(["--allow-downgrades"] if version else [])]
        arguments += ["--reinstall"] if any(one.is_half_there for one in self.entries()) else []
        with self._blaming_the_refresh():
            wanted = self.checked_source(version) if self.source else self._spec(name, version)
        return self._transaction([*arguments, *self._install_options(), "install", wanted])

    def _install_options(self) -> List[str]:
        for_dpkg = [f"-oDPkg::Options::={option}" for option in self.conffile_options()]
        return [*for_dpkg, *self.resource.get("install_options", [])]

    def _transaction(self, arguments: Sequence[str]) -> Transaction:
        def rehearse() -> Plan:
            argv = [*_GET, *_SIMULATE, *apt_lists.location(self), *arguments]
            # It takes no lock, so its success must not restart the wait for one.
            while True:
                done = self.host.commands.run(argv, check=False, env=self.environment())
                # In the midst of another's transaction, dependencies may be unmet for a while.
                holder = self.lock_holder() if done.code and not self.resource.noop else None
                if holder is None:
                    break
                locks.pause(self.host, holder)
            # It explains a conflict on stdout.
            done.stderr = (
                "".join(done.stdout.partition("The following packages have")[1:]) + done.stderr
            )
            with self._blaming_the_refresh():
                said = self.check(done).stdout
            incoming = [Build(*row) for row in _INCOMING.findall(said)]
            # To get round a conflict, apt may remove a package and install it again.
            staying = {build.name for build in incoming}
            return Plan(incoming, [name for name in _OUTGOING.findall(said) if name not in staying])

        return Transaction([*_GET, *arguments], rehearse)

    @contextlib.contextmanager
    def _blaming_the_refresh(self) -> Iterator[None]:
        try:
            yield
        except Failure as error:
            if self._trouble is None:
                raise
            cause = redact_logins(self._trouble)
            raise Failure(f"{error}\nRefreshing the repositories had failed: {cause}") from None

    def _spec(self, name: str, version: Optional[str]) -> str:
        offer = self._offer(name)
        if offer is None:
            raise Failure(f"no repository has a package named {name}")
        if not offer.versions and self.resource.get("allow_virtual") is False:
            raise Failure(f"{name} is only a virtual package, and `allow_virtual` is false")
        if version is None:
            return name
        allowed = [one for one in offer.versions if self.satisfies(one, version)]
        if not allowed:
            there = ", ".join(offer.versions) or "none"
            raise Failure(f"no version on offer is {version}; there are {there}")
        newest = max(allowed, key=functools.cmp_to_key(deb_versions.compare))
        return f"{name}={version if version in allowed else newest}"

    def _other_candidate(self) -> Optional[str]:
        """It is older than what is installed only where a pin above 1000 asks for that."""
        self._refresh()
        usable = (entry for entry in self.all_entries() if entry.is_usable)
        offers = self.host.cached(
            "apt.installed " + repr((self.resource.noop, self._options(_SETTINGS + _RELEASE))),
            lambda: self._policy([entry.label for entry in usable]),
        )
        offer = offers.get(self._installed_name())
        self._require_fresh_lists(offer)
        if offer is None:
            raise Failure("cannot tell which version is the newest: apt does not list the package")
        return None if offer.candidate in self.installed() else offer.candidate

    def _installed_name(self) -> str:
        return self.short_label(self.entries()[-1].label)

    def _offer(self, name: str) -> Optional[Offer]:
        self._refresh()
        key = "apt.offer " + repr((name, self.resource.noop, self._options(_SETTINGS + _RELEASE)))
        offers = self.host.cached(key, lambda: self._policy([name]))
        foreign = (offer for label, offer in offers.items() if label.startswith(name + ":"))
        return offers.get(self.short_label(name)) or next(foreign, None)

    def _policy(self, names: Sequence[str]) -> Dict[str, Offer]:
        options = [*_EXACT_NAMES, *apt_lists.location(self), *self._options(_SETTINGS + _RELEASE)]
        # It takes no lock, so its success must not restart the wait for one.
        done = self.host.commands.run(["apt-cache", *options, "policy", *names], check=False)
        output = self.check(done).stdout
        offers = {}
        for name, block in re.findall(r"^(\S+):\n((?: .*\n)+)", output, re.MULTILINE):
            candidate = re.search(r"Candidate: ([^\s(]+)", block)
            versions = re.findall(r"^ (?:\*\*\*|   ) (\S+) -?\d+", block, re.MULTILINE)
            lists = re.findall(r"^ {6,}-?\d+ (\w\S*:\S+) (\S*) ", block, re.MULTILINE)
            offers[name] = Offer(candidate.group(1) if candidate else None, versions, lists)
        return offers

    def _refresh(self) -> Optional[str]:
        return apt_lists.refresh(self, self._options(_SETTINGS, _TRUST))

    def _require_fresh_lists(self, offer: Optional[Offer]) -> None:
        """A dead source keeps its last list, which tells whether it has the package."""
        trouble = self._refresh()
        if trouble is None:
            return
        dead = apt_lists.dead_sources(trouble)
        if offer and not offer.versions:  # a virtual package has no version to choose
            may_matter = False
        else:
            lists = offer.sources if offer else []
            may_matter = not lists or any(apt_lists.is_among(self, one, dead) for one in lists)
        self.pass_over([" ".join(one).strip() for one in dead], trouble, may_matter=may_matter)

    def _options(self, valued: Sequence[str], flags: Sequence[str] = ()) -> List[str]:
        return sources.options_among(self.resource, valued, flags)
