import os
import subprocess
from pathlib import Path

from tests.orch import EXECUTABLE

DEMO = Path(__file__).parents[2] / "examples/demo/run"


def test_the_demo_changes_things_once_and_only_in_its_scratch_folder(tmp_path):
    (home := tmp_path / "home").mkdir()
    (scratch := tmp_path / "scratch").mkdir()
    env = {"PATH": f"{EXECUTABLE.parent}:{os.defpath}", "HOME": home, "TMPDIR": scratch}

    output = subprocess.run(["sh", DEMO], env=env, check=True, capture_output=True, text=True)

    first, second = output.stdout.split("# The second")
    assert first.count("Exec[reload the server]") == 1
    assert "web[1-3] (3): succeeded\n  0 changed, 0 failed" in second
    assert len(list(scratch.glob("*/web?/reloads.log"))) == 3
    assert list(home.iterdir()) == []
