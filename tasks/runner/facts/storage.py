"""Disks, partitions and mounted file systems."""

import os
from typing import Dict, Iterator, List, Set

from .reading import Facts, amounts, capacity, names_in, read

_SECTOR = 512
_REMOTE = ("nfs", "nfs4", "cifs", "smb3", "ceph", "glusterfs", "lustre", "afs", "9p", "gpfs")


def _mounts() -> Iterator[List[str]]:
    for line in read("/proc/self/mounts").split("\n"):
        fields = line.split(" ")[:4]
        for escape, character in (("040", " "), ("011", "\t"), ("012", "\n"), ("134", "\\")):
            fields = [field.replace("\\" + escape, character) for field in fields]
        if len(fields) == 4:
            yield fields


def _on_devices() -> Set[str]:
    lines = read("/proc/filesystems").splitlines()
    return {line.strip() for line in lines if not line.startswith("nodev")} - {"fuseblk"}


def filesystems() -> Facts:
    return {"filesystems": ",".join(sorted(_on_devices()))}


def mountpoints() -> Facts:
    mounts = {path: (device, kind, options) for device, path, kind, options in _mounts()}
    # Asking for the size of one of these, or of what is below it, hangs when its server is down.
    unsafe = tuple(
        path.rstrip("/") + "/"
        for path, (_, kind, _) in mounts.items()
        if kind in _REMOTE or kind == "autofs" or kind.startswith("fuse")
    )
    found = {}
    for path, (device, kind, options) in mounts.items():
        internal = (path + "/").startswith(("/proc/", "/sys/")) and kind != "tmpfs"
        if not internal and kind != "autofs":
            usage = {} if (path.rstrip("/") + "/").startswith(unsafe) else _usage(path)
            found[path] = dict(usage, device=device, filesystem=kind, options=options.split(","))
    return {"mountpoints": found}


def _usage(path: str) -> Facts:
    try:
        status = os.statvfs(path)
    except (OSError, UnicodeError):
        return {}
    size, available = status.f_blocks * status.f_frsize, status.f_bavail * status.f_frsize
    used = size - status.f_bfree * status.f_frsize
    sizes = amounts(size=size, available=available, used=used)
    return {**sizes, "capacity": capacity(used, used + available)}


def _size(folder: str) -> Facts:
    return amounts(size=int(read(folder + "/size") or 0) * _SECTOR)


def disks() -> Facts:
    found = {}
    for name in names_in("/sys/block"):
        folder = "/sys/block/" + name
        if os.path.exists(folder + "/device"):
            found[name] = {
                **_size(folder),
                "model": read(folder + "/device/model"),
                "vendor": read(folder + "/device/vendor"),
                "serial": read(folder + "/device/serial") or read(folder + "/serial"),
                "type": "ssd" if read(folder + "/queue/rotational") == "0" else "hdd",
            }
    return {"disks": found}


def _udev_properties(folder: str) -> Dict[str, str]:
    lines = read("/run/udev/data/b" + read(folder + "/dev")).splitlines()
    pairs = (line[2:].partition("=") for line in lines if line.startswith("E:"))
    return {name: value for name, _, value in pairs}


def partitions() -> Facts:
    mounted = {device: (path, kind) for device, path, kind, _ in reversed(list(_mounts()))}
    found = {}
    for name in names_in("/sys/class/block"):
        folder = "/sys/class/block/" + name
        mapped, backing = read(folder + "/dm/name"), read(folder + "/loop/backing_file")
        if mapped or backing or os.path.exists(folder + "/partition"):
            device = "/dev/mapper/" + mapped if mapped else "/dev/" + name
            properties = _udev_properties(folder)
            mount, kind = mounted.get(device, (None, None))
            found[device] = {
                **_size(folder),
                "backing_file": backing,
                "mount": mount,
                "filesystem": properties.get("ID_FS_TYPE", kind),
                "uuid": properties.get("ID_FS_UUID"),
                "label": properties.get("ID_FS_LABEL"),
                "partuuid": properties.get("ID_PART_ENTRY_UUID"),
                "partlabel": properties.get("ID_PART_ENTRY_NAME"),
            }
    return {"partitions": found}
