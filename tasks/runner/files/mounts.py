"""The mount table: what is mounted in a folder, and whether a file is part of a mount.

A bind mount can have the device number of the folder above it, so only the table tells.
"""

import os
import re
from typing import Iterator, List, NamedTuple, Optional, Set, Tuple

from ..errors import Failure


class _Mount(NamedTuple):
    number: str
    parent: str
    device: str
    root: str  # what is mounted, as a path within its file system
    point: str

    def within(self, path: str) -> Tuple[str, str]:
        """A path in this mount, spelled so that it is the same in every mount namespace."""
        return self.device, os.path.normpath(
            os.path.join(self.root, os.path.relpath(path, self.point))
        )


def _table(process: str, mentioning: bytes = b"") -> Optional[List[_Mount]]:
    try:
        with open(f"/proc/{process}/mountinfo", "rb") as file:
            table = file.read()
    except OSError:
        return None
    lines = table.split(b"\n")[:-1] if mentioning in table else []
    return [_Mount(*map(_unescaped, line.split(b" ")[:5])) for line in lines]


def _unescaped(field: bytes) -> str:
    return os.fsdecode(re.sub(rb"\\([0-7]{3})", lambda code: bytes([int(code.group(1), 8)]), field))


def _holds(folder: str, path: str) -> bool:
    return (path + "/").startswith(folder.rstrip("/") + "/")


def mount_points() -> Optional[List[str]]:
    """Where something is mounted now; None on a system without the table."""
    table = _table("self")
    return None if table is None else [mount.point for mount in table]


def mounts_in(path: str) -> List[str]:
    """The mount points at and below a path, outermost first. Its last name is not followed."""
    folder, name = os.path.split(os.path.normpath(path))
    real = os.path.join(os.path.realpath(folder), name)
    points = mount_points()
    if points is None:
        points = _other_devices(real)
    return sorted({point for point in points if _holds(real, point)})


def refuse_mounts_in(path: str, verb: str = "remove") -> None:
    """Call it before the first step of removing or moving a folder."""
    points = mounts_in(path)
    if points:
        raise Failure(f"refusing to {verb} {path}: {points[0]} is a mount point. Unmount it first.")


def _other_devices(path: str) -> List[str]:
    """The best that can be told without the table."""
    if os.path.ismount(path):
        return [path]
    if os.path.islink(path) or not os.path.isdir(path):
        return []
    below = (os.path.join(path, name) for name in os.listdir(path))
    return [point for child in below for point in _other_devices(child)]


def is_mounted(path: str) -> bool:
    """Whether a file, by its real path, is mounted or mounted over in any process's namespace.

    A mount holds on to the file and not to its name, so it would not see a new one.
    """
    name = os.path.basename(path)
    written = re.sub(rb"[ \t\n\\]", lambda odd: b"\\%03o" % ord(odd.group()), os.fsencode(name))
    spellings = None
    for process in _one_process_per_view():
        table = _table(process, b"/" + written + b" ") or []
        if table and spellings is None:
            own = _table("self") or []
            spellings = {mount.within(path) for mount in own if _holds(mount.point, path)}
        by_number = {mount.number: mount for mount in table}
        for mount in table:
            used = [(mount.device, mount.root)]
            if os.path.basename(mount.point) == name and mount.parent in by_number:
                used.append(by_number[mount.parent].within(mount.point))
            # In a chroot, the table may lack the mount that the file is on.
            if spellings.intersection(used) if spellings else mount.root.endswith(path):
                return True
    return False


def _one_process_per_view() -> Iterator[str]:
    seen: Set[Tuple[str, str]] = set()
    for process in filter(str.isdigit, os.listdir("/proc") if os.path.isdir("/proc") else ()):
        try:
            view = os.readlink(f"/proc/{process}/ns/mnt"), os.readlink(f"/proc/{process}/root")
        except OSError:
            view = process, ""  # Another user's, whose table can be read all the same.
        if view not in seen:
            seen.add(view)
            yield process
