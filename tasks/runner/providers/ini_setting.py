"""One setting, or one section's header, in an INI file."""

import os
from typing import Iterable, Optional, Sequence

from ..errors import Failure, Unusable
from ..files.store import bytes_of
from ..files.textfile import as_text
from ..formats.ini import IniFile
from ..provider import Change, Provider


class IniSetting(Provider):
    def changes(self) -> Iterable[Change]:
        change = None if self.resource.get("refreshonly") else self._change()
        return [change] if change else []

    def refresh(self, made: Sequence[Change]) -> Optional[Change]:
        return self._change()

    def current(self, file: IniFile) -> Optional[str]:
        """The value that the resource manages; None if it is absent."""
        section, setting = self.resource["section"], self.resource.get("setting")
        if setting is None:
            return "" if file.has_section(section) else None
        values = file.get_all(section, setting)
        if values and self.resource.get("repeated"):
            return "\n".join(values)
        return file.get(section, setting)

    def write(self, file: IniFile) -> None:
        resource, section = self.resource, self.resource["section"]
        if "setting" not in resource.params:
            file.add_section(section)
        elif file.has_section(section) or resource["force_new_section_creation"]:
            indent = resource["indent_char"], resource.get("indent_width")
            values = resource.get("value", "").split("\n")
            file.assign(section, resource["setting"], values[0], *indent)
            if resource.get("repeated"):
                file.repeat(section, resource["setting"], values)

    def remove(self, file: IniFile) -> None:
        file.remove(self.resource["section"], self.resource["setting"])

    def edited(self, text: str) -> str:
        resource = self.resource
        separator = resource["key_val_separator"]
        brackets = resource.get("section_prefix", "["), resource.get("section_suffix", "]")
        # The file as the last resource found it and as it left it, by their whole texts.
        known = self.host.notes.setdefault(f"ini {(resource['path'], separator, brackets)}", [])
        old = next((file for its_text, file in known if its_text == text), None)
        old = old or IniFile(text, separator, brackets=brackets)
        known[:] = [(text, old)]
        self._before = self.current(old)
        is_absent = resource["ensure"] == "absent"
        if self._before is None if is_absent else self._is_wanted(self._before):
            return text
        new = old.copy()
        (self.remove if is_absent else self.write)(new)
        edited = new.text()
        if not (is_absent or edited == text or self._is_wanted(self.current(new))):
            raise Failure(f"written to {resource['path']}, it would not read the same")
        known.append((edited, new))
        return edited

    def _is_wanted(self, value: Optional[str]) -> bool:
        return value is not None and value == self.resource.get("value", value)

    def _change(self) -> Optional[Change]:
        resource, path = self.resource, self.resource["path"]
        if not os.path.isdir(os.path.dirname(path)):
            if resource["ensure"] == "absent":
                return None
            raise Unusable(f"the directory {os.path.dirname(path)} does not exist")
        change = self.host.files.edit(path, as_text(path, self.edited), "ensure")
        if change is None:
            return None
        if resource["ensure"] == "absent" or self._before is None:
            change.before = "absent" if self._before is None else "present"
            change.after = resource["ensure"]
        else:
            change.attribute = "value"
            change.before, change.after = self._shown(self._before), self._shown(resource["value"])
        if resource["show_diff"] == "md5":
            change.diff = None
        return change

    def _shown(self, value: str) -> str:
        if self.resource["show_diff"] == "md5":
            import hashlib

            return "{md5}" + hashlib.md5(bytes_of(value)).hexdigest()
        return value.replace("\n", ", ") if self.resource["show_diff"] else "[redacted]"


provider = IniSetting
