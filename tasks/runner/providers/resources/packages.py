"""The system's packages. Those of pip and gem are not listed."""

import json
import os
import sys
from functools import partial
from typing import Any, Dict, Iterator, List, Optional, Set

from ...errors import Failure
from ...provider import Change, Resource
from ..package import Package, removals
from ..package.choice import choose
from ..package.manager import Manager
from ..package.yum import Dnf
from . import CATALOG_NEEDS_IT, ORCH_NEEDS_IT, Purge

_MANAGERS = ("apt-get", "dpkg", "dnf", "yum", "zypper", "rpm")


class Packages(Purge):
    def removals(self) -> Iterator[Optional[Change]]:
        system = self._manager("any")
        installed = system.all_names()
        self._kept = self.managed.intersection(installed)
        for name in self.resource["wanted"]:
            # A name may carry an architecture, or be one that another package provides.
            self._kept.update(self._manager(name, allow_virtual=True).own_names())
        self._own = self._owners(system, installed)
        params: Dict[str, Any] = {"allow_virtual": False, "install_only": False}
        if isinstance(system, Dnf):
            # Only this is rehearsed, and it takes along what needs the package as apt does.
            params["ensure"] = "purged"
            params["uninstall_options"] = ["--setopt=clean_requirements_on_remove=0"]
        for name in installed:
            if name not in self._kept:
                member = self.member(name, params)
                changes = self._changes(member)
                if changes:
                    yield self.as_one_change(member, changes, partial(self._changes, member))

    def _manager(self, name: str, **params: bool) -> Manager:
        return choose(self.member(name, params), self.host)

    def _changes(self, member: Resource) -> List[Change]:
        manager = choose(member, self.host)
        if manager.is_absent():
            return []  # An earlier removal has taken it along.
        if member.title in self._own:
            self.spare(member.title, ORCH_NEEDS_IT)
            return []
        try:
            transaction = manager.purge() if member["ensure"] == "purged" else manager.remove()
            outgoing = transaction.rehearse().outgoing
        except Failure as refusal:
            self.spare(member.title, str(refusal))
            return []
        for needed, reason in ((self._own, ORCH_NEEDS_IT), (self._kept, CATALOG_NEEDS_IT)):
            if not needed.isdisjoint(outgoing):
                self.spare(member.title, reason, "info")
                return []
        return list(Package(member, self.host).changes())

    def _owners(self, manager: Manager, installed: List[str]) -> Set[str]:
        """The packages without which the host would not boot, let orch in or run its runner."""
        commands = self.host.commands
        paths = [sys.executable, os.__file__, json.__file__, "/sbin/init", "/bin/sh"]
        paths += [*self.host.way_in.programs(), f"/boot/vmlinuz-{os.uname().release}"]
        paths += filter(None, map(commands.find, _MANAGERS))
        needed = {form(path) for path in paths for form in (os.path.realpath, _with_real_folder)}
        return removals.owners_of(manager, installed, needed)


def _with_real_folder(path: str) -> str:
    return os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))


provider = Packages
