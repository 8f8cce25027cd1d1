"""What must hold after any fault. docs/faults.md makes these promises."""

import json
import subprocess
import time

from tests.faults.injectors import Fault, ReadOnly

PATIENCE = 120


def finish(scene, process):
    """No hang, and no traceback."""
    try:
        outcome = scene.orch.finish(process, timeout=PATIENCE)
    except subprocess.TimeoutExpired:
        raise AssertionError(f"orch hangs; the host has {scene.new_processes()}") from None
    assert "Internal error" not in outcome.stdout, outcome
    return outcome


def check(scene, fault: Fault, outcomes):
    fault.lift(scene)
    _no_process_stays(scene)
    state = scene.operation.state(scene.host)
    assert scene.starts <= fault.runs, "a command ran twice"
    if not scene.operation.program:  # which is free to leave its work half done
        _files_are_whole(scene, state)
    if fault.is_harmless:
        assert outcomes[0].code == 0, outcomes[0]
        assert state == scene.operation.goal, f"{state}\n{outcomes[0]}"
    if fault.has_report:
        _reports_are_true(scene, fault, outcomes, state)
    _next_run_converges(scene)
    # Nothing can be removed from a read-only disk, but then the user must be told.
    said = outcomes[0].stdout + outcomes[0].stderr if isinstance(fault, ReadOnly) else ""
    left = [name for name in scene.temporary_files() if name not in said]
    assert not left, f"{left} stayed behind\n{outcomes[0]}"


def _no_process_stays(scene):
    deadline = time.monotonic() + PATIENCE / 2
    while left := scene.new_processes():
        assert time.monotonic() < deadline, f"processes stayed behind: {left}"
        time.sleep(0.1)


def _files_are_whole(scene, state):
    before, goal = scene.before, scene.operation.goal
    for name in {*before, *goal}:
        assert state.get(name) in (before.get(name), goal.get(name)), (
            f"{name} is neither old nor new: {state.get(name)}"
        )


def _reports_are_true(scene, fault, outcomes, state):
    admitted = False
    for outcome in outcomes:
        (item,) = json.loads(outcome.stdout or '{"items": []}')["items"] or [None]
        assert item, f"no result: {outcome}"
        if error := item["value"].get("_error"):
            assert outcome.code != 0, outcome
            assert (fault.error or "") in error["msg"], outcome
            admitted |= error["details"]["may_have_changed"]
        else:
            assert not fault.error, outcome
            assert state == scene.operation.goal, f"a false success: {state}\n{outcome}"
            admitted = True
    untouched = state == scene.before and not scene.starts
    assert admitted or untouched, f"a change is denied: {state}\n{outcomes}"


def _next_run_converges(scene):
    outcome = finish(scene, scene.start())
    assert outcome.code == 0, f"the next run fails: {outcome}"
    state, goal = scene.operation.state(scene.host), scene.operation.goal
    assert goal == {name: state[name] for name in state if ".orch-" not in name}, (
        f"the next run leaves {state}"
    )
