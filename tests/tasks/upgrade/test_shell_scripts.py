import re
import subprocess

import pytest

from orchestrator.actions.upgrade.linux_scripts import BACKENDS, FOLDER, FRAME
from tests.lab import require


def shellcheck(*arguments, text=None):
    require("shellcheck")
    done = subprocess.run(["shellcheck", *arguments], input=text, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_each_script_passes_shellcheck():
    shellcheck(*FOLDER.glob("*.sh"))


@pytest.mark.parametrize("backend", sorted(set(BACKENDS.values())), ids="+".join)
def test_a_backend_defines_all_that_the_frame_calls(backend):
    frame, own = (
        "".join((FOLDER / f"{name}.sh").read_text() for name in names) for names in (FRAME, backend)
    )
    called = set(re.findall(r"\bpm_\w+", frame))

    assert called == set(re.findall(r"^(pm_\w+)\(\)", own, re.MULTILINE))
