"""Reading users and groups as the shadow tools keep them."""

import grp
import os
import pwd
from typing import Any, Callable, Dict, List, Optional

from ..files.store import bytes_of, text_of
from ..host import Host
from ..provider import Outcome


def _records(data: Optional[bytes]) -> Dict[str, List[str]]:
    rows = (line.split(":") for line in reversed(text_of(data).split("\n")) if ":" in line)
    return {row[0]: row + [""] * (9 - len(row)) for row in rows if row[0][:1] not in "#+-"}


def records(host: Host, name: str) -> Dict[str, List[str]]:
    """The fields of each line of /etc/passwd, /etc/group or /etc/shadow, by name."""
    return host.files.parsed("/etc/" + name, _records)


def find_user(host: Host, name: str, only_local: bool) -> Optional[pwd.struct_passwd]:
    # The file comes first because a name service's cache can lag behind it.
    row = records(host, "passwd").get(name)
    if row:
        return pwd.struct_passwd((*row[:2], int(row[2]), int(row[3]), *row[4:7]))
    try:
        return None if only_local else pwd.getpwnam(name)
    except KeyError:
        return None


def find_group(host: Host, name: str, only_local: bool) -> Optional[grp.struct_group]:
    row = records(host, "group").get(name)
    if row:
        return grp.struct_group((*row[:2], int(row[2]), list(filter(None, row[3].split(",")))))
    try:
        return None if only_local else grp.getgrnam(name)
    except KeyError:
        return None


def edited(file: str, name: str, fields: Optional[Dict[int, Any]]) -> Outcome:
    """An account file after a tool has set some fields of a line; without any, removed it."""
    if fields is None:
        return _outcome(file, name, lambda row: [])
    return _outcome(file, name, lambda row: [str(fields.get(*each)) for each in enumerate(row)])


def membership(group: str, user: str, is_member: bool) -> Outcome:
    def edit(row: List[str]) -> List[str]:
        others = [name for name in "".join(row[3:]).split(",") if name not in ("", user)]
        return [*row[:3], ",".join(others + [user] * is_member)]

    return _outcome("group", group, edit)


def added_group(name: str, gid: Optional[int]) -> Outcome:
    line = bytes_of(f"\n{name}:x:{'' if gid is None else gid}:\n")
    return Outcome(os.path.realpath("/etc/group"), content=lambda old: (old or b"") + line)


def _outcome(file: str, name: str, edit: Callable[[List[str]], List[str]]) -> Outcome:
    def content(old: Optional[bytes]) -> bytes:
        rows = (line.split(":") for line in text_of(old).split("\n"))
        return bytes_of("\n".join(":".join(edit(row) if row[0] == name else row) for row in rows))

    return Outcome(os.path.realpath("/etc/" + file), content=content)
