"""Injecting one fault into one operation at one moment, and dealing out many such trials."""

import itertools
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import pytest

from tests.faults import invariants
from tests.faults.injectors import FAULTS, MIDWAY_FAULTS, SecondRun
from tests.faults.operations import Run, Task, Upgrade, Upload
from tests.faults.programs import PROGRAMS
from tests.faults.scene import Scene

# An upgrade costs several times what the others do.
_OPERATIONS = ("run", "task", "upload", "run", "task", "upload", "upgrade")
_ATTEMPTS = 25  # a kill often misses an upload, whose shell is soon gone
_LOGIN_REPLIES = 5
_LONGEST_DELAY = 0.1
_ALL_FAULTS = FAULTS | MIDWAY_FAULTS


class Trial(NamedTuple):
    operation: str
    fault: str
    moment: float
    """From 0 to 1: how far through the host's replies, or its program, the operation has come."""

    def __str__(self):
        return ":".join(map(str, self))

    @classmethod
    def parse(cls, text):
        operation, fault, moment = text.split(":")
        return cls(operation, fault, float(moment))


def deal(seed, count):
    """Faults take turns, so that a few trials meet every one. Those with a moment come twice."""
    chance = random.Random(seed)
    again = [name for name, make in FAULTS.items() if make().has_moment]
    operations = {
        name: itertools.cycle(chance.sample(_OPERATIONS, len(_OPERATIONS))) for name in FAULTS
    }
    return [
        Trial(next(operations[fault]), fault, round(chance.random(), 3))
        for fault in itertools.islice(itertools.cycle([*FAULTS, *again]), count)
    ]


def deal_midway(seed, count):
    """Each real program meets each fault in turn."""
    chance = random.Random(seed)
    pairs = itertools.cycle(itertools.product(MIDWAY_FAULTS, PROGRAMS))
    return [
        Trial(operation, fault, round(chance.random(), 3))
        for fault, operation in itertools.islice(pairs, count)
    ]


def _await_program(scene, *, running):
    while bool(scene.workers()) != running and scene.process.poll() is None:
        time.sleep(0.01)
    return time.monotonic()


class Trials:
    def __init__(self, lab, folder):
        self._lab = lab
        self._folders = (folder / str(number) for number in range(1 << 20))
        self._lock = threading.Lock()
        self._operations = {"run": Run(), "task": Task(), "upload": Upload()}
        self._operations["upgrade"] = Upgrade(lab)
        self._lengths = {}  # in replies, or in seconds of the operation's program

    def scene(self, operation):
        with self._lock:
            folder = next(self._folders)
            if operation not in self._operations:
                self._operations[operation] = PROGRAMS[operation](self._lab)
        return Scene(self._lab, self._operations[operation], folder)

    def run(self, trials, workers):
        """The failures, each with the way to replay it."""
        with ThreadPoolExecutor(workers) as pool:
            timed = {each.operation for each in trials if _ALL_FAULTS[each.fault]().has_moment}
            list(pool.map(self._measure, timed - self._lengths.keys()))
            return [failure for failure in pool.map(self._judge, trials) if failure]

    def _measure(self, operation):
        with self.scene(operation) as scene:
            scene.process = scene.start()
            if scene.operation.program:
                began = _await_program(scene, running=True)
                self._lengths[operation] = _await_program(scene, running=False) - began
            scene.orch.finish(scene.process, code=0)
            self._lengths.setdefault(operation, scene.wire.replies)

    def _judge(self, trial):
        began = time.monotonic()
        try:
            # A moment can come too late, or find nothing to hit. Such a trial does not count.
            moments = ((trial.moment + 0.37 * attempt) % 1 for attempt in range(_ATTEMPTS))
            assert any(self._try(trial, moment) for moment in moments), "the fault never struck"
        except (Exception, pytest.fail.Exception) as error:
            replay = f"ORCH_SOAK_TRIALS={trial} pytest tests/faults/test_soak.py -m slow"
            print(f"FAILED {trial}: {error}", flush=True)
            return f"{error}\nReplay it with: {replay}"
        print(f"passed {trial} in {time.monotonic() - began:.0f} s", flush=True)
        return None

    def _try(self, trial, moment):
        fault = _ALL_FAULTS[trial.fault]()
        struck = []
        with self.scene(trial.operation) as scene:
            fault.prepare(scene)
            striker = None
            if fault.has_moment and not scene.operation.program:
                after_login = self._lengths[trial.operation] - _LOGIN_REPLIES
                reply, fraction = divmod(_LOGIN_REPLIES + moment * after_login, 1)
                striker = threading.Timer(
                    fraction**3 * _LONGEST_DELAY, lambda: struck.append(fault.strike(scene))
                )
                scene.wire.on_reply = lambda number: number == reply and striker.start()
            scene.process = scene.start(**scene.start_options)
            if scene.operation.program:
                _await_program(scene, running=True)
                time.sleep(moment * self._lengths[trial.operation])
                if not (scene.workers() and fault.strike(scene)):
                    return False
            outcomes = [invariants.finish(scene, scene.process)]
            scene.wire.on_reply = lambda number: None
            if striker:
                striker.cancel()
                if striker.is_alive():
                    striker.join()
                if not any(struck):
                    return False
            if isinstance(fault, SecondRun):
                outcomes.append(invariants.finish(scene, fault.rival))
            invariants.check(scene, fault, outcomes)
        return True
