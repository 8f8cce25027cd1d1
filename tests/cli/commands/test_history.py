import contextlib
import sqlite3

import pytest

from orchestrator.inventory.target import Target
from orchestrator.project.fleet_key import FleetKey
from orchestrator.store import history
from orchestrator.store.database import open_database
from tests.lab import wait_until
from transports.options import LocalOptions

# Each local target takes the next number, in order, when they run one at a time.
SECOND_FAILS = "echo >> count; test $(wc -l < count) != 2"
ALL_IN_TURN = ["-t", "all", "--concurrency", "1"]


@pytest.fixture(autouse=True)
def inventory(orch):
    orch.write("inventory.yaml", "targets: [a, b, c]\nconfig: {transport: local}\n")


@pytest.fixture
def file(orch):
    return orch.home / ".local/state/orch/history.sqlite3"


def selected(orch, which):
    return orch("inventory", "show", "--rerun", which, code=0).stdout.split()


def test_rerun_takes_failures_and_those_never_started(orch, file):
    assert "no earlier run" in orch("command", "true", "--rerun", "all", code=2).stderr
    command = f"echo hunter22; {SECOND_FAILS}"
    orch("command", command, *ALL_IN_TURN, "--max-failures", "0", code=1)

    assert (selected(orch, "failure"), selected(orch, "success")) == (["b", "c"], ["a"])
    assert "b  failed       exit code 1" in orch("history", "show", code=0).stdout
    again = orch("command", "true", "--rerun", "failure", "--format", "json", code=0)
    assert list(again.items) == ["b", "c"]

    runs = orch("history", "--format", "json", code=0).json["runs"]
    assert [(run["object"], run["outcomes"]) for run in runs] == [
        ("true", {"succeeded": 2}),
        ("echo ...", {"succeeded": 1, "failed": 1, "not-started": 1}),
    ]
    assert b"hunter22" not in file.read_bytes()
    assert file.stat().st_mode & 0o777 == 0o600


def test_a_killed_controller_leaves_what_it_knew(orch):
    process = orch.start("command", f"{SECOND_FAILS} || {{ touch in; sleep 60; }}", *ALL_IN_TURN)
    wait_until((orch.project / "in").exists, "the second target")
    process.kill()
    orch.finish(process)

    run = orch("history", "show", "--format", "json", code=0).json
    assert run["ended"] is None
    assert [item["outcome"] for item in run["items"]] == ["succeeded", "unfinished", "not-started"]
    assert selected(orch, "failure") == ["b", "c"]


def test_several_processes_share_a_new_history(orch):
    processes = [orch.start("command", "true", "-t", "all") for _ in range(4)]
    assert [orch.finish(process, code=0).stderr for process in processes] == [""] * 4
    assert orch("history", code=0).stdout.count("3 succeeded") == 4


def test_a_damaged_or_newer_history_is_left_alone_and_stops_no_run(orch, file):
    file.parent.mkdir(parents=True)
    with contextlib.closing(sqlite3.connect(file)) as database:
        database.execute("PRAGMA user_version = 99")
    assert "newer orch" in orch("command", "true", "-t", "a", code=0).stderr
    file.write_text("junk " * 100)
    assert "missing from the history" in orch("command", "true", "-t", "a", code=0).stderr
    assert "cannot read the history" in orch("history", code=1).stderr


@pytest.mark.parametrize("bound", ["KEPT_RUNS", "KEPT_RESULTS"])
def test_the_oldest_runs_go(tmp_path, monkeypatch, bound):
    monkeypatch.setattr(history, bound, 4)
    targets = [Target(name, "local", LocalOptions()) for name in "ab"]
    with contextlib.closing(open_database(tmp_path / "history")) as database:
        store = history.History(database)
        for _ in range(10):
            store.expect(
                store.begin(FleetKey(tmp_path), "x", None, noop=False, rerunnable=True), targets
            )
        assert [run.id for run in store.runs(None, 100)] == [10, 9, 8, 7]
        assert store.entries(1) == []
