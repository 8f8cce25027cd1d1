"""What `audit` sees of a path, and with `recurse` of those below it."""

import os
import stat
import time
from typing import Any, Dict, Sequence

from ... import accounts
from ...provider import Resource
from .found import Found, digest
from .tree import is_ignored


def values_below(resource: Resource, top: Found, attributes: Sequence[str]) -> Dict[str, Any]:
    values = _values(top, attributes)
    limit = resource.get("recurselimit", float("inf")) if resource.get("recurse") is True else 0
    pending = [(top, 0)]
    while pending:
        folder, depth = pending.pop()
        for name in folder.names() if depth < limit else ():
            child = folder.child(name)
            is_anothers = os.path.relpath(child.path, top.path) in resource.get("managed", ())
            if not (is_anothers or is_ignored(name, resource.get("ignore", ()))):
                for attribute, value in _values(child, attributes).items():
                    values[f"{attribute} of {child.path}"] = value
                pending.append((child, depth + 1))
    return values


def _values(found: Found, attributes: Sequence[str]) -> Dict[str, Any]:
    status = found.status
    if status is None:
        return {}
    is_read = found.kind == "file" and "content" in attributes
    return {
        "ensure": found.kind,
        "type": found.kind,
        "content": digest(found.chunks()) if is_read else None,
        "target": found.target() if found.kind == "link" else None,
        "owner": accounts.user_name(status.st_uid),
        "group": accounts.group_name(status.st_gid),
        "mode": f"{stat.S_IMODE(status.st_mode):04o}",
        "mtime": _moment(status.st_mtime_ns),
        "ctime": _moment(status.st_ctime_ns),
    }


def _moment(nanoseconds: int) -> str:
    seconds, fraction = divmod(nanoseconds // 1000, 1000000)
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(seconds)) + f".{fraction:06}Z"
