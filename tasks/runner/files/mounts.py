"""The mount table, so that removing or moving a folder never reaches into what is mounted in it.

A bind mount can have the device number of the folder above it, so only the table tells.
"""

import os
import re
from typing import List, Optional

from ..errors import Failure


def mount_points() -> Optional[List[str]]:
    """Where something is mounted now; None on a system without the table."""
    try:
        with open("/proc/self/mountinfo", "rb") as table:
            written = [line.split(b" ")[4] for line in table]
    except OSError:
        return None
    return [
        os.fsdecode(re.sub(rb"\\([0-7]{3})", lambda code: bytes([int(code.group(1), 8)]), point))
        for point in written
    ]


def mounts_in(path: str) -> List[str]:
    """The mount points at and below a path, outermost first. Its last name is not followed."""
    folder, name = os.path.split(os.path.normpath(path))
    real = os.path.join(os.path.realpath(folder), name)
    points = mount_points()
    if points is None:
        points = _other_devices(real)
    prefix = real.rstrip("/") + "/"
    return sorted({point for point in points if (point + "/").startswith(prefix)})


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
