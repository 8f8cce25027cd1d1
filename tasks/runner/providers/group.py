from functools import partial
from typing import Iterable, List

from ..errors import Unusable
from ..formats.account_files import find_group, find_user, records
from ..provider import Change, Provider


class Group(Provider):
    commands = ("groupadd",)

    def changes(self) -> Iterable[Change]:
        resource = self.resource
        group = find_group(self.host, resource["name"], resource["forcelocal"])
        if resource["ensure"] == "absent":
            if group:
                self._wait_for_its_users(group.gr_gid)
                yield Change("ensure", partial(self._run, "groupdel"), "present", "absent")
            return
        gid = resource.get("gid")
        options = [] if gid is None else ["-g", str(gid)] + ["-o"] * resource["allowdupe"]
        if group is None:
            options += ["-r"] * resource["system"]
            yield Change("ensure", partial(self._run, "groupadd", *options), "absent", "present")
        elif gid not in (None, group.gr_gid):
            yield Change("gid", partial(self._run, "groupmod", *options), group.gr_gid, gid)
        if resource.get("members") is not None:
            current = sorted(set(group.gr_mem)) if group else []
            wanted = self._members(current)
            if wanted != current:
                before, after = ",".join(current), ",".join(wanted)
                yield Change("members", partial(self._set_members, current, wanted), before, after)

    def _members(self, current: List[str]) -> List[str]:
        wanted = set() if self.resource["auth_membership"] else set(current)
        for name in self.resource["members"]:
            if name in current or find_user(self.host, name, only_local=False):
                wanted.add(name)
            elif name not in self.resource["joining"]:
                raise Unusable(f"the user '{name}' does not exist")
        return sorted(wanted)

    def _set_members(self, current: List[str], wanted: List[str]) -> None:
        # One at a time, since setting the whole list fails on a member whose account is gone.
        for name in sorted(set(current) ^ set(wanted)):
            self._run("gpasswd", "-d" if name in current else "-a", name)

    def _wait_for_its_users(self, gid: int) -> None:
        leaving = {
            resource["name"]
            for resource, change in self.host.previewed
            if self.resource.noop and resource.type == "user"
            if change.attribute in ("ensure", "gid")
        }
        for name, row in records(self.host, "passwd").items():
            if row[3] == str(gid) and name not in leaving:
                raise Unusable(f"it is still the primary group of the user '{name}'")

    def _run(self, *argv: str) -> None:
        self.host.commands.run([*argv, "--", self.resource["name"]])


provider = Group
