"""Users, through the shadow tools.

Each of those tools takes several steps, after the first of which the user can look converged. So
`host.unfinished` holds, under `User[NAME]`, one of `{"step": "create", "new_home": PATH or null}`,
`{"step": "remove"}` and `{"step": "uid" or "gid", "old": NUMBER, "new": NUMBER}`.
"""

import calendar
import contextlib
import os
import pwd
import time
from functools import partial
from typing import Any, Dict, Iterator, List, Optional, Sequence, Set

from ... import accounts
from ...errors import Failure, Unusable
from ...files.paths import check_route
from ...files.store import bytes_of
from ...formats import account_files, key_files
from ...formats.account_files import find_group, find_user, records
from ...provider import Change, Outcome, Provider
from . import home

# Each with its field in /etc/passwd and its flag. As in Puppet the home comes first, so that a
# new id is given to what is in the new home and the old one is left as it is.
_FIELDS = {
    "home": (5, "-d"),
    "uid": (2, "-u"),
    "gid": (3, "-g"),
    "comment": (4, "-c"),
    "shell": (6, "-s"),
}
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
        begun = self.host.unfinished.get(self._key) or {}
        if ensure == "absent":
            if account:
                yield self._removal(account)
            elif begun.get("step") == "remove":
                yield Change("ensure", self._finish_removal, note="finished its removal")
        elif account and begun.get("step") == "create" and self._is_torn(account):
            yield Change("ensure", self._create_anew, note="finished its creation")
        elif account:
            yield from self._leftovers(account, begun)
            yield from self._passwd_changes(account)
            yield from self._group_changes()
            yield from self._shadow_changes()
            yield from self._purges(self.resource.get("home", account.pw_dir))
        elif ensure == "present":
            self._require_shell()
            self._wanted("gid", None)
            yield Change("ensure", partial(self._create, self._groups()), "absent", "present")

    def audited_values(self, attributes: Sequence[str]) -> Dict[str, Any]:
        account = self._account()
        if account is None:
            return {}
        groups = records(self.host, "group")
        values: Dict[str, Any] = {
            attribute: account[field] for attribute, (field, _) in _FIELDS.items()
        }
        values["groups"] = sorted(
            group for group, row in groups.items() if account.pw_name in row[3].split(",")
        )
        row = records(self.host, "shadow").get(account.pw_name) if os.geteuid() == 0 else None
        if row:
            values.update({attribute: row[field] for attribute, field, _ in _AGES})
            values.update(password=row[1], expiry=_expiry(row))
        return {"ensure": "present", **values}

    @property
    def _key(self) -> str:
        return f"User[{self.resource['name']}]"

    def _account(self) -> Optional[pwd.struct_passwd]:
        return find_user(self.host, self.resource["name"], self.resource["forcelocal"])

    def _wanted(self, attribute: str, current: Any) -> Any:
        """Of several primary groups any will do, and the first that exists is the one to set."""
        if attribute != "gid" or not self.resource.get("gid"):
            return self.resource.get(attribute)
        gids = []
        for name in self.resource["gid"]:
            with contextlib.suppress(Unusable):
                gids.append(accounts.gid_of(name))
        if current in gids:
            return current
        return gids[0] if gids else accounts.gid_of(self.resource["gid"][0])

    def _require_shell(self) -> None:
        shell = self.resource.get("shell")
        # Packages name one for accounts that never log in, whether or not the host has it.
        if shell and os.path.basename(shell) not in ("nologin", "false"):
            self.host.commands.require(shell)

    def _groups(self) -> Set[str]:
        """The groups that it names, and those that exist and name it."""
        named = set()
        # A preview must know that orch's own user will join a new group, which sshd may need.
        is_ours = self.resource.noop and self.resource["name"] == self.host.way_in.user
        expected = self.resource["declared_groups"] if is_ours else ()
        for group in self.resource.get("groups", ()):
            if group not in expected:
                accounts.gid_of(group)
            named.add(accounts.group_name(int(group)) if group.isdigit() else group)
        return named | (set(self.resource["listed_in"]) & set(records(self.host, "group")))

    def _option(self, attribute: str, value: Any) -> List[str]:
        duplicate = attribute == "uid" and self.resource["allowdupe"]
        return [_FIELDS[attribute][1], str(value)] + ["-o"] * duplicate

    def _create(self, groups: Set[str]) -> None:
        resource = self.resource
        options = ["-m" if resource["managehome"] else "-M"] + ["-r"] * resource["system"]
        for attribute in _FIELDS:
            if resource.get(attribute) is not None:
                options += self._option(attribute, self._wanted(attribute, None))
        if resource.get("gid") is None and find_group(self.host, resource["name"], False):
            options += ["-g", resource["name"]]
        if groups:
            options += ["-G", ",".join(sorted(groups))]
        path = resource.get("home") or home.default_path(self.host, resource["name"])
        if resource["managehome"]:
            check_route(path)
        new_home = path if resource["managehome"] and not os.path.lexists(path) else None
        self._run_noted({"step": "create", "new_home": new_home}, "useradd", *options)
        account = self._account()
        if account is None:
            raise Failure("the user cannot be found after it was created")
        # A home that was already there, or came from /etc/skel, can hold keys.
        for change in [*self._shadow_changes(), *self._purges(account.pw_dir)]:
            change.apply()

    def _is_torn(self, account: pwd.struct_passwd) -> bool:
        """Whether useradd wrote /etc/passwd, and not the other account files."""
        shadow = records(self.host, "shadow")
        has_no_group = accounts.group_name(account.pw_gid).isdigit()
        return has_no_group or bool(shadow and account.pw_name not in shadow)

    def _create_anew(self) -> None:
        self._run("userdel")
        self._create(self._groups())

    def _removal(self, account: pwd.struct_passwd) -> Change:
        with_home = self.resource["managehome"]
        if with_home:
            check_route(account.pw_dir)
            if home.is_anothers(account):
                self.resource.log(f"{account.pw_dir} stays: it is not this user's", "warning")
                with_home = False
            else:
                home.check_removal(self.host, account, self.resource["also_leaving"])
        apply = partial(self._run_noted, {"step": "remove"}, "userdel", *["-r"] * with_home)
        outcomes = self._outcomes("passwd", None)
        if with_home:
            outcomes.append(Outcome(os.path.realpath(account.pw_dir), "absent"))
        return Change("ensure", apply, "present", "absent", outcomes=outcomes)

    def _finish_removal(self) -> None:
        """userdel clears the other account files only of a user who is in /etc/passwd."""
        name = self.resource["name"]
        group = ["-g", name] if find_group(self.host, name, only_local=True) else ["-N"]
        self._run("useradd", "-M", "-r", "-s", "/bin/false", *group)
        self._run("userdel")
        self.host.unfinished.finish(self._key)

    def _leftovers(self, account: pwd.struct_passwd, begun: Dict[str, Any]) -> Iterator[Change]:
        step = begun.get("step")

        def finish() -> None:
            if step != "create":
                home.hand_over(account, begun["step"], begun["old"])
            elif begun["new_home"] == account.pw_dir:
                home.furnish(self.host, account)
            self.host.unfinished.finish(self._key)

        if step == "create":
            yield Change("ensure", finish, note="finished its creation")
        elif step in _FIELDS and account[_FIELDS[step][0]] == begun["new"]:
            yield Change(step, finish, note=f"finished the change from {begun['old']}")

    def _passwd_changes(self, account: pwd.struct_passwd) -> Iterator[Change]:
        for attribute, (field, _) in _FIELDS.items():
            current = account[field]
            wanted = self._wanted(attribute, current)
            if wanted in (None, current):
                continue
            if attribute == "shell":
                self._require_shell()
            apply = partial(self._run, "usermod", *self._option(attribute, wanted))
            outcomes = self._outcomes("passwd", {field: wanted})
            if attribute in ("uid", "gid"):
                # usermod gives the new id to what is in the home.
                check_route(self.resource.get("home", account.pw_dir))
                begun = {"step": attribute, "old": current, "new": wanted}
                apply = partial(self._run_noted, begun, *apply.args)
            if attribute == "uid":
                outcomes = []  # usermod refuses this for a user who is logged in.
            if attribute == "gid":
                current, wanted = map(accounts.group_name, (account.pw_gid, wanted))
            yield Change(attribute, apply, current, wanted, outcomes=outcomes)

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
            outcomes = [
                account_files.membership(group, name, group in wanted)
                for group in wanted ^ current
                if name == self.host.way_in.user
            ]
            apply = partial(self._set_groups, wanted - current, current - wanted)
            yield Change("groups", apply, before, after, outcomes=outcomes)

    def _set_groups(self, joined: Set[str], left: Set[str]) -> None:
        # This may have waited for another resource, whose own additions must stay.
        name, local = self.resource["name"], records(self.host, "group")
        current = {group for group, row in local.items() if name in row[3].split(",")}
        self._run("usermod", "-G", ",".join(sorted((current | joined) - left)))

    def _shadow_changes(self) -> Iterator[Change]:
        resource = self.resource
        attributes = ("password", "expiry", *(age[0] for age in _AGES))
        if all(resource.get(attribute) is None for attribute in attributes):
            return
        row = records(self.host, "shadow").get(resource["name"])
        if row is None:
            raise Failure("it has no entry in /etc/shadow, where passwords and their ages are kept")
        if resource.get("password") not in (None, row[1]):
            outcomes = self._outcomes(
                "shadow", {1: resource["password"], 2: int(time.time() // _DAY)}
            )
            yield Change("password", self._set_password, note="changed", outcomes=outcomes)
        for attribute, field, flag in _AGES:
            current, wanted = int(row[field] or -1), resource.get(attribute)
            if wanted not in (None, current):
                apply = partial(self._run, "chage", flag, str(wanted))
                outcomes = self._outcomes("shadow", {field: wanted})
                yield Change(attribute, apply, current, wanted, outcomes=outcomes)
        expiry, date = _expiry(row), resource.get("expiry")
        if date not in (None, expiry):
            days = (
                -1 if date == "absent" else calendar.timegm(time.strptime(date, "%Y-%m-%d")) // _DAY
            )
            apply = partial(self._run, "chage", "-E", str(days))
            yield Change(
                "expiry", apply, expiry, date, outcomes=self._outcomes("shadow", {7: days})
            )

    def _set_password(self) -> None:
        line = f"{self.resource['name']}:{self.resource['password']}\n"
        self.host.commands.run(["chpasswd", "-e"], stdin=bytes_of(line))

    def _purges(self, folder: str) -> Iterator[Change]:
        for written in self.resource["purge_ssh_keys"]:
            path = written if written[0] == "/" else os.path.join(folder, written.partition("/")[2])
            managed = {
                name
                for name, target in self.resource["managed_keys"]
                if os.path.realpath(target or key_files.default_file(folder))
                == os.path.realpath(path)
            }
            change = key_files.purge(self.host, path, managed)
            if change:
                yield change

    def _outcomes(self, file: str, fields: Optional[Dict[int, Any]]) -> List[Outcome]:
        """Only orch's own user has any: they serve to keep its login working."""
        name = self.resource["name"]
        return [account_files.edited(file, name, fields)] if name == self.host.way_in.user else []

    def _run_noted(self, begun: Dict[str, Any], *argv: str) -> None:
        before = self._account()
        self.host.unfinished.begin(self._key, begun)
        try:
            self._run(*argv)
        except Failure:
            if self._account() == before:
                self.host.unfinished.finish(self._key)
            raise
        self.host.unfinished.finish(self._key)

    def _run(self, *argv: str) -> None:
        self.host.commands.run([*argv, "--", self.resource["name"]])


def _expiry(shadow_row: List[str]) -> str:
    days = int(shadow_row[7] or -1)
    return "absent" if days < 0 else time.strftime("%Y-%m-%d", time.gmtime(days * _DAY))


provider = User
