"""What is mounted now, and whether it is what a line of fstab names."""

import os
import re
import stat
from typing import Dict, NamedTuple

from ...commands import Commands
from ...files.store import text_of
from ...formats.records import Fields
from .fstab import unescaped

IN_MEMORY = ("tmpfs", "ramfs")
# What people write as the device of a file system that has none.
_NO_DEVICE = {"none", "nodev", "shm", "udev"}


class Mounted(NamedTuple):
    device: str
    fstype: str
    number: str  # MAJOR:MINOR


def table() -> Dict[str, Mounted]:
    """By mount point. Of several on one, this has the topmost."""
    with open("/proc/self/mountinfo", "rb") as file:
        lines = [text_of(line).split(" ") for line in file]
    found = {}
    for words in lines:
        fstype, device = words[words.index("-", 6) + 1 :][:2]
        found[unescaped(words[4])] = Mounted(unescaped(device), fstype, words[2])
    return found


def is_last_view(mounted: Mounted) -> bool:
    """Whether no other mount shows its file system, as the source of a bind mount does."""
    return sum(other.number == mounted.number for other in table().values()) == 1


def has_fstype(mounted: Mounted, line: Fields) -> bool:
    kinds = line["fstype"].split(",")
    # The kernel names these after the driver or the protocol that it ended up with.
    if mounted.fstype.startswith("fuse") or (mounted.fstype == "nfs4" and "nfs" in kinds):
        return True
    return _is_bind(line) or bool({mounted.fstype, "auto"} & set(kinds))


def has_device(mounted: Mounted, line: Fields, commands: Commands) -> bool:
    """By whatever name: a path, a link, a label, or an image behind a loop device."""
    device = line["device"]
    if _is_bind(line):
        return os.path.exists(device) and os.path.samefile(device, line["name"])
    if device.rstrip("/") == mounted.device.rstrip("/"):
        return True
    if {device, mounted.device} <= {mounted.fstype, *_NO_DEVICE}:
        return True
    if re.match("(PART)?(UUID|LABEL)=", device):
        device = commands.run(["findfs", device.replace('"', "")], check=False).stdout.strip()
    if not device.startswith("/") or not os.path.exists(device):
        return False
    status = os.stat(device)
    if stat.S_ISBLK(status.st_mode):
        number = f"{os.major(status.st_rdev)}:{os.minor(status.st_rdev)}"
        return number == mounted.number or _is_same_file(device, mounted.device)
    try:
        with open(f"/sys/dev/block/{mounted.number}/loop/backing_file", "rb") as file:
            return _is_same_file(device, text_of(file.read()).rstrip("\n"))
    except OSError:
        return False


def _is_bind(line: Fields) -> bool:
    return bool({"bind", "rbind"} & set(line["options"].split(",")))


def _is_same_file(one: str, other: str) -> bool:
    return os.path.realpath(one) == os.path.realpath(other)
