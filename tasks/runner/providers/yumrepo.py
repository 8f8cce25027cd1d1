"""One repository's section, in whichever of yum's files holds it."""

import os
import re
from typing import Callable, Dict, Iterable, List, Optional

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

Edit = Callable[[str], str]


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
        if not (holders or self.resource.get("ensure")):
            return []
        target = self._target()
        staying = [path for path in holders if not target or _is_same_file(path, target)]
        leaving = [path for path in holders if path not in staying]
        changes = [change for path in staying for change in self._updates(path)]
        if target and leaving and not staying:
            changes.append(self._arrival(leaving[0], target))
        elif not staying:
            default = os.path.join(yumconfig.folder_for_new_files(files), f"{name}.repo")
            changes.append(self._creation(target or default))
        # The old place is left last, so that a run that is cut short loses no setting.
        return [*changes, *map(self._removal, leaving), *self._override_removals()]

    def _target(self) -> Optional[str]:
        path: Optional[str] = self.resource.get("target")
        if path is None or path in yumconfig.MAIN_FILES:
            return path
        folders = yumconfig.repository_folders(self.host.files)
        if any(_is_same_file(os.path.dirname(path), folder) for folder in folders):
            return path
        return os.path.join(yumconfig.folder_for_new_files(self.host.files), os.path.basename(path))

    def _arrival(self, origin: str, path: str) -> Change:
        """The section comes whole, with the settings that the resource does not name."""
        files = self.host.files
        section = _section_of(decoded(files.read(origin)), self.resource["name"])

        def add(text: str) -> str:
            return self._edited(text.rstrip("\n") + "\n\n" + section if text.strip() else section)

        def arrive() -> None:
            # It may hold a password, so those who could not read it before still cannot.
            mode = os.stat(origin).st_mode & (os.stat(path).st_mode if os.path.exists(path) else -1)
            self._write(path, add, mode=mode & 0o666)

        return Change("target", arrive, origin, path, diff=lambda: self._diff(path, add), path=path)

    def _override_removals(self) -> List[Change]:
        files, name = self.host.files, self.resource["name"]
        overrides = yumconfig.overrides(files, name)
        changes = []
        for key, wanted in self.resource["settings"].items():
            for path, section in reversed(overrides):
                value = files.parsed(path, yumconfig.parse).get(section, key)
                if value is None:
                    continue
                if self._same(key, value, wanted):
                    break
                if section == name and path.startswith("/etc/"):
                    changes.append(self._override_removal(path, key, value))
                elif wanted is not None:
                    raise Failure(
                        f"`{key}` would have no effect, because [{section}] in {path} overrides "
                        "it: change that file, or leave the attribute out"
                    )
        return changes

    def _override_removal(self, path: str, key: str, value: str) -> Change:
        def without(text: str) -> str:
            file = IniFile(text, multiline=True)
            file.remove(self.resource["name"], key)
            return file.text()

        return Change(
            key, lambda: self._write(path, without), _shown(key, value), "absent", path=path
        )

    def _creation(self, path: str) -> Change:
        def create() -> None:
            os.makedirs(os.path.dirname(path), exist_ok=True)
            self._write(path, self._edited)

        change = Change("ensure", create, "absent", "present", path=path)
        change.diff = lambda: self._diff(path, self._edited)
        return change

    def _updates(self, path: str) -> List[Change]:
        current = self.host.files.parsed(path, yumconfig.parse)
        changes = []
        for key, wanted in self.resource["settings"].items():
            value = current.get(self.resource["name"], key)
            if not self._same(key, value, wanted):
                attribute = "descr" if key == "name" else key
                shown = _shown(key, value), _shown(key, wanted)
                changes.append(
                    Change(attribute, lambda: self._write(path, self._edited), *shown, path=path)
                )
        # The first change writes them all, so that the file is never half new.
        if changes:
            changes[0].diff = lambda: self._diff(path, self._edited)
        return changes

    def _removal(self, path: str) -> Change:
        def without(text: str) -> str:
            return _without_section(text, self.resource["name"])

        def remove() -> None:
            if without(decoded(self.host.files.read(path))).strip() or os.path.islink(path):
                self._write(path, without)
                return
            with locate(path) as place:
                self.host.files.back_up(place)
                os.unlink(place.name, dir_fd=place.folder)

        return Change(
            "ensure", remove, "present", "absent", diff=lambda: self._diff(path, without), path=path
        )

    def _write(self, path: str, edit: Edit, mode: Optional[int] = None) -> None:
        change = self.host.files.edit(path, as_text(path, edit), "ensure", mode=mode)
        if change is not None:
            change.apply()

    def _diff(self, path: str, edit: Edit) -> str:
        old = decoded(self.host.files.read(path))
        return diffs.unified(path, _masked(old), _masked(edit(old)), context=0)

    def _edited(self, text: str) -> str:
        file, name = IniFile(text, multiline=True), self.resource["name"]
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
        if key == "proxy" and {value, wanted} == {"", "_none_"}:
            return True  # Both mean no proxy, and Puppet writes one for the other.
        if key in self.resource["booleans"]:
            return _TRUTH.get(value.lower()) == _TRUTH[wanted.lower()]
        return value.split() == wanted.split() if key in self.resource["lists"] else value == wanted


def _is_same_file(one: str, other: str) -> bool:
    return os.path.realpath(one) == os.path.realpath(other)


def _without_section(text: str, name: str) -> str:
    file = IniFile(text, multiline=True)
    file.remove_section(name)
    return file.text()


def _section_of(text: str, name: str) -> str:
    others = _without_section(text, name).splitlines()[::-1]
    own = []
    for line in text.splitlines():
        if others and line == others[-1]:
            others.pop()
        else:
            own.append(line)
    return "\n".join(own).rstrip() + "\n"


def _shown(key: str, value: Optional[str]) -> str:
    if value is None:
        return "absent"
    return "[redacted]" if key in _PASSWORDS else redact_logins(value.replace("\n", " "))


def _masked(text: str) -> bytes:
    return bytes_of(redact_logins(_PASSWORD_LINE.sub(r"\1[redacted]", text)))


provider = Yumrepo
