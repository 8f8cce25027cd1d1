"""One line of fstab, and whether its file system is mounted.

Once the line is written, nothing shows that a remount is still to come. It is therefore owed
first, as `Mount[NAME]`: `changed` lists which of `device` and `fstype` are new, and `unmounted` is
true while orch has taken the file system down in order to mount it again.
"""

import contextlib
import hashlib
import os
from functools import partial
from typing import Any, Callable, Dict, Iterable, List, Optional, Sequence

from ...errors import Failure, Unusable
from ...files.paths import check_route
from ...files.store import bytes_of
from ...files.textfile import decoded
from ...formats import records
from ...formats.records import Fields
from ...provider import Change, Outcome, Provider
from . import mounted
from .fstab import DEFAULTS, FstabEditor
from .mounted import Mounted

_SOURCE = ("device", "fstype")
# While one file system takes the place of another, the old one is kept mounted in here.
_HOLDING = "/run/orch-mounts"


class Mount(Provider):
    commands = ("mount", "umount")

    def changes(self) -> Iterable[Change]:
        resource, ensure = self.resource, self.resource.get("ensure")
        name, now = resource["name"], self._mounted()
        if ensure == "mounted" and not now and not os.path.exists(name):
            raise Unusable(f"the mount point {name} does not exist")
        listed = ensure if ensure in (None, "absent") else "present"
        edits = records.file_changes(self.host, resource["target"], self._editor, listed)
        owed = self.host.unfinished.get(self._key)
        if edits and ensure != "absent":
            self._warn_of_atboot()
        if ensure in ("absent", "unmounted"):
            if now:
                return [self._settling(self._unmount, "mounted", "unmounted"), *edits]
        elif not now and (ensure == "mounted" or (owed and owed["unmounted"])):
            return [*edits, self._settling(self._mount, "unmounted", "mounted")]
        elif now and (edits or owed) and (ensure == "mounted" or self._line()):
            return self._reaching_the_mount(now, edits, owed["changed"] if owed else [])
        if owed:
            return [*edits, Change("refresh", self._settle, note="no longer owed a remount")]
        return edits

    def audited_values(self, attributes: Sequence[str]) -> Dict[str, Any]:
        line, is_mounted = self._line(), self._mounted() is not None
        return {**line, "ensure": "mounted" if is_mounted else "unmounted"} if line else {}

    def refresh(self, made: Sequence[Change]) -> Optional[Change]:
        # Whatever was changed has already mounted, unmounted or remounted it as needed.
        if made or not self._mounted():
            return None
        return Change("refresh", self._remount, note="remounted")

    @property
    def _key(self) -> str:
        return f"Mount[{self.resource['name']}]"

    @property
    def _editor(self) -> FstabEditor:
        fields = records.editor_fields(self.resource, ("device", *DEFAULTS))
        return FstabEditor(self.resource["name"], fields)

    @property
    def _held(self) -> str:
        return os.path.join(_HOLDING, hashlib.sha256(bytes_of(self._key)).hexdigest()[:16])

    def _line(self) -> Optional[Fields]:
        return self._editor.read(self.host.files.parsed(self.resource["target"], decoded))

    def _warn_of_atboot(self) -> None:
        options = self.resource.get("options", "").split(",")
        if self.resource.get("atboot") is False and "noauto" not in options:
            self.resource.log("'atboot' has no effect on Linux: add noauto to 'options'", "warning")

    def _mounted(self) -> Optional[Mounted]:
        name = self.resource["name"]
        if not name.startswith("/") or self.resource.get("fstype") == "swap":
            return None
        table = self.host.cached("mounted file systems", mounted.table)
        # By name first: looking at a mount point hangs while its server is down.
        if name in table:
            return table[name]
        check_route(name)
        return table.get(os.path.realpath(name))

    def _reaching_the_mount(
        self, now: Mounted, edits: List[Change], owed: Sequence[str]
    ) -> List[Change]:
        """The edits of its line, and what brings a mounted file system into step with them."""
        old = self._line()
        line = {**DEFAULTS, **(old or {}), **self._editor.wanted, "name": self.resource["name"]}
        changed = [key for key in _SOURCE if key in owed or not old or old[key] != line[key]]
        if not old and now.fstype == line["fstype"] and now.fstype in mounted.IN_MEMORY:
            changed = []  # Such a device is only a label.
        is_another = now.fstype != "autofs" and (
            ("fstype" in changed and not mounted.has_fstype(now, line))
            or ("device" in changed and not mounted.has_device(now, line, self.host.commands))
        )
        if edits:
            edits[0].apply = partial(self._owing, changed, edits[0].apply)
        if not is_another:
            return [*edits, Change("refresh", self._remount, note="remounted")]
        if self.resource.get("ensure") == "mounted":
            exchange = partial(self._exchange, now, changed)
            return [*edits, Change("refresh", exchange, note="unmounted, and mounted anew")]
        note = "the old file system stays mounted, since 'ensure' is not mounted"
        return [*edits, Change("refresh", self._settle, note=note)]

    def _owing(self, changed: Sequence[str], write: Callable[[], object]) -> None:
        self._owe(changed, unmounted=False)
        write()

    def _owe(self, changed: Sequence[str], unmounted: bool) -> None:
        self.host.unfinished.begin(self._key, {"changed": list(changed), "unmounted": unmounted})

    def _settling(self, step: Callable[[], None], before: str, after: str) -> Change:
        def apply() -> None:
            step()
            self._settle()

        # What a disk holds cannot be seen before it is mounted.
        hides = after == "unmounted" or self.resource.get("fstype") in mounted.IN_MEMORY
        outcomes = [Outcome(self.resource["name"], "absent")] if hides else []
        return Change("ensure", apply, before, after, outcomes=outcomes)

    def _settle(self) -> None:
        self._release()
        self.host.unfinished.finish(self._key)

    def _remount(self) -> None:
        if self.resource["remounts"]:
            self._mount("-o", "remount")
        else:
            self._owe([], unmounted=True)
            self._unmount()
            self._mount()
        self._settle()

    def _exchange(self, now: Mounted, changed: Sequence[str]) -> None:
        name, run = self.resource["name"], self.host.commands.run
        self._release()
        stays = f"{name} still has {now.device} ({now.fstype}) mounted"
        if now.fstype in mounted.IN_MEMORY and mounted.is_last_view(now) and os.listdir(name):
            raise Failure(f"{stays}, whose files an unmount would destroy. Empty it, or reboot")
        # A device cannot be held as one type while it is mounted as another.
        holds = "device" in changed or not now.device.startswith("/dev/")
        if holds:
            os.makedirs(_HOLDING, 0o700, exist_ok=True)
            if os.path.isdir(name):
                os.mkdir(self._held)
            else:
                os.mknod(self._held)
            run(["mount", "-n", "--bind", "--", name, self._held])
        try:
            self._unmount()
        except Failure as error:
            self._release()
            raise Failure(f"{stays}: {error}\nStop what uses it, or reboot") from None
        try:
            self._mount()
        except Failure as error:
            source = ["--bind", "--", self._held] if holds else ["-t", now.fstype, "--", now.device]
            run(["mount", *source, name])
            self._release()
            raise Failure(f"{stays}, since the new one failed: {error}") from None
        self._settle()

    def _release(self) -> None:
        if os.path.exists(self._held):
            self.host.commands.run(["umount", "-n", "--", self._held], check=False)
            (os.rmdir if os.path.isdir(self._held) else os.unlink)(self._held)
            with contextlib.suppress(OSError):
                os.rmdir(_HOLDING)

    def _mount(self, *options: str) -> None:
        name, target = self.resource["name"], self.resource["target"]
        table = [] if target == "/etc/fstab" else ["--fstab", target]
        self.host.commands.run(["mount", *table, *options, "--", name])
        self.host.forget()
        # With `nofail`, mount reports success for a device that is missing.
        goes_on = "bg" in self.resource.get("options", "").split(",")
        if not goes_on and not self._mounted():
            raise Failure(f"mount mounted nothing on {name}: check that its device exists")

    def _unmount(self) -> None:
        self.host.commands.run(["umount", "--", self.resource["name"]])


provider = Mount
