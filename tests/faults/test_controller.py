"""Trouble on the controller itself: its disk, and Ctrl-C at any time."""

import shlex
import subprocess
import sys

import pytest

from tests.lab import require
from tests.orch import EXECUTABLE, Outcome

DISK_STATES = {
    "full": "cat /dev/zero >disk/filler 2>/dev/null;",
    "read-only": "mount -n -o remount,ro disk &&",
}


def on_a_bad_disk(orch, state, command):
    """Run shell code whose HOME, TMPDIR and `disk` are a small disk that only it can see."""
    require("hosts")
    (orch.project / "disk").mkdir(exist_ok=True)
    script = (
        f'orch() {{ {shlex.quote(str(EXECUTABLE))} "$@"; }}; '
        "mount -n -t tmpfs -o size=512k disk disk || exit 99; "
        "export HOME=$PWD/disk TMPDIR=$PWD/disk; "
        f"{command.replace('SPOIL', DISK_STATES[state])}"
    )
    done = subprocess.run(
        ["unshare", "-m", "sh", "-c", script],
        cwd=orch.project,
        env=orch.env,
        capture_output=True,
        text=True,
    )
    outcome = Outcome(done.returncode, done.stdout, done.stderr)
    assert "Traceback" not in done.stderr and "Internal error" not in done.stdout, outcome
    return outcome


@pytest.mark.parametrize("state", DISK_STATES)
@pytest.mark.parametrize("earlier", ["", "orch command true -t localhost >/dev/null;"])
def test_a_run_goes_on_without_its_history(orch, state, earlier):
    done = on_a_bad_disk(orch, state, f"{earlier} SPOIL orch command 'touch done' -t localhost")
    assert done.code == 0, done
    assert done.stderr.count("missing from the history") == 1
    assert (orch.project / "done").exists()


@pytest.mark.parametrize("state", DISK_STATES)
def test_a_history_that_cannot_be_opened_is_explained(orch, state):
    done = on_a_bad_disk(orch, state, "orch command false -t localhost; SPOIL orch history")
    assert done.code == 1, done
    assert "history.sqlite3" in done.stderr


def test_a_log_that_fills_the_disk_is_given_up_once(orch):
    done = on_a_bad_disk(orch, "full", "SPOIL orch command true -t localhost --log-file disk/log")
    assert done.code == 0, done
    assert done.stderr.count("cannot write the log") == 1


@pytest.mark.parametrize(("state", "cause"), [("full", "room"), ("read-only", "Read-only")])
def test_a_download_keeps_the_earlier_copy(orch, state, cause):
    source = orch.write("data", "old")
    download = f"orch file download {source} $PWD/disk/got -t localhost"
    after = "ls -A disk/got/*; cat disk/got/*/data"
    script = f"{download} >/dev/null; echo newer >data; SPOIL {download}; {after}"
    done = on_a_bad_disk(orch, state, script)
    assert cause in done.stdout
    assert done.stdout.endswith("\ndata\nold")


def test_ctrl_c_while_orch_loads_is_no_traceback():
    press = (
        "import signal, sys\n"
        "sys.addaudithook(lambda event, args: event == 'import' and args[0] == 'typer' "
        "and signal.raise_signal(signal.SIGINT))\n"
        "import orchestrator.cli.main"
    )
    done = subprocess.run([sys.executable, "-c", press], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (-2, "")
