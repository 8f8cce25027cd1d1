"""One `define` block of a Nagios object file, for every nagios_* type."""

import os
import re
import stat
from typing import Dict, Iterable, List, NamedTuple, Optional

from .. import accounts
from ..errors import Failure
from ..files.paths import locate
from ..formats import records
from ..formats.records import Fields, Span
from ..provider import Change, Provider

_DEFINE = re.compile(r"[ \t]*define[ \t]+(\w+)\s*(?:\{|$)")
_CLOSE = re.compile(r"[ \t]*\}")
# A line that ends in one backslash goes on in the next.
_LINE = re.compile(r"(?:[^\n]*(?<!\\)\\\r?\n)*[^\n]*\n?")
_CONTINUATION = re.compile(r"\\\r?\n[ \t]*")
_DIRECTIVE = re.compile(r"([ \t]*)(\w+)([ \t]*)(.*?)([ \t]*(?<!\\);.*)?", re.DOTALL)
# How Puppet writes the name of an object that has no directive for one.
_PUPPETS_NAME = "## --PUPPET_NAME-- (called '_naginator_name' in the manifest)"


class Directive(NamedTuple):
    span: Span
    lead: str  # up to the value
    key: str
    value: str
    comment: str


class Block(NamedTuple):
    span: Span
    closing: int
    directives: List[Directive]


def _directive(text: str, span: Span) -> Optional[Directive]:
    line = _CONTINUATION.sub("", text[slice(*span)]).replace(_PUPPETS_NAME, "_naginator_name")
    found = _DIRECTIVE.fullmatch(line.rstrip(records.BLANKS))
    if found is None:
        return None
    indent, key, gap, value, comment = found.groups("")
    return Directive(span, indent + key + (gap or " "), key, value.replace("\\;", ";"), comment)


def values_in(text: str, key: str) -> List[str]:
    """The values of a directive, in objects of any kind."""
    directives = (_directive(text, line.span()) for line in _LINE.finditer(text))
    return [one.value for one in directives if one and one.key == key and one.value]


def _escaped(value: str) -> str:
    return value.replace(";", "\\;")


def _line(key: str, value: str) -> str:
    return f"\t{key:<30} {_escaped(value)}"


class NagiosEditor(records.Editor):
    """`key` is the directive that holds the name. None in `wanted` removes a directive."""

    def __init__(self, kind: str, key: str, name: str, wanted: Fields) -> None:
        super().__init__(name, wanted)
        self._kind = kind
        self._key = key

    def read(self, text: str) -> Optional[Fields]:
        blocks = self._blocks(text)
        return {one.key: one.value for one in blocks[0].directives} if blocks else None

    def create(self, text: str) -> str:
        fields = sorted({**self.wanted, self._key: self.name}.items())
        lines = [_line(key, value) for key, value in fields if value is not None]
        gap = [""] if text else []
        return records.appended(text, [*gap, f"define {self._kind} {{", *lines, "}"])

    def update(self, text: str, differing: Fields) -> str:
        block, ending = self._blocks(text)[0], records.line_break(text)
        missing = sorted(differing.keys() - {one.key for one in block.directives})
        added = "".join(_line(key, differing[key]) + ending for key in missing)
        text = text[: block.closing] + added + text[block.closing :]
        for one in reversed(block.directives):
            if one.key in differing and differing[one.key] is None:
                text = records.without(text, [one.span])
            elif one.key in differing:
                content = one.lead + _escaped(differing[one.key]) + one.comment
                text = records.replaced(text, one.span, content)
        return text

    def remove(self, text: str) -> str:
        return records.without(text, [block.span for block in self._blocks(text)])

    def _blocks(self, text: str) -> List[Block]:
        starts = set()
        for span in records.lines_with(text, _escaped(self.name)):
            one = _directive(text, span)
            if one and (one.key, one.value) == (self._key, self.name):
                starts.add(self._opening(text, span[0]))
        return [self._block(text, start) for start in sorted(starts - {-1})]

    def _opening(self, text: str, start: int) -> int:
        """Where the block around a line starts; -1 if it is of another kind, or there is none."""
        while start:
            start, end = records.line_at(text, start - 1)
            found = _DEFINE.match(text, start, end)
            if found or _CLOSE.match(text, start):
                return start if found and found.group(1) == self._kind else -1
        return -1

    def _block(self, text: str, start: int) -> Block:
        directives: List[Directive] = []
        for line in _LINE.finditer(text, records.line_at(text, start)[1]):
            if _CLOSE.match(line.group()):
                return Block((start, line.end()), line.start(), directives)
            if _DEFINE.match(line.group()):
                break
            one = _directive(text, line.span())
            if one:
                directives.append(one)
        number = text.count("\n", 0, start) + 1
        raise Failure(f"its definition, at line {number} of the target, has no closing brace")


class Nagios(Provider):
    def changes(self) -> Iterable[Change]:
        resource, metadata = self.resource, self._metadata()
        kind = resource.type[len("nagios_") :]
        editor = NagiosEditor(kind, resource["key"], resource["name"], resource["directives"])
        path, ensure = resource["target"], resource.get("ensure")
        changes = records.file_changes(self.host, path, editor, ensure, **metadata)
        return changes + (self._metadata_changes(metadata) if metadata else [])

    def _metadata(self) -> Dict[str, int]:
        resource, metadata = self.resource, {}
        if "owner" in resource.params:
            metadata["uid"] = accounts.uid_of(resource["owner"])
        if "group" in resource.params:
            metadata["gid"] = accounts.gid_of(resource["group"])
        if "mode" in resource.params:
            metadata["mode"] = int(resource["mode"], 8)
        return metadata

    def _metadata_changes(self, metadata: Dict[str, int]) -> List[Change]:
        path = self.resource["target"]
        if not os.path.exists(path):
            return []

        def apply() -> None:
            with locate(path) as place, open(place.open(), "rb") as file:
                os.fchown(file.fileno(), metadata.get("uid", -1), metadata.get("gid", -1))
                if "mode" in metadata:
                    os.fchmod(file.fileno(), metadata["mode"])

        status = os.stat(path)
        mode = stat.S_IMODE(status.st_mode)
        found = (
            ("owner", "uid", status.st_uid, accounts.user_name(status.st_uid)),
            ("group", "gid", status.st_gid, accounts.group_name(status.st_gid)),
            ("mode", "mode", mode, f"{mode:04o}"),
        )
        return [
            Change(attribute, apply, shown, self.resource[attribute], path=path)
            for attribute, key, number, shown in found
            if metadata.get(key, number) != number
        ]


provider = Nagios
