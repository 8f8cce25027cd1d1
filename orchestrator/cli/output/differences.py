"""How `orch diff` reads, on a terminal and as Markdown."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from orchestrator.cli.output.changes import diff_lines, heading
from orchestrator.cli.output.screen import Line, counted
from orchestrator.folding import fold_names

_MARKS = {"added": ("+", "green"), "removed": ("-", "red"), "changed": ("~", "cyan")}
_STATUSES = {
    "changed": ("would change", "cyan"),
    "unchanged": ("unchanged", "green"),
    "repaired": ("can be compiled only in the working tree", "yellow"),
    "unknown": ("not compared", "red"),
    "failed": ("failed to compile", "red"),
}
_FAILURES = ("missing-facts", "missing-input", "failed")
_OF_DIFF = ("+", "-", " ", "@@", "\\")


def human_lines(found: dict[str, Any]) -> Iterator[Line]:
    total = len(found["items"])
    for group in found["groups"]:
        names = group["targets"]
        yield heading(names, total, is_rare=len(names) * 2 < total)
        for (resource, change), lines in _by_resource(group).items():
            mark, style = _MARKS[change]
            yield Line(f"  {mark} {resource}", style)
            for line in lines:
                yield from (
                    diff_lines(line, 8) if line.startswith(_OF_DIFF) else [Line(f"      {line}")]
                )
        yield Line("")
    for problem in _problems(found):
        text = f"{_names(problem['targets'])}: {problem['message']}".replace("\n", "\n  ")
        yield Line(text, "red" if problem["kind"] in _FAILURES else "yellow")
    if found["problems"]:
        yield Line("")
    for label, style, names in _tally(found):
        yield Line(f"{len(names)} {label}: {_names(names)}", style)
    yield Line(f"{counted(total, 'target')} against {found['ref']} ({found['commit'][:10]})")


def markdown_lines(found: dict[str, Any]) -> Iterator[Line]:
    """All text from hosts and code stands in code spans and fences, where it is not markup."""
    total = len(found["items"])
    yield Line(f"## Changes against {_span(found['ref'])} ({found['commit'][:10]})\n")
    for label, _, names in _tally(found):
        yield Line(f"- {len(names)} {label}: {_span(_names(names))}")
    for problem in _problems(found):
        word = "Error" if problem["kind"] in _FAILURES else "Note"
        yield Line(f"\n**{word}** for {_span(_names(problem['targets']))}:\n")
        yield _fenced(problem["message"], "text")
    for group in found["groups"]:
        names, body = group["targets"], []
        yield Line(f"\n### {_span(_names(names))} ({len(names)} of {total})\n")
        for (resource, change), lines in _by_resource(group).items():
            body.append(f"{_MARKS[change][0]} {resource}")
            # The sign comes first on its line, which is where a forge looks for it.
            body += [f"{it[0]}     {it[1:]}" if it[:1] in "+- " else f"    {it}" for it in lines]
        yield _fenced("\n".join(body), "diff")


def _by_resource(group: dict[str, Any]) -> dict[tuple[str, str], list[str]]:
    lines: dict[tuple[str, str], list[str]] = defaultdict(list)
    for each in group["changes"]:
        lines[each["resource"], each["change"]] += filter(None, each["text"].split("\n"))
    return lines


def _problems(found: dict[str, Any]) -> list[dict[str, Any]]:
    return sorted(found["problems"], key=lambda each: each["kind"] in _FAILURES)


def _tally(found: dict[str, Any]) -> Iterator[tuple[str, str, list[str]]]:
    for status, (label, style) in _STATUSES.items():
        if names := [each["target"] for each in found["items"] if each["status"] == status]:
            yield label, style, names


def _names(names: list[str]) -> str:
    return ", ".join(fold_names(names))


def _ticks(text: str, at_least: int) -> str:
    """More backticks than the text has in a row, so that it cannot end its quotation."""
    return "`" * max(at_least, 1 + max(map(len, re.findall("`+", text)), default=0))


def _span(text: str) -> str:
    ticks, text = _ticks(text, 1), text.replace("\n", "\\n")
    padding = " " * ("`" in text)
    return f"{ticks}{padding}{text}{padding}{ticks}"


def _fenced(text: str, language: str) -> Line:
    ticks = _ticks(text, 3)
    return Line(f"{ticks}{language}\n{text}\n{ticks}")
