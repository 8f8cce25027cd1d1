"""apt. As with dnf, the first resource of a run that needs the repositories refreshes them."""

import functools
import re
from typing import Dict, List, NamedTuple, Optional, Sequence

from ...errors import Failure
from ...formats.urls import redact_logins
from ...host import Host
from ...provider import Resource
from . import apt_lists, deb_versions, sources
from .dpkg import Dpkg

# Without Pattern-Only, apt reads an unknown name such as `lib.x` as a regular expression.
_EXACT_NAMES = ("-o", "APT::Cmd::Pattern-Only=true")
_GET = ("apt-get", "-q", "-y", "--allow-change-held-packages", *_EXACT_NAMES)
_SETTINGS = ("-o", "--option", "-c", "--config-file")
_RELEASE = ("-t", "--target-release", "--default-release")
_TRUST = ("--allow-unauthenticated", "--allow-insecure-repositories", "--allow-releaseinfo-change")


class Offer(NamedTuple):
    candidate: Optional[str]  # what the host's preferences choose
    versions: List[str]  # none, if the package is purely virtual


class Apt(Dpkg):
    def __init__(self, resource: Resource, host: Host) -> None:
        super().__init__(resource, host)
        host.commands.require("apt-get")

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

    def install(self, version: Optional[str]) -> None:
        self._install(self.name, version)

    def upgrade(self, version: str) -> None:
        self._install(self._installed_name(), version)

    def reinstall(self) -> None:
        self._install(self._installed_name(), self.installed()[-1], "--reinstall")

    def remove(self) -> None:
        self.take_away([*_GET, "remove"])

    def purge(self) -> None:
        if self.is_absent():
            super().purge()
        else:
            self.take_away([*_GET, "purge"])

    def _install(self, name: str, version: Optional[str], *flags: str) -> None:
        if self.resource["ensure"] == "latest" and not self.source:
            self._require_fresh_lists()
        # Otherwise a dead repository matters only if the package cannot be had without it.
        trouble = self._refresh()
        command = [*_GET, *flags, *(["--allow-downgrades"] if version else [])]
        command += [f"-oDPkg::Options::={option}" for option in self.conffile_options()]
        command += [*self.resource.get("install_options", []), "install"]
        try:
            wanted = self.checked_source(version) if self.source else self._spec(name, version)
            self.unpack([*command, wanted])
        except Failure as error:
            if trouble is None:
                raise
            cause = redact_logins(trouble)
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
        self._require_fresh_lists()
        usable = (entry for same in self.database().values() for entry in same if entry.is_usable)
        offers = self.host.cached(
            "apt.installed " + repr((self.resource.noop, self._options(_SETTINGS + _RELEASE))),
            lambda: self._policy([entry.label for entry in usable]),
        )
        offer = offers.get(self._installed_name())
        if offer is None:
            raise Failure("cannot tell which version is the newest: apt does not list the package")
        return None if offer.candidate in self.installed() else offer.candidate

    def _installed_name(self) -> str:
        return self._as_apt_prints(self.entries()[-1].label)

    def _as_apt_prints(self, label: str) -> str:
        name, _, arch = label.partition(":")
        return name if arch in ("all", "any", self.native_arch()) else label

    def _offer(self, name: str) -> Optional[Offer]:
        self._refresh()
        key = "apt.offer " + repr((name, self.resource.noop, self._options(_SETTINGS + _RELEASE)))
        offers = self.host.cached(key, lambda: self._policy([name]))
        foreign = (offer for label, offer in offers.items() if label.startswith(name + ":"))
        return offers.get(self._as_apt_prints(name)) or next(foreign, None)

    def _policy(self, names: Sequence[str]) -> Dict[str, Offer]:
        options = [*_EXACT_NAMES, *apt_lists.location(self), *self._options(_SETTINGS + _RELEASE)]
        # It takes no lock, so its success must not restart the wait for one.
        done = self.host.commands.run(["apt-cache", *options, "policy", *names], check=False)
        output = self.check(done).stdout
        offers = {}
        for name, block in re.findall(r"^(\S+):\n((?: .*\n)+)", output, re.MULTILINE):
            candidate = re.search(r"Candidate: ([^\s(]+)", block)
            versions = re.findall(r"^ (?:\*\*\*|   ) (\S+) -?\d+", block, re.MULTILINE)
            offers[name] = Offer(candidate.group(1) if candidate else None, versions)
        return offers

    def _refresh(self) -> Optional[str]:
        return apt_lists.refresh(self, self._options(_SETTINGS, _TRUST))

    def _require_fresh_lists(self) -> None:
        trouble = self._refresh()
        if trouble:
            raise Failure(f"cannot tell which version is the newest: {redact_logins(trouble)}")

    def _options(self, valued: Sequence[str], flags: Sequence[str] = ()) -> List[str]:
        return sources.options_among(self.resource, valued, flags)
