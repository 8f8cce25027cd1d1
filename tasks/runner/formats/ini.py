"""Editing an INI file so that every line that is not meant stays as it is."""

import re
import sys
from typing import Iterator, List, NamedTuple, Optional, Tuple

from ..files.textfile import ending_of, split_lines

# The kinds of line. An example is a setting that is commented out.
_HEADER, _SETTING, _CONTINUATION, _EXAMPLE, _OTHER = "[=+#."
_NO_INDENT = sys.maxsize


class _Setting(NamedTuple):
    start: str  # all that comes before the value: indent, key and separator
    values: List[str]
    numbers: List[int]


class _Section(NamedTuple):
    header: int  # -1 if it has none
    end: int  # the number of the first line that is not its own


class IniFile:
    """The section "" is what comes before the first header. Of repeated keys the last counts.

    `separator` is written in new settings. With `multiline`, a line that is indented deeper than
    the key before it continues that key's value. `brackets` stand around a section's name.

    Thousands of resources may edit one file, so an edit parses only the lines that it adds.
    """

    def __init__(
        self,
        text: str,
        separator: str = "=",
        multiline: bool = False,
        brackets: Tuple[str, str] = ("[", "]"),
    ) -> None:
        self._lines = split_lines(text)
        self._brackets = brackets
        opening, closing = (re.escape(bracket) for bracket in brackets)
        self._header = re.compile(rf"\ufeff?\s*{opening}(.*?){closing}\s*(?:[#;].*)?$")
        self._newline = "\r\n" if self._lines and self._lines[0].endswith("\r\n") else "\n"
        self._separator = separator
        self._multiline = multiline
        mark = re.escape(separator.strip()) or r"[ \t]"
        self._setting = re.compile(rf"(\s*(\S.*?)[ \t]*{mark}[ \t]*)(.*)")
        # For each line: its kind, the same followed by its name or key, and a setting's indent.
        self._kinds, self._labels, self._indents = self._parse(self._lines)

    def copy(self) -> "IniFile":
        twin = IniFile("", self._separator, self._multiline, self._brackets)
        twin._newline = ending_of(self._lines[0] if self._lines else "") or "\n"
        twin._lines, twin._kinds = self._lines[:], self._kinds
        twin._labels, twin._indents = self._labels[:], self._indents[:]
        return twin

    def text(self) -> str:
        return "".join(self._lines)

    def sections(self) -> List[str]:
        names = [label[1:] for label in self._labels if label[0] == _HEADER]
        return list(dict.fromkeys(["", *names]))

    def has_section(self, section: str) -> bool:
        return not section or _HEADER + section in self._labels

    def get(self, section: str, key: str) -> Optional[str]:
        found = self._find(section, key)
        return "\n".join(found[-1].values).strip() if found else None

    def get_all(self, section: str, key: str) -> List[str]:
        return [setting.values[0].strip() for setting in self._find(section, key)]

    def set(self, section: str, key: str, value: str) -> None:
        self.add_section(section)
        found = self._find(section, key)
        start = found[-1].start if found else key + self._separator
        first, *others = value.split("\n")
        lines = [start + first, *(" " * len(start) + other for other in others)]
        after = found[-1].numbers[0] if found else self._last_line(self._parts(section)[-1])
        self._splice([number for old in found for number in old.numbers], after, lines)

    def assign(
        self,
        section: str,
        key: str,
        value: str,
        indent_char: str = " ",
        indent_width: Optional[int] = None,
    ) -> None:
        """Set a value of one line, wherever the key is repeated.

        A new key goes below its commented-out example, or else below the section's last text. It
        is indented like its neighbours unless `indent_width` is given.
        """
        self.add_section(section)
        found = self._find(section, key)
        for setting in reversed(found):
            number = setting.numbers[0]
            if setting.values != [value]:
                self._replace(number, setting.start + value + ending_of(self._lines[number]))
        if not found:
            part = self._parts(section)[-1]
            if indent_width is None:
                least = min(self._indents[part.header + 1 : part.end], default=_NO_INDENT)
                indent_width = 0 if least == _NO_INDENT else least
            line = indent_char * indent_width + key + self._separator + value
            self._splice([], self._place_for(part, key), [line])

    def repeat(self, section: str, key: str, values: List[str]) -> None:
        """Give a key that is there one line for each value, where its last line is."""
        found = self._find(section, key)
        lines = [found[-1].start + value for value in values]
        self._splice([setting.numbers[0] for setting in found], found[-1].numbers[0], lines)

    def _place_for(self, part: _Section, key: str) -> int:
        for number in self._labelled(_EXAMPLE + key, part.header + 1, part.end):
            return number
        upwards = range(part.end - 1, part.header, -1)
        return next((number for number in upwards if self._lines[number].strip()), part.header)

    def remove(self, section: str, key: str) -> None:
        self._splice([number for old in self._find(section, key) for number in old.numbers])

    def add_section(self, section: str) -> None:
        if not self.has_section(section):
            gap = [""] if self._lines and self._lines[-1].strip() else []
            self._splice([], len(self._lines) - 1, [*gap, section.join(self._brackets)])

    def remove_section(self, section: str) -> None:
        """Comments below its last setting stay: they usually introduce the next section."""
        doomed: List[int] = []
        for part in self._parts(section):
            end = self._last_line(part) + 1
            while end < len(self._lines) and not self._lines[end].strip():
                end += 1
            doomed.extend(range(max(part.header, 0), end))
        self._splice(doomed)

    def _labelled(self, label: str, start: int, end: int) -> Iterator[int]:
        while True:
            try:
                start = self._labels.index(label, start, end) + 1
            except ValueError:
                return
            yield start - 1

    def _next(self, kind: str, after: int) -> int:
        found = self._kinds.find(kind, after + 1)
        return len(self._lines) if found < 0 else found

    def _parts(self, section: str) -> List[_Section]:
        headers = [] if section else [-1]
        headers += self._labelled(_HEADER + section, 0, len(self._lines))
        return [_Section(header, self._next(_HEADER, header)) for header in headers]

    def _last_line(self, part: _Section) -> int:
        span = part.header + 1, part.end
        return max(part.header, *(self._kinds.rfind(it, *span) for it in (_SETTING, _CONTINUATION)))

    def _find(self, section: str, key: str) -> List[_Setting]:
        found = []
        for part in self._parts(section):
            for number in self._labelled(_SETTING + key, part.header + 1, part.end):
                match = self._setting.match(self._lines[number].rstrip("\r\n"))
                assert match
                below = range(number + 1, min(part.end, self._next(_SETTING, number)))
                more = [each for each in below if self._kinds[each] == _CONTINUATION]
                values = [match.group(3).rstrip(), *(self._lines[each].strip() for each in more)]
                found.append(_Setting(match.group(1), values, [number, *more]))
        return found

    def _splice(self, drop: List[int], after: int = -1, add: Optional[List[str]] = None) -> None:
        texts = dict.fromkeys(drop, "")
        if add:
            kept = "" if after < 0 or after in texts else self._lines[after]
            if kept[-1:] not in ("", "\n"):
                kept += self._newline
            texts[after] = kept + "".join(line + self._newline for line in add)
        for number in sorted(texts, reverse=True):
            self._replace(number, texts[number])

    def _replace(self, number: int, text: str) -> None:
        """Put any number of lines in the place of one. Line -1 is the place before the first."""
        start, end, lines = max(number, 0), number + 1, split_lines(text)
        self._lines[start:end] = lines
        if self._multiline:  # What a line is then depends on those above it.
            self._kinds, self._labels, self._indents = self._parse(self._lines)
        else:
            kinds, self._labels[start:end], self._indents[start:end] = self._parse(lines)
            self._kinds = self._kinds[:start] + kinds + self._kinds[end:]

    def _parse(self, lines: List[str]) -> Tuple[str, List[str], List[int]]:
        labels, indents = [], []
        open_indent = _NO_INDENT  # that of the setting which a line could continue
        for line in lines:
            label = self._label(line.rstrip("\r\n"), open_indent)
            labels.append(label)
            indents.append(_indent(line) if label[0] == _SETTING else _NO_INDENT)
            if self._multiline and label[0] in (_SETTING, _HEADER):
                open_indent = indents[-1]
        return "".join(label[0] for label in labels), labels, indents

    def _label(self, line: str, open_indent: int) -> str:
        if line.strip()[:1] in ("", "#", ";"):
            example = self._setting.match(line.lstrip().lstrip("#;"))
            return _EXAMPLE + example.group(2) if example else _OTHER
        if _indent(line) > open_indent:
            return _CONTINUATION
        header = self._header.match(line)
        if header:
            return _HEADER + header.group(1).strip()
        setting = self._setting.match(line)
        return _SETTING + setting.group(2) if setting else _OTHER


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
