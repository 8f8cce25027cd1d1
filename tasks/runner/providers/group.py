"""Groups, through the shadow tools.

groupmod writes a new gid to /etc/group and then to its users in /etc/passwd. Meanwhile
`host.unfinished` holds `{"old": GID, "new": GID}` under `Group[NAME]`.
"""

from functools import partial
from typing import Any, Dict, Iterable, List, Sequence

from ..errors import Failure, Unusable
from ..formats import account_files
from ..formats.account_files import find_group, find_user, records
from ..provider import Change, Outcome, Provider


class Group(Provider):
    commands = ("groupadd",)

    def changes(self) -> Iterable[Change]:
        resource = self.resource
        group = find_group(self.host, resource["name"], resource["forcelocal"])
        if resource["ensure"] == "absent":
            if group:
                self._wait_for_its_users(group.gr_gid)
                apply = partial(self._run, "groupdel")
                is_ours = self.host.way_in.user in group.gr_mem
                outcomes = [account_files.edited("group", resource["name"], None)] * is_ours
                yield Change("ensure", apply, "present", "absent", outcomes=outcomes)
            return
        gid = resource.get("gid")
        options = [] if gid is None else ["-g", str(gid)] + ["-o"] * resource["allowdupe"]
        begun = self.host.unfinished.get(self._key)
        if group and begun and begun["new"] == group.gr_gid:
            apply = partial(self._finish_renumbering, begun["old"], begun["new"])
            yield Change("gid", apply, note=f"finished the change from {begun['old']}")
        if group is None:
            options += ["-r"] * resource["system"]
            apply = partial(self._run, "groupadd", *options)
            outcomes = [account_files.added_group(resource["name"], gid)]
            yield Change("ensure", apply, "absent", "present", outcomes=outcomes)
        elif gid not in (None, group.gr_gid):
            yield Change("gid", partial(self._renumber, group.gr_gid, options), group.gr_gid, gid)
        if resource.get("members") is not None:
            current = sorted(set(group.gr_mem)) if group else []
            wanted = self._members(current)
            if wanted != current:
                before, after = ",".join(current), ",".join(wanted)
                apply = partial(self._set_members, current, wanted)
                outcomes = self._outcomes(current, wanted)
                yield Change("members", apply, before, after, outcomes=outcomes)

    def audited_values(self, attributes: Sequence[str]) -> Dict[str, Any]:
        group = find_group(self.host, self.resource["name"], self.resource["forcelocal"])
        if group is None:
            return {}
        return {"ensure": "present", "gid": group.gr_gid, "members": sorted(group.gr_mem)}

    @property
    def _key(self) -> str:
        return f"Group[{self.resource['name']}]"

    def _renumber(self, old: int, options: List[str]) -> None:
        self.host.unfinished.begin(self._key, {"old": old, "new": self.resource["gid"]})
        try:
            self._run("groupmod", *options)
        except Failure:
            group = find_group(self.host, self.resource["name"], only_local=False)
            if group and group.gr_gid == old:
                self.host.unfinished.finish(self._key)
            raise
        self.host.unfinished.finish(self._key)

    def _finish_renumbering(self, old: int, new: int) -> None:
        # groupmod moves only the users who have the group's present number.
        if all(row[2] != str(old) for row in records(self.host, "group").values()):
            for gid in (old, new):
                self._run("groupmod", "-o", "-g", str(gid))
        self.host.unfinished.finish(self._key)

    def _outcomes(self, current: List[str], wanted: List[str]) -> List[Outcome]:
        user = self.host.way_in.user
        if user is None or (user in current) == (user in wanted):
            return []
        return [account_files.membership(self.resource["name"], user, user in wanted)]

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
