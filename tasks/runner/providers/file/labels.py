"""SELinux labels: the policy's default for a path, overridden by what the resource sets."""

import errno
import os
import stat
from typing import Callable, Dict, Optional, Union

from ...host import Host
from ...provider import Resource

PARTS = ("seluser", "selrole", "seltype", "selrange")
Label = Dict[str, str]

_ATTRIBUTE = "security.selinux"
_FORMATS = {"file": stat.S_IFREG, "directory": stat.S_IFDIR, "link": stat.S_IFLNK}
# Everything on one of these has the label of the mount.
_UNLABELLED = ("nfs", "cifs", "smb", "vfat", "exfat", "ntfs", "fuse", "iso9660", "9p", "vboxsf")


def _parse(context: bytes) -> Label:
    return dict(zip(PARTS, context.rstrip(b"\0").decode().split(":", 3)))


def read(file: Union[int, str]) -> Label:
    try:
        return _parse(os.getxattr(file, _ATTRIBUTE))
    except OSError as error:
        if error.errno not in (errno.ENODATA, errno.ENOTSUP):
            raise
        return {}


def write(file: Union[int, str], wanted: Label) -> None:
    current = read(file)
    label = {**current, **wanted}
    if label != current:
        context = ":".join(label[part] for part in PARTS if part in label)
        os.setxattr(file, _ATTRIBUTE, context.encode() + b"\0")


def wanted(resource: Resource, host: Host, path: str, kind: str) -> Label:
    """The parts of a label that are managed; none where SELinux is off."""
    enabled = host.facts.get("os", {}).get("selinux", {}).get("enabled")
    if not enabled or not _takes_labels(host, path):
        return {}
    label = {}
    if not resource.get("selinux_ignore_defaults"):
        label = host.cached("selinux policy", lambda: _policy(host))(path, _FORMATS.get(kind, 0))
    return {**label, **{part: resource[part] for part in PARTS if part in resource.params}}


def _takes_labels(host: Host, path: str) -> bool:
    mounts = host.facts.get("mountpoints", {})
    while path not in mounts and path != "/":
        path = os.path.dirname(path)
    mount = mounts.get(path, {})
    options = mount.get("options", ())
    fixed = any(option.startswith("context=") for option in options)
    unlabelled = mount.get("filesystem", "").startswith(_UNLABELLED)
    return "seclabel" in options or not (fixed or unlabelled)


def _policy(host: Host) -> Callable[[str, int], Label]:
    """Loading it is slow, so it is kept until `semanage` or a package has rewritten it."""
    folder = "/etc/selinux/{}/contexts/files".format(
        host.facts["os"]["selinux"].get("config_policy")
    )
    version = os.stat(folder).st_mtime_ns if os.path.isdir(folder) else None
    known: Optional[_Policy] = host.notes.get("selinux policy")
    if known is None or known.version != version:
        known = host.notes["selinux policy"] = _Policy(version)
    return known.default


class _Policy:
    def __init__(self, version: Optional[int]) -> None:
        import ctypes

        self.version = version
        self._library = ctypes.CDLL("libselinux.so.1")
        self._library.selabel_open.restype = ctypes.c_void_p
        self._handle = ctypes.c_void_p(self._library.selabel_open(0, None, 0))

    def default(self, path: str, file_format: int) -> Label:
        import ctypes

        context = ctypes.c_char_p()
        arguments = (self._handle, ctypes.byref(context), os.fsencode(path), file_format)
        if not self._handle or self._library.selabel_lookup_raw(*arguments):
            return {}
        label = _parse(context.value or b"")
        self._library.freecon(context)
        return label
