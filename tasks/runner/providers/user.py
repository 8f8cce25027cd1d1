import os
import pwd
import time
from functools import partial
from typing import Iterator, List, Optional, Set

from .. import accounts
from ..errors import Failure, Unusable
from ..files.paths import check_route
from ..files.store import bytes_of
from ..formats import key_files
from ..formats.account_files import find_group, find_user, records
from ..provider import Change, Provider

_FLAGS = {"uid": "-u", "gid": "-g", "comment": "-c", "home": "-d", "shell": "-s"}
# Each with its field in /etc/shadow and its flag for chage.
_AGES = (
    ("password_min_age", 3, "-m"),
    ("password_max_age", 4, "-M"),
    ("password_warn_days", 5, "-W"),
)
_DAY = 86400


class User(Provider):
    commands = ("useradd",)

    def changes(self) -> Iterator[Change]:
        account, ensure = self._account(), self.resource.get("ensure")
        if ensure == "absent":
            if account:
                yield Change("ensure", self._remove, "present", "absent")
        elif account:
            yield from self._purges(account.pw_dir)
            yield from self._passwd_changes(account)
            yield from self._group_changes()
            yield from self._shadow_changes()
        elif ensure == "present":
            self._require_shell()
            if self.resource.get("gid") is not None:
                accounts.gid_of(self.resource["gid"])
            yield Change("ensure", partial(self._create, self._groups()), "absent", "present")

    def _account(self) -> Optional[pwd.struct_passwd]:
        return find_user(self.host, self.resource["name"], self.resource["forcelocal"])

    def _require_shell(self) -> None:
        shell = self.resource.get("shell")
        # Packages name one for accounts that never log in, whether or not the host has it.
        if shell and os.path.basename(shell) not in ("nologin", "false"):
            self.host.commands.require(shell)

    def _groups(self) -> Set[str]:
        """The groups that it names, and those that exist and name it."""
        named = set()
        for group in self.resource.get("groups", ()):
            gid = accounts.gid_of(group)
            named.add(accounts.group_name(gid) if group.isdigit() else group)
        return named | (set(self.resource["listed_in"]) & set(records(self.host, "group")))

    def _option(self, attribute: str) -> List[str]:
        duplicate = attribute == "uid" and self.resource["allowdupe"]
        return [_FLAGS[attribute], str(self.resource[attribute])] + ["-o"] * duplicate

    def _create(self, groups: Set[str]) -> None:
        resource = self.resource
        options = ["-m" if resource["managehome"] else "-M"] + ["-r"] * resource["system"]
        for attribute in _FLAGS:
            if resource.get(attribute) is not None:
                options += self._option(attribute)
        if resource.get("gid") is None and find_group(self.host, resource["name"], False):
            options += ["-g", resource["name"]]
        if groups:
            options += ["-G", ",".join(sorted(groups))]
        if resource["managehome"]:
            self._check_homes()
        self._run("useradd", *options)
        for change in list(self._shadow_changes()):
            change.apply()
        self._purge_new_home()

    def _remove(self) -> None:
        if self.resource["managehome"]:
            self._check_homes()
        self._run("userdel", *["-r"] * self.resource["managehome"])

    def _passwd_changes(self, account: pwd.struct_passwd) -> Iterator[Change]:
        for attribute, current in zip(_FLAGS, account[2:]):
            wanted = self.resource.get(attribute)
            if wanted is None or current == (
                accounts.gid_of(wanted) if attribute == "gid" else wanted
            ):
                continue
            if attribute == "shell":
                self._require_shell()
            before = accounts.group_name(account.pw_gid) if attribute == "gid" else current
            yield Change(attribute, partial(self._modify, attribute), before, wanted)

    def _modify(self, attribute: str) -> None:
        home = attribute == "home"
        move = home and self.resource["managehome"] and not os.path.lexists(self.resource["home"])
        # For a new id, usermod changes the owner of what is in the home.
        if move or attribute in ("uid", "gid"):
            self._check_homes()
        self._run("usermod", *self._option(attribute), *["-m"] * move)
        if home:
            self._purge_new_home()

    def _check_homes(self) -> None:
        account = self._account()
        for home in (account and account.pw_dir, self.resource.get("home")):
            if home:
                check_route(home)

    def _group_changes(self) -> Iterator[Change]:
        if self.resource.get("groups") is None:
            return
        name, local = self.resource["name"], records(self.host, "group")
        current = {group for group, row in local.items() if name in row[3].split(",")}
        wanted = self._groups()
        for group in wanted - set(local):
            remote = find_group(self.host, group, only_local=False)
            if remote and name in remote.gr_mem:
                current.add(group)
        if self.resource["membership"] == "minimum":
            wanted |= current
        if wanted != current:
            before, after = ",".join(sorted(current)), ",".join(sorted(wanted))
            yield Change("groups", partial(self._run, "usermod", "-G", after), before, after)

    def _shadow_changes(self) -> Iterator[Change]:
        resource = self.resource
        attributes = ("password", "expiry", *(age[0] for age in _AGES))
        if all(resource.get(attribute) is None for attribute in attributes):
            return
        row = records(self.host, "shadow").get(resource["name"])
        if row is None:
            raise Failure("it has no entry in /etc/shadow, where passwords and their ages are kept")
        if resource.get("password") not in (None, row[1]):
            yield Change("password", self._set_password, note="changed")
        for attribute, field, flag in _AGES:
            current, wanted = int(row[field] or -1), resource.get(attribute)
            if wanted not in (None, current):
                apply = partial(self._run, "chage", flag, str(wanted))
                yield Change(attribute, apply, current, wanted)
        days = int(row[7] or -1)
        expiry = "absent" if days < 0 else time.strftime("%Y-%m-%d", time.gmtime(days * _DAY))
        if resource.get("expiry") not in (None, expiry):
            date = "-1" if resource["expiry"] == "absent" else resource["expiry"]
            apply = partial(self._run, "chage", "-E", date)
            yield Change("expiry", apply, expiry, resource["expiry"])

    def _set_password(self) -> None:
        line = f"{self.resource['name']}:{self.resource['password']}\n"
        self.host.commands.run(["chpasswd", "-e"], stdin=bytes_of(line))

    def _purges(self, home: str) -> Iterator[Change]:
        for written in self.resource["purge_ssh_keys"]:
            path = written if written[0] == "/" else os.path.join(home, written.partition("/")[2])
            managed = {
                name
                for name, target in self.resource["managed_keys"]
                if os.path.realpath(target or key_files.default_file(home))
                == os.path.realpath(path)
            }
            change = key_files.purge(self.host, path, managed)
            if change:
                yield change

    def _purge_new_home(self) -> None:
        """A home that was already there, or came from /etc/skel, can hold keys."""
        account = self._account()
        if account is None:
            raise Unusable("the user cannot be found after it was changed")
        for change in self._purges(account.pw_dir):
            change.apply()

    def _run(self, *argv: str) -> None:
        # Some versions of chage read a date in local time, and store the day before.
        self.host.commands.run([*argv, "--", self.resource["name"]], env={"TZ": "UTC"})


provider = User
