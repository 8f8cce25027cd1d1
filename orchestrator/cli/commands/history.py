"""`orch history`."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from typing import Annotated, Any

import typer

from orchestrator.cli.arguments.options import InventoryOptions, with_options
from orchestrator.cli.output.screen import Line
from orchestrator.errors import InputError


@with_options
def history(
    options: InventoryOptions,
    words: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[show [RUN] | forget HOST...]",
            help="Show one run's targets, the last by default; or drop what is stored of hosts.",
            show_default=False,
        ),
    ] = None,
    limit: Annotated[int, typer.Option(metavar="N", min=1, max=10**9, help="Runs to list.")] = 20,
    all_projects: Annotated[
        bool, typer.Option("--all-projects", help="Not only this project's runs.")
    ] = False,
) -> int:
    """List earlier runs, or show how one went on each target.

    For example: orch history show 12
    """
    from orchestrator.cli.console import open_workspace

    console = open_workspace(options)
    if words and words[0] == "forget" and words[1:]:
        forgotten = console.session.history_forget(*words[1:])
        if console.json:
            console.screen.print_json(forgotten)
        else:
            console.screen.out.print(Line(f"Forgot {', '.join(forgotten['forgotten'])}."))
        return 0
    document = console.session.history(_run(words or []), limit=limit, all_projects=all_projects)
    if console.json:
        console.screen.print_json(document)
    elif "items" in document:
        console.screen.out.print(_heading(document), *_targets(document["items"]))
    elif document["runs"]:
        console.screen.out.print(*map(_heading, document["runs"]))
    else:
        folder = console.session.project.directory
        console.screen.err.print(Line(f"No run is on record for {folder}."))
    return 0


def _run(words: list[str]) -> int | str | None:
    match words:
        case [] | ["list"]:
            return None
        case ["show"] | ["show", "last"]:
            return "last"
        case ["show", number] if number.isdecimal() and len(number) < 18:
            return int(number)
    raise InputError(
        "write 'orch history', 'orch history show [RUN]' or 'orch history forget HOST...'"
    )


def _heading(run: dict[str, Any]) -> Line:
    other = "" if run["inventory"] in (None, "inventory.yaml") else f"in {run['inventory']}"
    what = " ".join(filter(None, [run["action"], run["object"], "--noop" * run["noop"], other]))
    tally = Counter(run["states"]) + Counter(run["outcomes"])
    tally -= Counter(succeeded=sum(run["states"].values()))
    counts = ", ".join(f"{count} {name}" for name, count in tally.items())
    started = datetime.fromisoformat(run["started"])
    ending = "" if run["ended"] else " (killed, or still going)"
    good = run["ended"] and run["outcomes"].keys() <= {"succeeded"}
    text = f"{run['id']:>4}  {started:%Y-%m-%d %H:%M:%S}  {what}: {counts}{ending}"
    return Line(text, ("yellow" if tally["drifted"] else "") if good else "red")


def _targets(items: list[dict[str, Any]]) -> Iterator[Line]:
    width = max((len(item["target"]) for item in items), default=0)
    for item in items:
        failed = item["status"] == "failure"
        unsure = "changes may have been made" if failed and item["may_have_changed"] else None
        notes = "; ".join(filter(None, [item["summary"], item["kind"], unsure]))
        word = item["outcome"] if failed else item["state"] or item["outcome"]
        text = f"{item['target']:{width}}  {word:11}  {notes}".rstrip()
        yield Line(text, "red" if failed else "")
