"""One line, or one run of lines, in a file. `match` and `after` come translated for `re`."""

import re
from itertools import compress, count
from typing import Any, Dict, Iterable, Iterator, List, Set

from ..errors import Failure, Unusable
from ..files.textfile import as_text, ending_of, split_lines
from ..provider import Change, Provider


class LineEditor:
    def __init__(self, text: str, params: Dict[str, Any]) -> None:
        self._params = params
        self._lines = split_lines(text)
        self._text = text
        self._newline = ending_of(self._lines[0] if self._lines else "") or "\n"
        self._wanted: List[str] = params.get("line", "").split("\n")

    def edited(self) -> str:
        if self._params["ensure"] == "present":
            self._add()
        elif self._params["match_for_absence"] and "match" in self._params:
            self._remove(self._permitted("match", self._matching("match")))
        else:
            self._remove(self._copies())
        return "".join(self._lines)

    def _remove(self, numbers: Iterable[int]) -> None:
        for number in numbers:
            self._lines[number] = ""

    def _add(self) -> None:
        params, copies = self._params, self._copies()
        if copies and not params["replace_all_matches_not_matching_line"]:
            return
        matches = [number for number in self._matching("match") if number not in copies]
        if matches and params["replace"]:
            for number in self._permitted("match", matches):
                ending = ending_of(self._lines[number])
                # An empty line without an ending would be no line at all.
                last = ending if self._wanted[-1] else ending or self._newline
                self._lines[number] = (ending or self._newline).join(self._wanted) + last
        elif not (matches or copies) and (params["append_on_no_match"] or "match" not in params):
            self._insert()

    def _insert(self) -> None:
        anchors = self._matching("after")
        anchors = anchors[:1] if "match" in self._params else self._permitted("after", anchors)
        self._lines = self._lines or [""]
        for number in anchors or [len(self._lines) - 1]:
            line = self._lines[number]
            newline = ending_of(line) or self._newline
            if line and not ending_of(line):
                line += newline
            self._lines[number] = line + newline.join(self._wanted) + newline

    def _copies(self) -> Set[int]:
        """The numbers of the lines that are `line` already."""
        copies: Set[int] = set()
        start = counted = 0
        for position in self._starts_of(self._wanted[0]):
            start, counted = start + self._text.count("\n", counted, position), position
            lines = self._lines[start : start + len(self._wanted)]
            if [line[: len(line) - len(ending_of(line))] for line in lines] == self._wanted:
                copies.update(range(start, start + len(lines)))
        return copies

    def _starts_of(self, beginning: str) -> Iterator[int]:
        """Where in the text the lines that begin so are."""
        text, sought = "\n" + self._text, "\n" + beginning
        position = text.find(sought)
        while position >= 0:
            yield position
            position = text.find(sought, position + 1)

    def _matching(self, attribute: str) -> List[int]:
        if attribute not in self._params:
            return []
        search = re.compile(self._params[attribute], re.MULTILINE).search
        if "\r\n" not in self._text:
            return list(compress(count(), map(search, self._lines)))
        # `$` is to match before CRLF too.
        return [
            number
            for number, line in enumerate(self._lines)
            if search(line) or (line.endswith("\r\n") and search(line[:-2] + "\n"))
        ]

    def _permitted(self, attribute: str, numbers: List[int]) -> List[int]:
        if len(numbers) > 1 and not self._params.get("multiple"):
            raise Failure(
                f"`{attribute}` matches {len(numbers)} lines of {self._params['path']}, first "
                f"{numbers[0] + 1} and {numbers[1] + 1}: narrow it, or set `multiple => true`"
            )
        return numbers


class FileLine(Provider):
    def changes(self) -> Iterable[Change]:
        params, path = self.resource.params, self.resource["path"]
        if self.host.files.read(path) is None:
            raise Unusable(f"the file {path} does not exist")
        transform = as_text(
            path, lambda text: LineEditor(text, params).edited(), params["encoding"]
        )
        before = "absent" if params["ensure"] == "present" else "present"
        change = self.host.files.edit(path, transform, "ensure", before, params["ensure"])
        return [change] if change else []


provider = FileLine
