"""The login's account, as the account files or a directory service have it."""

import contextlib
import grp
import os
import pwd
import time
from typing import Dict, List, Optional

from .view import Entry, View


class Account:
    def __init__(self, view: View, row: List[str], other_groups: Dict[str, int]) -> None:
        self.name, self.home, self.shell = row[0], row[5], row[6] or "/bin/sh"
        self.uid, self.gid = _number(row[2]), _number(row[3])
        self.groups = dict(other_groups)
        self.has_own_group = False
        for group in rows(view, "group"):
            members, gid = set(group[3].split(",")) - {""}, _number(group[2])
            if self.name in members or gid == self.gid:
                self.groups[group[0]] = gid
            if gid == self.gid:
                self.has_own_group = members <= {self.name}
        shadow = next(iter(rows(view, "shadow", self.name)), None)
        self.hash = shadow[1] if shadow else None
        changed, _, most, _, _, last = map(_number, shadow[2:8] if shadow else [""] * 6)
        today = time.time() // 86400
        self.has_expired = 0 <= last <= today
        self.must_change_password = changed == 0 or (
            changed > 0 and most >= 0 and changed + most < today
        )

    def may(self, entry: Entry, right: int) -> bool:
        """`right` is 4 to read or 1 to enter."""
        is_member = entry.gid == self.gid or entry.gid in self.groups.values()
        shift = 6 if entry.uid == self.uid else 3 if is_member else 0
        return self.uid == 0 or bool(entry.mode >> shift & right)


class Accounts:
    """Finds one account in any view. A directory service is asked once: no change reaches it."""

    def __init__(self, name: str, now: View) -> None:
        self._name = name
        self._remote_row: Optional[List[str]] = None
        self._remote_groups: Dict[str, int] = {}
        local_groups = {row[2] for row in rows(now, "group")}
        with contextlib.suppress(KeyError):
            found = pwd.getpwnam(name)
            if not rows(now, "passwd", name):
                self._remote_row = list(map(str, found))
            for gid in os.getgrouplist(name, found.pw_gid):
                if str(gid) not in local_groups:
                    with contextlib.suppress(KeyError):
                        self._remote_groups[grp.getgrgid(gid).gr_name] = gid

    def find(self, view: View) -> Optional[Account]:
        row = next(iter(rows(view, "passwd", self._name)), self._remote_row)
        return Account(view, row, self._remote_groups) if row else None


def rows(view: View, file: str, name: Optional[str] = None) -> List[List[str]]:
    lines = (view.text("/etc/" + file) or "").split("\n")
    start = "" if name is None else name + ":"
    return [line.split(":") + [""] * 8 for line in lines if ":" in line and line.startswith(start)]


def is_hash_of(password: str, hashed: str) -> bool:
    """By the host's own library, which knows the host's kinds of hash. False without one."""
    try:
        import ctypes

        crypt = ctypes.CDLL("libcrypt.so.1").crypt
    except (ImportError, OSError):
        return False
    crypt.restype = ctypes.c_char_p
    plain, wanted = (text.encode("utf-8", "surrogateescape") for text in (password, hashed))
    return bool(crypt(plain, wanted) == wanted)


def _number(field: str) -> int:
    return int(field) if field.isdecimal() else -1
