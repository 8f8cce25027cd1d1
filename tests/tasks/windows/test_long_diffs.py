import subprocess

import pytest

from orchestrator.shipped import TASKS
from tests.lab import require
from tests.lab.windows.prefix import linux_pwsh


@pytest.mark.slow
def test_a_long_diff_shows_only_what_changed(tmp_path):
    require("patch")
    old = [f"line {number}\n" if number % 5 else "}\n" for number in range(3000)]
    new = [f"new {number}\n" if number % 2 else each for number, each in enumerate(old)]
    new += [new.pop(12)]
    (tmp_path / "old").write_text("".join(old))
    (tmp_path / "new").write_text("".join(new))
    pwsh, env = linux_pwsh(tmp_path)
    script = f"""Set-StrictMode -Version 2; . {TASKS}/windows/diffs.ps1
        $old, $new = [IO.File]::ReadAllBytes('old'), [IO.File]::ReadAllBytes('new')
        [Console]::Out.Write((Format-Diff old $old $new))"""

    diff = subprocess.check_output([pwsh, "-NoProfile", "-c", script], cwd=tmp_path, env=env)

    subprocess.run(["patch", "--fuzz=0", "old"], input=diff, cwd=tmp_path, check=True)
    assert (tmp_path / "old").read_text() == "".join(new)
    assert 1500 <= diff.count(b"\n-") <= 1510
