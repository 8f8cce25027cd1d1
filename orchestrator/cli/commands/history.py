"""`orch history`, and choosing targets from it with `--rerun`."""

import contextlib
from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Any

import typer

from orchestrator.cli.arguments.options import ProjectOptions, Rerun, with_options
from orchestrator.cli.output.screen import Line
from orchestrator.errors import InputError

if TYPE_CHECKING:
    from orchestrator.cli.jobs.job import Setting
    from orchestrator.fleet.history import Entry, History, Run
    from orchestrator.inventory.inventory import Inventory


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

    setting = open_project(options)
    with _open() as store:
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


def rerun_selector(setting: "Setting", inventory: "Inventory", wanted: Rerun) -> str:
    """The targets of the project's last run that `--rerun` asks for."""
    with _open() as store:
        run = store.last_rerunnable(setting.project.directory)
        if run is None:
            raise InputError(f"--rerun finds no earlier run in {setting.project.directory}")
        entries = store.entries(run.id)
    if run.ended is None:
        setting.screen.warn(f"run {run.id} was killed or is still going")
    names = []
    for entry in entries:
        if wanted not in (Rerun.ALL, _status(entry)):
            continue
        if entry.ad_hoc or entry.target in inventory.tree.members:
            names.append(entry.target)
        else:
            setting.screen.warn(f"{entry.target} is left out: it is not in {inventory.origin}")
    if not names:
        raise InputError(f"--rerun {wanted} selects no target of run {run.id}")
    # The last comma keeps a lone name from being taken for a file.
    return ",".join(names) + ","


@contextlib.contextmanager
def _open() -> Iterator["History"]:
    import sqlite3

    from orchestrator.fleet.history import History, HistoryError, history_path

    try:
        with contextlib.closing(History(history_path())) as store:
            yield store
    except (sqlite3.Error, OSError) as error:
        raise HistoryError(f"cannot read the history in {history_path()}: {error}") from None


def _status(entry: "Entry") -> str:
    return "success" if entry.outcome == "succeeded" else "failure"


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
    good = run.ended and all(_status(entry) == "success" for entry in entries)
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
                "status": _status(entry),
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
        failed = _status(entry) == "failure"
        unsure = "changes may have been made" if failed and entry.may_have_changed else None
        notes = "; ".join(filter(None, [entry.summary, entry.kind, unsure]))
        text = f"{entry.target:{width}}  {entry.outcome:11}  {notes}".rstrip()
        lines.append(Line(text, "red" if failed else ""))
    setting.screen.out.print(*lines)
