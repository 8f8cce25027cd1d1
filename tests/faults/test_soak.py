"""Random faults at random moments. docs/faults.md lists the settings."""

import os

import pytest

from tests.faults.injectors import FAULTS, MIDWAY_FAULTS
from tests.faults.programs import PROGRAMS
from tests.faults.trials import Trial, deal, deal_midway

SEED = int(os.environ.get("ORCH_SOAK_SEED", 1))
WORKERS = int(os.environ.get("ORCH_SOAK_WORKERS", 6))


def soak(trials, chosen):
    if failures := trials.run(chosen, WORKERS):
        heading = f"{len(failures)} of {len(chosen)} trials failed with ORCH_SOAK_SEED={SEED}"
        pytest.fail("\n\n".join([heading, *failures]), pytrace=False)


@pytest.mark.timeout(600)
@pytest.mark.slow
def test_each_fault_once(trials):
    soak(trials, deal(SEED, len(FAULTS)))


@pytest.mark.slow
@pytest.mark.timeout(0)  # each trial has its own limits
def test_many_faults(trials):
    named = [Trial.parse(text) for text in os.environ.get("ORCH_SOAK_TRIALS", "").split()]
    soak(trials, named or deal(SEED, int(os.environ.get("ORCH_SOAK_COUNT", 200))))


@pytest.mark.slow
@pytest.mark.timeout(0)
def test_real_programs_midway(trials):
    if os.environ.get("ORCH_SOAK_TRIALS"):
        pytest.skip("test_many_faults replays the trials that are named")
    count = int(os.environ.get("ORCH_SOAK_COUNT", 2 * len(PROGRAMS) * len(MIDWAY_FAULTS)))
    soak(trials, deal_midway(SEED, count))
