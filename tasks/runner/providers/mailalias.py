"""One entry of an aliases file, which may go on over indented lines."""

import re
from typing import Any, Dict, Iterable, List, Optional, Sequence

from ..errors import Failure
from ..files.textfile import decoded
from ..formats import records
from ..formats.records import Fields, Span
from ..provider import Change, Provider

_NAME = re.compile(r'(?:"([^"\n]*)"|([^\s:#"]+))[ \t]*:')
_QUOTED = r'"(?:\\.|[^"\\])*"'
_RECIPIENT = re.compile(rf"(?:{_QUOTED}|[^,])+")
_INCLUDE = ":include:"


def _quoted(word: str) -> str:
    if re.fullmatch(rf"[-+\w@.]+|{_QUOTED}", word):
        return word
    return '"' + re.sub(r'(\\.)|"', lambda found: found.group(1) or '\\"', word) + '"'


def _unquoted(word: str) -> str:
    return word[1:-1] if re.fullmatch(_QUOTED, word) else word


class AliasEditor(records.Editor):
    def read(self, text: str) -> Optional[Fields]:
        entries = self._entries(text)
        if not entries:
            return None
        whole = " ".join(text[start:end].strip(records.BLANKS) for start, end in entries[0])
        value = _NAME.sub("", whole, count=1).strip(records.BLANKS)
        items = (item.strip(records.BLANKS) for item in _RECIPIENT.findall(value))
        fields: Fields = {"recipient": [_unquoted(item) for item in items if item]}
        if value.startswith(_INCLUDE):
            fields["file"] = value[len(_INCLUDE) :].strip(records.BLANKS)
        return fields

    def differing(self, current: Fields) -> Fields:
        written = [_unquoted(_quoted(word)) for word in self.wanted.get("recipient", ())]
        return {} if written and written == current["recipient"] else super().differing(current)

    def create(self, text: str) -> str:
        return records.appended(text, [self._line()])

    def update(self, text: str, differing: Fields) -> str:
        first, *continued = self._entries(text)[0]
        return records.replaced(records.without(text, continued), first, self._line())

    def remove(self, text: str) -> str:
        return records.without(text, [span for entry in self._entries(text) for span in entry])

    def _entries(self, text: str) -> List[List[Span]]:
        entries = []
        for start, end in records.lines_with(text, self.name):
            found = _NAME.match(text, start, end)
            if found and self.name in found.groups():
                entries.append([(start, end), *_continuation(text, end)])
        return entries

    def _line(self) -> str:
        name = f'"{self.name}"' if re.search(r"[\s:#]", self.name) else self.name
        if "file" in self.wanted:
            return f"{name}: {_INCLUDE} {self.wanted['file']}"
        return f"{name}: " + ",".join(map(_quoted, self.wanted["recipient"]))


def _continuation(text: str, end: int) -> Iterable[Span]:
    while end < len(text):
        start, end = records.line_at(text, end)
        if text[start:end].strip(records.BLANKS)[:1] not in ("", "#"):
            if text[start] not in " \t":
                return
            yield start, end


def names_in(text: str) -> List[str]:
    starts = filter(None, map(_NAME.match, text.split("\n")))
    return [name for found in starts for name in found.groups() if name]


class Mailalias(Provider):
    def changes(self) -> Iterable[Change]:
        resource = self.resource
        wanted = records.editor_fields(resource, ("recipient", "file"))
        editor, ensure = AliasEditor(resource["name"], wanted), resource.get("ensure")
        changes = records.file_changes(self.host, resource["target"], editor, ensure)
        if changes and ensure == "present" and not wanted:
            raise Failure(f"'recipient' or 'file' is needed to add it to {resource['target']}")
        return changes

    def audited_values(self, attributes: Sequence[str]) -> Dict[str, Any]:
        text = decoded(self.host.files.read(self.resource["target"]))
        return records.audited_values(AliasEditor(self.resource["name"], {}), text)


provider = Mailalias
