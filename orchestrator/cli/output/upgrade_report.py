"""How an upgrade's results read: notes on each target, and a table of them all."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from orchestrator import Outcome, Result
from orchestrator.cli.output.screen import Line, printable
from orchestrator.folding import fold_names

_DONE = {"add": "Added", "update": "Updated", "retire": "Retired"}
# A longer list of names runs on, and leaves the other rows narrow.
_WIDEST_NAMES = 40


def describe(result: Result) -> list[Line]:
    value = result.data
    lines = []
    if value.get("resumed"):
        lines.append(Line("This is the result of an install that an earlier call began."))
    for entry in value.get("repositories", ()):
        verb = f"Would {entry['change']}" if value["noop"] else _DONE[entry["change"]]
        lines.append(Line(f"{verb} {entry['file']}" + (entry["url"] and f" ({entry['url']})")))
    lines += [
        Line(f"Undid the installer's change: {what}") for what in value.get("drift_undone", ())
    ]
    lines += [
        Line(f"Carried {one['from']} over to {one['to']}") for one in value.get("carried_over", ())
    ]
    lines += [Line(f"Warning: {warning}", "yellow") for warning in value.get("warnings", ())]
    if value.get("reboot_required"):
        lines.append(Line("A reboot is needed to finish.", "yellow"))
    return lines


def table(results: Sequence[Result], *, noop: bool, fold: bool) -> list[Line]:
    """With `fold`, alike targets share a row."""
    groups = defaultdict(list)
    for result in results:
        cells = (
            _agent(result.data, "before"),
            _agent(result.data, "wanted" if noop else "after"),
            _outcome(result),
        )
        groups[cells, _style(result), fold or result.target.name].append(result.target.name)
    heading = ("TARGET", "CURRENT", "WANTED") if noop else ("TARGET", "BEFORE", "AFTER")
    rows = [((*heading, "OUTCOME"), "bold")]
    rows += [
        ((",".join(fold_names(names)), *cells), style)
        for (cells, style, _), names in groups.items()
    ]
    widths = [max(len(cells[column]) for cells, _ in rows) for column in range(len(rows[0][0]))]
    if fold:
        widths[0] = min(widths[0], _WIDEST_NAMES)
    return [
        Line(""),
        *(Line("  ".join(map(str.ljust, cells, widths)).rstrip(), style) for cells, style in rows),
    ]


def _agent(value: dict[str, Any], key: str) -> str:
    if key not in value:
        return "-"
    if value[key] is None:
        return "none"
    return " ".join(printable(f"{value[key]['name']} {value[key]['version']}").split())


def _outcome(result: Result) -> str:
    outcome = result.data["outcome"] if result.ok else result.outcome.value
    reboot = ", reboot needed" if result.data.get("reboot_required") else ""
    return f"{outcome.replace('-', ' ')}{reboot}"


def _style(result: Result) -> str:
    if result.ok:
        return "" if result.data["outcome"] == "unchanged" else "green"
    return "yellow" if result.outcome in (Outcome.NOT_STARTED, Outcome.INTERRUPTED) else "red"
