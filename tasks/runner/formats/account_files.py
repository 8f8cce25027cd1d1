"""Reading users and groups as the shadow tools keep them."""

import grp
import pwd
from typing import Dict, List, Optional

from ..files.store import text_of
from ..host import Host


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
