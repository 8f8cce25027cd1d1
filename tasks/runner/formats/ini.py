"""Editing an INI file so that every line that is not meant stays as it is."""

import re
from typing import Dict, List, Optional, Tuple

from ..files.textfile import ending_of, split_lines


class _Setting:
    def __init__(self, key: str, start: str, value: str, number: int) -> None:
        self.key = key
        self.start = start  # all that comes before the value: indent, key and separator
        self.values = [value]
        self.numbers = [number]


class _Section:
    def __init__(self, header: Optional[int]) -> None:
        self.header = header
        self.end = 0  # the number of the first line that is not its own
        self.settings: List[_Setting] = []

    def last_line(self) -> int:
        if self.settings:
            return self.settings[-1].numbers[-1]
        return -1 if self.header is None else self.header


class IniFile:
    """The section "" is what comes before the first header. Of repeated keys the last counts.

    `separator` is written in new settings. With `multiline`, a line that is indented deeper than
    the key before it continues that key's value. `brackets` stand around a section's name.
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
        self._sections = self._parse()

    def text(self) -> str:
        return "".join(self._lines)

    def sections(self) -> List[str]:
        return list(self._sections)

    def has_section(self, section: str) -> bool:
        return section in self._sections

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
        after = found[-1].numbers[0] if found else self._sections[section][-1].last_line()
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
        for setting in found:
            number = setting.numbers[0]
            if setting.values != [value]:
                self._lines[number] = setting.start + value + ending_of(self._lines[number])
                setting.values = [value]
        if not found:
            part = self._sections[section][-1]
            if indent_width is None:
                indent_width = min((_indent(one.start) for one in part.settings), default=0)
            line = indent_char * indent_width + key + self._separator + value
            self._splice([], self._place_for(part, key), [line])

    def repeat(self, section: str, key: str, values: List[str]) -> None:
        """Give a key that is there one line for each value, where its last line is."""
        found = self._find(section, key)
        lines = [found[-1].start + value for value in values]
        self._splice([setting.numbers[0] for setting in found], found[-1].numbers[0], lines)

    def _place_for(self, part: _Section, key: str) -> int:
        written = [n for n in range(part.header or 0, part.end) if self._lines[n].strip()]
        for number in written:
            line = self._lines[number].lstrip()
            example = self._setting.match(line.lstrip("#;")) if line[0] in "#;" else None
            if example and example.group(2) == key:
                return number
        return written[-1] if written else -1

    def remove(self, section: str, key: str) -> None:
        self._splice([number for old in self._find(section, key) for number in old.numbers])

    def add_section(self, section: str) -> None:
        if section not in self._sections:
            gap = [""] if self._lines and self._lines[-1].strip() else []
            self._splice([], len(self._lines) - 1, [*gap, section.join(self._brackets)])

    def remove_section(self, section: str) -> None:
        """Comments below its last setting stay: they usually introduce the next section."""
        doomed: List[int] = []
        for part in self._sections.get(section, ()):
            end = part.last_line() + 1
            while end < len(self._lines) and not self._lines[end].strip():
                end += 1
            doomed.extend(range(part.header or 0, end))
        self._splice(doomed)

    def _find(self, section: str, key: str) -> List[_Setting]:
        parts = self._sections.get(section, ())
        return [setting for part in parts for setting in part.settings if setting.key == key]

    def _splice(self, drop: List[int], after: int = -1, add: Optional[List[str]] = None) -> None:
        for number in drop:
            self._lines[number] = ""
        if add:
            if after >= 0 and self._lines[after][-1:] not in ("", "\n"):
                self._lines[after] += self._newline
            self._lines[after + 1 : after + 1] = [line + self._newline for line in add]
        self._lines = [line for line in self._lines if line]
        self._sections = self._parse()

    def _parse(self) -> Dict[str, List[_Section]]:
        current = _Section(None)
        sections = {"": [current]}
        for number, whole in enumerate(self._lines):
            line = whole.rstrip("\r\n")
            if line.strip()[:1] in ("", "#", ";"):
                continue
            last = current.settings[-1] if current.settings else None
            header, setting = self._header.match(line), self._setting.match(line)
            if self._multiline and last and _indent(line) > _indent(last.start):
                last.values.append(line.strip())
                last.numbers.append(number)
            elif header:
                current.end = number
                current = _Section(number)
                sections.setdefault(header.group(1).strip(), []).append(current)
            elif setting:
                start, key, value = setting.groups()
                current.settings.append(_Setting(key, start, value.rstrip(), number))
        current.end = len(self._lines)
        return sections


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
