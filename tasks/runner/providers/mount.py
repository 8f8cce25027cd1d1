"""One line of fstab, and whether its file system is mounted."""

import os
import re
from typing import Iterable, List, Optional, Sequence, Set, Tuple

from ..errors import Unusable
from ..files.paths import check_route
from ..files.store import text_of
from ..formats import records
from ..formats.records import Fields, Span
from ..provider import Change, Provider

_COLUMNS = ("device", "name", "fstype", "options", "dump", "pass")
_DEFAULTS = {"fstype": "auto", "options": "defaults", "dump": "0", "pass": "0"}
_COMMENT = re.compile(r"(?:^|[ \t]+)#.*")


def _escaped(value: str) -> str:
    return re.sub(r"[ \t\\]|^#", lambda found: f"\\{ord(found.group()):03o}", value)


def _unescaped(word: str) -> str:
    return re.sub(r"\\([01][0-7]{2})", lambda found: chr(int(found.group(1), 8)), word)


def _line(fields: Fields) -> str:
    columns = "\t".join(_escaped(fields[column]) for column in _COLUMNS)
    return columns + str(fields.get("comment", ""))


class FstabEditor(records.Editor):
    required = ("device", "fstype")

    def read(self, text: str) -> Optional[Fields]:
        entries = self._entries(text)
        return entries[0][1] if entries else None

    def create(self, text: str) -> str:
        # `mount` would take a carriage return for a part of the last column.
        line = _line({**_DEFAULTS, **self.wanted, "name": self.name})
        return text + ("\n" if text and not text.endswith("\n") else "") + line + "\n"

    def update(self, text: str, differing: Fields) -> str:
        span, current = self._entries(text)[0]
        return records.replaced(text, span, _line({**current, **differing}))

    def remove(self, text: str) -> str:
        return records.without(text, [span for span, _ in self._entries(text)])

    def _entries(self, text: str) -> List[Tuple[Span, Fields]]:
        entries: List[Tuple[Span, Fields]] = []
        for start, end in records.lines_with(text, re.split(r"[ \t\\]", self.name)[0]):
            line = text[start:end].rstrip("\r\n")
            content = _COMMENT.sub("", line)
            fields = {**_DEFAULTS, **dict(zip(_COLUMNS, map(_unescaped, records.words(content))))}
            if "name" in fields and (fields["name"].rstrip("/") or "/") == self.name:
                entries.append(((start, end), {**fields, "comment": line[len(content) :]}))
        device = self.wanted.get("device")
        same_device = [entry for entry in entries if entry[1]["device"] == device]
        # Every swap area is called `none` or `swap`, so only its device tells which is meant.
        if device and not self.name.startswith("/"):
            return same_device
        return same_device + [entry for entry in entries if entry not in same_device]


def _mount_points() -> Set[str]:
    with open("/proc/self/mounts", "rb") as table:
        return {_unescaped(text_of(line.split(b" ")[1])) for line in table}


class Mount(Provider):
    commands = ("mount", "umount")

    def changes(self) -> Iterable[Change]:
        resource, ensure = self.resource, self.resource.get("ensure")
        name, mounted = resource["name"], self._is_mounted()
        if ensure == "mounted" and not mounted and not os.path.exists(name):
            raise Unusable(f"the mount point {name} does not exist")
        editor = FstabEditor(name, records.editor_fields(resource, ("device", *_DEFAULTS)))
        listed = ensure if ensure in (None, "absent") else "present"
        edits = records.file_changes(self.host, resource["target"], editor, listed)
        if mounted and ensure in ("absent", "unmounted"):
            return [Change("ensure", self._unmount, "mounted", "unmounted"), *edits]
        if not mounted and ensure == "mounted":
            return [*edits, Change("ensure", self._mount, "unmounted", "mounted")]
        return [*edits, self._remount()] if edits and mounted else edits

    def refresh(self, made: Sequence[Change]) -> Optional[Change]:
        # Whatever was changed has already mounted, unmounted or remounted it as needed.
        return self._remount() if not made and self._is_mounted() else None

    def _is_mounted(self) -> bool:
        name = self.resource["name"]
        if not name.startswith("/") or self.resource.get("fstype") == "swap":
            return False
        points = self.host.cached("mount points", _mount_points)
        # By name first: looking at a mount point hangs while its server is down.
        if name in points:
            return True
        check_route(name)
        return os.path.realpath(name) in points

    def _remount(self) -> Change:
        def apply() -> None:
            if self.resource["remounts"]:
                self._mount("-o", "remount")
            else:
                self._unmount()
                self._mount()

        return Change("refresh", apply, note="remounted")

    def _mount(self, *options: str) -> None:
        target = self.resource["target"]
        table = [] if target == "/etc/fstab" else ["--fstab", target]
        self.host.commands.run(["mount", *table, *options, "--", self.resource["name"]])

    def _unmount(self) -> None:
        self.host.commands.run(["umount", "--", self.resource["name"]])


provider = Mount
