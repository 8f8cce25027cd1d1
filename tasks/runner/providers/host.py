"""One line of a hosts file."""

from typing import Any, Dict, Iterable, List, Optional, Sequence, Tuple

from ..files.textfile import decoded
from ..formats import records
from ..formats.records import Fields, Span
from ..provider import Change, Provider


class HostEditor(records.Editor):
    required = ("ip",)

    def read(self, text: str) -> Optional[Fields]:
        entries = self._entries(text)
        return entries[0][1] if entries else None

    def create(self, text: str) -> str:
        return records.appended(text, [self._line(self.wanted)])

    def update(self, text: str, differing: Fields) -> str:
        span, current = self._entries(text)[0]
        return records.replaced(text, span, self._line({**current, **differing}))

    def remove(self, text: str) -> str:
        return records.without(text, [span for span, _ in self._entries(text)])

    def _entries(self, text: str) -> List[Tuple[Span, Fields]]:
        """The name's lines, best first: `localhost` has one for each family of addresses."""
        entries: List[Tuple[Span, Fields]] = []
        for start, end in records.lines_with(text, self.name):
            content, _, comment = text[start:end].partition("#")
            words = records.words(content)
            if words[1:2] == [self.name]:
                comment = comment.strip(records.BLANKS)
                fields = {"ip": words[0], "host_aliases": words[2:], "comment": comment}
                entries.append(((start, end), fields))
        ip = self.wanted.get("ip")
        if ip:
            entries.sort(key=lambda one: (one[1]["ip"] != ip, (":" in one[1]["ip"]) != (":" in ip)))
        return entries

    def _line(self, fields: Fields) -> str:
        comment = "# " + fields["comment"] if fields.get("comment") else ""
        columns = fields["ip"], self.name, " ".join(fields.get("host_aliases", ())), comment
        return "\t".join(filter(None, columns))


def names_in(text: str) -> List[str]:
    rows = (records.words(line.partition("#")[0]) for line in text.split("\n"))
    return [row[1] for row in rows if len(row) > 1 and row[0][0] in "0123456789abcdef:"]


class HostEntry(Provider):
    def changes(self) -> Iterable[Change]:
        resource = self.resource
        wanted = records.editor_fields(resource, ("ip", "host_aliases", "comment"))
        editor = HostEditor(resource["name"], wanted)
        return records.file_changes(self.host, resource["target"], editor, resource.get("ensure"))

    def audited_values(self, attributes: Sequence[str]) -> Dict[str, Any]:
        text = decoded(self.host.files.read(self.resource["target"]))
        return records.audited_values(HostEditor(self.resource["name"], {}), text)


provider = HostEntry
