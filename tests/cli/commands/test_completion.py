import subprocess

import pytest

from tests.lab import require
from tests.orch import EXECUTABLE

INVENTORY = """
groups:
  - name: web
    targets: [web1, {name: 'web$(id)'}, {_plugin: prompt, message: Which}]
"""
# Each asks its shell what the line $LINE would be completed to.
DRIVERS = {
    "bash": """source <(orch completion bash); COMP_LINE=$LINE COMP_POINT=${#LINE}
        _orch orch "${LINE##*[ :=]}"; printf '%s\\n' "${COMPREPLY[@]}" """,
    "zsh": """compdef() {}; compadd() { shift; print -l $@ }; source <(orch completion zsh)
        words=(${=LINE}); CURRENT=$#words; PREFIX=$words[-1]; _orch""",
    "fish": "orch completion fish | source; complete -C $LINE",
}


@pytest.fixture
def orch(orch):
    orch.write("inventory.yaml", INVENTORY)
    for file in ("init.sh", "stop.sh", "inner.sh", "README.md", "../plans/roll/out.yaml"):
        orch.write(f"modules/app/tasks/{file}", "")
    orch.write("modules/app/tasks/inner.json", '{"private": true}')
    return orch


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("fi", "file"),
        ("file ", "download upload"),
        ("run --no-s", "--no-ssl --no-ssl-verify --no-stream"),
        ("run --format ", "human json"),
        ("run --targets=all,w", "--targets=all,web --targets=all,web1"),
        ("run -i missing -t ", ""),
        ("task run -t web a", "app app::stop"),
        ("task show pa", "package"),
        ("plan run a", "app::roll::out"),
    ],
)
def test_candidates(orch, line, expected):
    done = orch("--complete", *line.split(" "), code=0)
    assert (done.stdout.split(), done.stderr) == (expected.split(), "")


@pytest.mark.parametrize("shell", DRIVERS)
def test_each_shell_completes_targets(orch, shell):
    require(shell)
    env = orch.env | {"PATH": f"{EXECUTABLE.parent}:{orch.env['PATH']}", "LINE": "orch run -t we"}
    said = subprocess.check_output([shell, "-c", DRIVERS[shell]], env=env, cwd=orch.project)
    assert said.split() == [b"web", b"web1"]
