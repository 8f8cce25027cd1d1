"""Local users and groups. Those of a directory service cannot be removed, and are not listed."""

import contextlib
import glob
import os
import re
from typing import Iterator, Optional, Set

from ... import accounts
from ...errors import Unusable
from ...files.store import text_of
from ...formats.account_files import find_user, records
from ...provider import Change
from ..group import Group
from ..user import User
from . import CATALOG_NEEDS_IT, ORCH_NEEDS_IT, Purge

_SYSTEM_USERS = ("root", "nobody", "bin", "noaccess", "daemon", "sys")
# As whom sshd handles a connection until it has logged in.
_SSHD_USERS = ("sshd", "_sshd")
_HELPER_USER = re.compile(r'(?im)^\s*Authorized(?:Keys|Principals)CommandUser[\s=]+"?([^\s"]+)')


class Accounts(Purge):
    def removals(self) -> Iterator[Optional[Change]]:
        is_user = self.type == "user"
        own = self._own_users() if is_user else self._own_groups()
        for name in self._unwanted_users() if is_user else sorted(records(self.host, "group")):
            if name in self.managed:
                continue
            if name in own:
                self.spare(name, ORCH_NEEDS_IT)
            elif name in self.resource["needed"]:
                self.spare(name, CATALOG_NEEDS_IT)
            elif is_user:
                yield self.removal(User, name, forcelocal=True, managehome=False)
            else:
                yield self._group_removal(name)

    def _group_removal(self, name: str) -> Optional[Change]:
        try:
            return self.removal(Group, name, forcelocal=True)
        except Unusable as in_use:
            # Every host has many of these, so they are kept off the screen.
            self.spare(name, str(in_use), "info")
            return None

    def _unwanted_users(self) -> Iterator[str]:
        highest = self.resource["unless_system_user"]
        if highest is True:
            defaults = text_of(self.host.files.read("/etc/login.defs"))
            lowest = re.search(r"(?m)^\s*UID_MIN\s+([0-9]+)\s*(#.*)?$", defaults)
            highest = int(lowest.group(1)) - 1 if lowest else 499
        for name, row in sorted(records(self.host, "passwd").items()):
            if not row[2].isdigit() or int(row[2]) in self.resource["unless_uid"]:
                continue
            if highest is False or not (name in _SYSTEM_USERS or int(row[2]) <= highest):
                yield name

    def _own_users(self) -> Set[str]:
        names = {"root", accounts.user_name(os.geteuid()), *_SSHD_USERS}
        names.update(filter(None, [self.host.way_in.user, os.environ.get("SUDO_USER")]))
        for path in ["/etc/ssh/sshd_config", *glob.glob("/etc/ssh/sshd_config.d/*")]:
            with contextlib.suppress(OSError), open(path, "rb") as file:
                names.update(_HELPER_USER.findall(text_of(file.read())))
        return names

    def _own_groups(self) -> Set[str]:
        users = self._own_users()
        numbers = {str(os.getegid())}
        for account in filter(None, (find_user(self.host, name, False) for name in users)):
            numbers.update(map(str, os.getgrouplist(account.pw_name, account.pw_gid)))
        return {
            name
            for name, row in records(self.host, "group").items()
            if row[2] in numbers or not users.isdisjoint(row[3].split(","))
        }


provider = Accounts
