"""`orch history`."""

from collections import Counter
from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Any

import typer

from orchestrator.cli.arguments.options import ProjectOptions, with_options
from orchestrator.cli.output.screen import Line
from orchestrator.errors import InputError

if TYPE_CHECKING:
    from orchestrator.cli.jobs.job import Setting
    from orchestrator.fleet.history import Entry, Run


@with_options
def history(
    options: ProjectOptions,
    words: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[show [RUN]]",
            help="One run's targets; the last by default.",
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
    from orchestrator.cli.jobs.job import open_project
    from orchestrator.fleet.history import reading_history

    setting = open_project(options)
    with reading_history() as store:
        runs = store.runs(None if all_projects else setting.project.directory, limit)
        match words or []:
            case [] | ["list"]:
                _list(setting, [(run, store.entries(run.id)) for run in runs])
                return 0
            case ["show"] | ["show", "last"]:
                run = runs[0] if runs else None
            case ["show", number] if number.isdecimal() and len(number) < 18:
                run = store.run(int(number))
            case _:
                raise InputError("write 'orch history' or 'orch history show [RUN]'")
        if run is None:
            raise InputError("the history has no such run", hint="See 'orch history'.")
        _show(setting, run, store.entries(run.id))
    return 0


def _time(seconds: float) -> datetime:
    return datetime.fromtimestamp(round(seconds)).astimezone()


def _data(run: "Run", entries: list["Entry"]) -> dict[str, Any]:
    return run._asdict() | {
        "noop": bool(run.noop),
        "started": _time(run.started).isoformat(),
        "ended": run.ended and _time(run.ended).isoformat(),
        "target_count": len(entries),
        "outcomes": Counter(entry.outcome for entry in entries),
    }


def _heading(run: "Run", entries: list["Entry"]) -> Line:
    what = " ".join(filter(None, [run.action, run.object, "--noop" * run.noop]))
    counts = [f"{count} {name}" for name, count in Counter(e.outcome for e in entries).items()]
    ending = "" if run.ended else " (killed, or still going)"
    good = run.ended and all(entry.status == "success" for entry in entries)
    text = f"{run.id:>4}  {_time(run.started):%Y-%m-%d %H:%M:%S}  {what}: {', '.join(counts)}"
    return Line(text + ending, "" if good else "red")


def _list(setting: "Setting", runs: list[tuple["Run", list["Entry"]]]) -> None:
    if setting.json:
        setting.screen.print_json({"runs": [_data(*run) for run in runs]})
    elif runs:
        setting.screen.out.print(*(_heading(*run) for run in runs))
    else:
        setting.screen.err.print(Line(f"No run is on record for {setting.project.directory}."))


def _show(setting: "Setting", run: "Run", entries: list["Entry"]) -> None:
    if setting.json:
        items = [
            {
                "target": entry.target,
                "status": entry.status,
                "outcome": entry.outcome,
                "may_have_changed": bool(entry.may_have_changed),
                "kind": entry.kind,
                "summary": entry.summary,
            }
            for entry in entries
        ]
        setting.screen.print_json(_data(run, entries) | {"items": items})
        return
    width = max((len(entry.target) for entry in entries), default=0)
    lines = [_heading(run, entries)]
    for entry in entries:
        failed = entry.status == "failure"
        unsure = "changes may have been made" if failed and entry.may_have_changed else None
        notes = "; ".join(filter(None, [entry.summary, entry.kind, unsure]))
        text = f"{entry.target:{width}}  {entry.outcome:11}  {notes}".rstrip()
        lines.append(Line(text, "red" if failed else ""))
    setting.screen.out.print(*lines)
