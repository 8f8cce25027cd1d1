from collections import defaultdict
from collections.abc import Iterable
from pathlib import PurePosixPath

from orchestrator.catalog import checks
from orchestrator.catalog.index import ResourceIndex
from orchestrator.catalog.spec import Attribute, CheckedResource, ResourceType
from orchestrator.catalog.types import records

_WORD = checks.matching("a string without spaces", r"[^\s\0]+")


class Mount(ResourceType):
    """A line of fstab, and whether its file system is mounted.

    A mounted file system is remounted when its line changes, and on a refresh. A remount that fails
    or is cut short is tried again by each later run. With `ensure => mounted`, a new `device` or
    `fstype` is mounted in place of the old file system, which stays if it is busy, if it keeps
    files in memory, or if the new one cannot be mounted. The resource then fails.

    It runs after the mounts above it and before the files below it, and waits for its mount point.

    ```puppet
    file { '/scratch': ensure => directory }
    mount { '/scratch':
      ensure  => mounted,
      device  => 'tmpfs',
      fstype  => 'tmpfs',
      options => 'size=64m,mode=0755',
    }
    ```
    """

    name = "mount"
    auditable = ("ensure", "device", "fstype", "options", "dump", "pass")
    attributes = {
        "name": Attribute(
            "The mount point. Swap areas, called `none` or `swap`, are told apart by `device`.",
            records.TRIMMED_LINE,
        ),
        "ensure": Attribute(
            "`defined` writes the line and neither mounts nor unmounts; `absent` unmounts and "
            "removes it. Without `ensure`, only a line that exists is changed.",
            checks.one_of("mounted", "unmounted", "defined", "absent", present="defined"),
        ),
        "device": Attribute("What to mount. A new line needs it.", records.TRIMMED_LINE),
        "fstype": Attribute("The type of file system. A new line needs it.", _WORD),
        "options": Attribute("Options, joined by commas; `defaults` for a new line.", _WORD),
        "dump": Attribute("Whether `dump` saves it; 0 by default.", checks.one_of("0", "1", "2")),
        "pass": Attribute(
            "When `fsck` checks it; 0 by default.", checks.matching("a whole number", r"[0-9]+|-")
        ),
        "atboot": Attribute(
            "Of no effect, as in Puppet: Linux mounts it at boot unless `options` has `noauto`.",
            checks.boolean,
        ),
        "blockdevice": Attribute("Of no effect: only Solaris has this column.", _WORD),
        "remounts": Attribute(
            "With `false`, it is remounted by unmounting and mounting.",
            checks.boolean,
            default=True,
        ),
        "target": Attribute("The table of mounts.", records.POSIX_PATH, default="/etc/fstab"),
        "provider": records.only_provider("parsed"),
    }

    def canonical_name(self, name: str, platform: str) -> str:
        return name.rstrip("/") or "/"

    def validate(self, resource: CheckedResource) -> None:
        params = resource.params
        params["name"] = self.canonical_name(params["name"], resource.platform)
        if params.keys() & {"ensure", "device", "fstype", "options"}:
            params.setdefault("dump", "0")
            params.setdefault("pass", "0")
        mountable = params["name"].startswith("/") and params.get("fstype") != "swap"
        if params.get("ensure") == "mounted" and not mountable:
            raise resource.error(
                "only a file system with an absolute mount point can be mounted",
                "ensure",
                "For swap, use ensure => defined and an exec of swapon.",
            )

    def is_refreshable(self, resource: CheckedResource) -> bool:
        return True

    def runs_after(
        self, resource: CheckedResource, index: ResourceIndex
    ) -> Iterable[CheckedResource | None]:
        parents = PurePosixPath(resource.params["name"]).parents
        return [index.find("mount", str(parent)) for parent in parents]

    def runs_before(
        self, resource: CheckedResource, index: ResourceIndex
    ) -> Iterable[CheckedResource | None]:
        name = resource.params["name"]
        # Every file is below `/`, which is always mounted.
        return () if name == "/" else tuple(index.derived(_files_below).get(name, ()))


def _files_below(index: ResourceIndex) -> dict[str, list[CheckedResource]]:
    below = defaultdict(list)
    for file in index.of_type("file"):
        for folder in PurePosixPath(file.params["path"]).parents:
            below[str(folder)].append(file)
    return below


TYPES = [Mount()]
