import pytest

from tests.faults.trials import Trials
from tests.lab import require


@pytest.fixture(scope="module")
def trials(shared_lab, tmp_path_factory):
    require("rpm", "sudo")
    return Trials(shared_lab, tmp_path_factory.mktemp("trials"))
