"""One line of fstab."""

import re
from typing import List, Optional, Tuple

from ...formats import records
from ...formats.records import Fields, Span

_COLUMNS = ("device", "name", "fstype", "options", "dump", "pass")
DEFAULTS = {"fstype": "auto", "options": "defaults", "dump": "0", "pass": "0"}
_COMMENT = re.compile(r"(?:^|[ \t]+)#.*")


def _escaped(value: str) -> str:
    return re.sub(r"[ \t\\]|^#", lambda found: f"\\{ord(found.group()):03o}", value)


def unescaped(word: str) -> str:
    return re.sub(r"\\([01][0-7]{2})", lambda found: chr(int(found.group(1), 8)), word)


def _line(fields: Fields) -> str:
    columns = "\t".join(_escaped(fields[column]) for column in _COLUMNS)
    return columns + str(fields.get("comment", ""))


def names_in(text: str) -> List[str]:
    rows = (records.words(_COMMENT.sub("", line)) for line in text.split("\n"))
    return [unescaped(row[1]).rstrip("/") or "/" for row in rows if len(row) > 1]


class FstabEditor(records.Editor):
    required = ("device", "fstype")

    def read(self, text: str) -> Optional[Fields]:
        entries = self._entries(text)
        return entries[0][1] if entries else None

    def create(self, text: str) -> str:
        # `mount` would take a carriage return for a part of the last column.
        line = _line({**DEFAULTS, **self.wanted, "name": self.name})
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
            fields = {**DEFAULTS, **dict(zip(_COLUMNS, map(unescaped, records.words(content))))}
            if "name" in fields and (fields["name"].rstrip("/") or "/") == self.name:
                entries.append(((start, end), {**fields, "comment": line[len(content) :]}))
        device = self.wanted.get("device")
        same_device = [entry for entry in entries if entry[1]["device"] == device]
        # Every swap area is called `none` or `swap`, so only its device tells which is meant.
        if device and not self.name.startswith("/"):
            return same_device
        return same_device + [entry for entry in entries if entry not in same_device]
