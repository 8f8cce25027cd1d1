import os
from typing import Any, Dict, Iterable, Optional

from .. import accounts
from ..errors import Failure, Unusable
from ..files.paths import check_route
from ..formats import key_files
from ..formats.key_lines import authorized_key
from ..provider import Change, Outcome, Provider


class AuthorizedKey(Provider):
    def changes(self) -> Iterable[Change]:
        present = self.resource["ensure"] == "present"
        user, path = self.resource.get("user"), self.resource.get("target")
        try:
            account = accounts.user(os.geteuid() if user is None else user)
        except Unusable:
            if present:
                raise
            if path is None:
                return
            account = accounts.user(os.geteuid())
        path = os.path.normpath(path or key_files.default_file(account.pw_dir))
        check_route(path)
        home = os.path.normpath(account.pw_dir)
        theirs = self.resource["drop_privileges"] or path.startswith(home + "/")
        uid, gid = (account.pw_uid, account.pw_gid) if theirs else (os.geteuid(), os.getegid())
        folder = os.path.dirname(path)
        if present and not os.path.isdir(folder):
            # A folder outside the home may come to hold other users' keys, so it is not given away.
            inside = folder.startswith(home + "/")
            needed = home if folder == home else os.path.dirname(folder)
            if not os.path.isdir(needed):
                raise Unusable(f"the directory {needed} does not exist")
            made: Dict[str, Any] = {"mode": 0o700, "uid": uid, "gid": gid} if inside else {}
            yield Change(
                "directory",
                lambda: key_files.make_folder(folder, **made),
                note="created",
                path=folder,
                outcomes=[Outcome(os.path.realpath(folder), "directory", **made)],
            )
        render = self._render if present else None
        change = key_files.edit_entry(
            self.host,
            path,
            self.resource["name"],
            self._is_mine,
            render,
            private=True,
            uid=uid,
            gid=gid,
            mode=0o600 if theirs else 0o644,
        )
        if change:
            yield change

    def _is_mine(self, line: str) -> bool:
        key = self.resource["name"] in line and authorized_key(line)
        return bool(key and key.group("name") == self.resource["name"])

    def _render(self, line: Optional[str]) -> str:
        match = authorized_key(line or "")
        old = match.groupdict("") if match else {}
        new = {name: self.resource.get(name, old.get(name)) for name in ("type", "key", "name")}
        if not all(new.values()):
            raise Failure("a new key needs a 'type' and a 'key'")
        new["options"] = ",".join(self.resource.get("options", ()))
        if line and new == old:
            return line
        return "{options} {type} {key} {name}".format(**new).lstrip()


provider = AuthorizedKey
