"""One item of an INI setting whose value is a list."""

import re
from typing import List, Optional, Tuple

from ..formats.ini import IniFile
from .ini_setting import IniSetting


class IniSubsetting(IniSetting):
    def current(self, file: IniFile) -> Optional[str]:
        name = self.resource["subsetting"]
        found = [item for item in self._read(file)[1] if self._is_named(item, name)]
        return found[0][len(self._start(name)) :] if found else None

    def write(self, file: IniFile) -> None:
        quote, items = self._read(file)
        name = self.resource["subsetting"]
        new = self._start(name) + self.resource.get("value", "")
        if any(self._is_named(item, name) for item in items):
            items = [new if self._is_named(item, name) else item for item in items]
        else:
            items.insert(self._position(items), new)
        self._store(file, quote, items)

    def remove(self, file: IniFile) -> None:
        quote, items = self._read(file)
        items = [item for item in items if not self._is_named(item, self.resource["subsetting"])]
        if items or not self.resource["delete_if_empty"]:
            self._store(file, quote, items)
        else:
            super().remove(file)

    def _read(self, file: IniFile) -> Tuple[str, List[str]]:
        """The quote around the setting's value, and its items."""
        value, quote = super().current(file) or "", self.resource["quote_char"]
        if len(value) > 1 and value[0] == value[-1] and value[0] in "'\"":
            quote, value = value[0], value[1:-1]
        items = re.findall(f"[^{re.escape(self.resource['subsetting_separator'])}]+", value)
        return quote, [item.strip() for item in items]

    def _store(self, file: IniFile, quote: str, items: List[str]) -> None:
        value = quote + self.resource["subsetting_separator"].join(items) + quote
        file.assign(self.resource["section"], self.resource["setting"], value)

    def _start(self, name: str) -> str:
        exact = self.resource["use_exact_match"]
        return name if exact else name + str(self.resource["subsetting_key_val_separator"])

    def _is_named(self, item: str, name: str) -> bool:
        return (
            item == name if self.resource["use_exact_match"] else item.startswith(self._start(name))
        )

    def _position(self, items: List[str]) -> int:
        kind, where = self.resource["insert_type"], self.resource.get("insert_value")
        if kind == "index":
            return int(where if where >= 0 else max(0, len(items) + 1 + where))
        if kind in ("before", "after"):
            for position, item in enumerate(items):
                if self._is_named(item, where):
                    return position + 1 if kind == "after" else position
        return 0 if kind == "start" else len(items)


provider = IniSubsetting
