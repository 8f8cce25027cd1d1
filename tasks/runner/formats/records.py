"""One named record in a text that holds many, such as a line of /etc/hosts.

An editor searches for its record's name and looks only at the text around it. Parsing the whole
file instead would be repeated after each of thousands of changes, and could trip over, or lose,
what it does not understand.
"""

import re
from typing import Any, Callable, Dict, Iterator, List, Optional, Sequence, Tuple

from ..errors import Failure, Unusable
from ..files import diffs
from ..files.paths import locate
from ..files.store import bytes_of
from ..files.textfile import as_text, decoded
from ..host import Host
from ..provider import Change, Resource

Fields = Dict[str, Any]
Span = Tuple[int, int]
BLANKS = " \t\r\n"


class Editor:
    """`wanted` holds only the fields that are managed; the others keep their values."""

    required: Sequence[str] = ()

    def __init__(self, name: str, wanted: Fields) -> None:
        self.name = name
        self.wanted = wanted

    def read(self, text: str) -> Optional[Fields]:
        """The record's fields, in the form of `wanted`; None if there is no such record."""
        raise NotImplementedError

    def create(self, text: str) -> str:
        raise NotImplementedError

    def update(self, text: str, differing: Fields) -> str:
        raise NotImplementedError

    def remove(self, text: str) -> str:
        raise NotImplementedError

    def differing(self, current: Fields) -> Fields:
        return {key: value for key, value in self.wanted.items() if current.get(key) != value}

    def edited(self, text: str, ensure: Optional[str]) -> str:
        current = self.read(text)
        if current is None:
            return self.create(text) if ensure == "present" else text
        if ensure == "absent":
            return self.remove(text)
        differing = self.differing(current)
        return self.update(text, differing) if differing else text


def line_at(text: str, position: int) -> Span:
    """The line that holds a position, with its line break."""
    return text.rfind("\n", 0, position) + 1, text.find("\n", position) + 1 or len(text)


def lines_with(text: str, word: str) -> Iterator[Span]:
    """The lines in which `word` is not merely the start of a longer word."""
    position = text.find(word)
    while 0 <= position < len(text):
        after = position + len(word)
        if not text[after : after + 1].isalnum():
            start, after = line_at(text, position)
            yield start, after
        position = text.find(word, max(after, position + 1))


def words(text: str) -> List[str]:
    return re.findall(r"[^ \t\r\n]+", text)


def line_break(text: str) -> str:
    return "\r\n" if text[slice(*line_at(text, 0))].endswith("\r\n") else "\n"


def appended(text: str, lines: Sequence[str]) -> str:
    ending = line_break(text)
    unfinished = text and not text.endswith("\n")
    return text + (ending if unfinished else "") + "".join(line + ending for line in lines)


def replaced(text: str, span: Span, content: str) -> str:
    """Give a line new content, and keep its line break or lack of one."""
    start, end = span
    return text[:start] + content + text[start + len(text[start:end].rstrip("\r\n")) :]


def without(text: str, spans: Sequence[Span]) -> str:
    for start, end in sorted(spans, reverse=True):
        text = text[:start] + text[end:]
    return text


def editor_fields(resource: Resource, names: Sequence[str]) -> Fields:
    return {name: resource[name] for name in names if name in resource.params}


def audited_values(editor: Editor, text: str) -> Fields:
    """A record as `Provider.audited_values` gives it."""
    fields = editor.read(text)
    return {} if fields is None else {**fields, "ensure": "present"}


def record_changes(
    editor: Editor, text: str, ensure: Optional[str], label: str, write: Callable[[], object]
) -> List[Change]:
    """What differs in `text`. The first change writes it all, so a record is never half new."""
    current = editor.read(text)
    differences: List[Tuple[str, Any, Any]] = []
    if current is None and ensure == "present":
        for name in editor.required:
            if not editor.wanted.get(name):
                raise Failure(f"'{name}' is needed to add it to {label}")
        differences = [("ensure", "absent", "present")]
    elif current is not None and ensure == "absent":
        differences = [("ensure", "present", "absent")]
    elif current is not None:
        differences = [
            (key, _shown(current.get(key)), _shown(value))
            for key, value in editor.differing(current).items()
        ]

    def diff() -> str:
        # No context: the lines around may be another resource's secret.
        new = editor.edited(text, ensure)
        return diffs.unified(label, bytes_of(text), bytes_of(new), context=0)

    changes = [Change(key, lambda: None, before, after) for key, before, after in differences]
    if changes:
        changes[0].apply, changes[0].diff = write, diff
    return changes


def file_changes(
    host: Host, path: str, editor: Editor, ensure: Optional[str], **options: Any
) -> List[Change]:
    """The changes to a record in a file. `options` are those of `FileStore.write`."""
    transform = as_text(path, lambda old: editor.edited(old, ensure))

    def write() -> None:
        change = host.files.edit(path, transform, "ensure", **options)
        if change is not None:
            change.apply()

    text = host.files.parsed(path, decoded)
    if not text and ensure == "present":
        try:
            with locate(path):
                pass
        except (FileNotFoundError, NotADirectoryError):
            raise Unusable(f"the folder of {path} does not exist") from None
    changes = record_changes(editor, text, ensure, path, write)
    for change in changes:
        change.path = path
    return changes


def _shown(value: Any) -> str:
    text = ", ".join(value) if isinstance(value, list) else value
    return bytes_of(text or "absent").decode("utf-8", "backslashreplace")
