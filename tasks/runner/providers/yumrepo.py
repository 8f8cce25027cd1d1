"""One repository's section, in whichever of yum's files holds it."""

import os
import re
from typing import Dict, Iterable, List, Optional

from ..errors import Failure
from ..files import diffs
from ..files.paths import locate
from ..files.store import bytes_of
from ..files.textfile import as_text, decoded
from ..formats import yumconfig
from ..formats.ini import IniFile
from ..formats.urls import redact_logins
from ..provider import Change, Provider

_PASSWORDS = ("password", "proxy_password")
_PASSWORD_LINE = re.compile(r"^(.*password[ \t]*=).*(\n[ \t]+\S.*)*", re.MULTILINE)
_TRUTH = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}


class Yumrepo(Provider):
    """`settings` maps the file's keys to values, or to None to remove them."""

    def changes(self) -> Iterable[Change]:
        files, name = self.host.files, self.resource["name"]
        holders = [
            path
            for path in yumconfig.repository_files(files)
            if files.parsed(path, yumconfig.parse).has_section(name)
        ]
        if self.resource.get("ensure") == "absent":
            return [self._removal(path) for path in holders]
        if holders:
            return [change for path in holders for change in self._updates(path)]
        return [self._creation()] if self.resource.get("ensure") else []

    def _creation(self) -> Change:
        folders = yumconfig.repository_folders(self.host.files)
        folder = next(filter(os.path.isdir, folders), folders[0])
        path = self.resource.get("target") or os.path.join(folder, self.resource["name"] + ".repo")
        if not (
            path in yumconfig.MAIN_FILES
            or os.path.realpath(os.path.dirname(path)) in map(os.path.realpath, folders)
        ):
            raise Failure(f"the target {path} would not be read: it is not in {', '.join(folders)}")

        def create() -> None:
            os.makedirs(os.path.dirname(path), exist_ok=True)
            self._write(path)

        return Change(
            "ensure", create, "absent", "present", diff=lambda: self._diff(path), path=path
        )

    def _updates(self, path: str) -> List[Change]:
        current = self.host.files.parsed(path, yumconfig.parse)
        changes = []
        for key, wanted in self.resource["settings"].items():
            value = current.get(self.resource["name"], key)
            if not self._same(key, value, wanted):
                attribute = "descr" if key == "name" else key
                shown = _shown(key, value), _shown(key, wanted)
                changes.append(Change(attribute, lambda: self._write(path), *shown, path=path))
        # The first change writes them all, so that the file is never half new.
        if changes:
            changes[0].diff = lambda: self._diff(path)
        return changes

    def _removal(self, path: str) -> Change:
        def remove() -> None:
            if self._edited(decoded(self.host.files.read(path))).strip() or os.path.islink(path):
                self._write(path)
                return
            with locate(path) as place:
                self.host.files.back_up(place)
                os.unlink(place.name, dir_fd=place.folder)

        return Change(
            "ensure", remove, "present", "absent", diff=lambda: self._diff(path), path=path
        )

    def _write(self, path: str) -> None:
        change = self.host.files.edit(path, as_text(path, self._edited), "ensure")
        if change is not None:
            change.apply()

    def _diff(self, path: str) -> str:
        old = decoded(self.host.files.read(path))
        return diffs.unified(path, _masked(old), _masked(self._edited(old)), context=0)

    def _edited(self, text: str) -> str:
        file, name = IniFile(text, multiline=True), self.resource["name"]
        if self.resource.get("ensure") == "absent":
            file.remove_section(name)
            return file.text()
        file.add_section(name)
        settings: Dict[str, Optional[str]] = self.resource["settings"]
        for key, wanted in settings.items():
            if wanted is None:
                file.remove(name, key)
            elif not self._same(key, file.get(name, key), wanted):
                file.set(name, key, wanted)
        return file.text()

    def _same(self, key: str, value: Optional[str], wanted: Optional[str]) -> bool:
        if value is None or wanted is None:
            return value == wanted
        if key in self.resource["booleans"]:
            return _TRUTH.get(value.lower()) == _TRUTH[wanted.lower()]
        return value.split() == wanted.split() if key in self.resource["lists"] else value == wanted


def _shown(key: str, value: Optional[str]) -> str:
    if value is None:
        return "absent"
    return "[redacted]" if key in _PASSWORDS else redact_logins(value.replace("\n", " "))


def _masked(text: str) -> bytes:
    return bytes_of(redact_logins(_PASSWORD_LINE.sub(r"\1[redacted]", text)))


provider = Yumrepo
