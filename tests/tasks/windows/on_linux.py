"""The PowerShell runner under PowerShell for Linux, in a temporary folder and without a network.

The controller and the runner are the real ones. stand_ins.ps1 replaces what only Windows has.
"""

import json
import shlex
from pathlib import Path

from orchestrator.actions.apply import action
from orchestrator.actions.runner import powershell_sources, python_sources
from orchestrator.actions.runner import session as runner_session
from orchestrator.session.blocking import Session
from tests.lab import require
from tests.lab.windows.prefix import linux_pwsh
from tests.runs import Report

HERE = Path(__file__).parent
STDIN = HERE.parents[2] / "transports/powershell/stdin.ps1"
END_OF_CORE = "\n} | Import-Module -Global"
LOGIN = {"remote": True, "transport": "winrm", "user": "admin"}


class Outcome:
    def __init__(self, result):
        self.items = {"win": {"value": result.to_json()["value"]}}

    def __repr__(self):
        return json.dumps(self.items, indent=1)


class RunnerOnLinux:
    def __init__(self, root, monkeypatch):
        require("root")
        self.root, self.project = root, root / "project"
        self.write("project/bolt-project.yaml", "name: site\n")
        self.write("project/inventory.yaml", "targets: [{name: win, config: {transport: local}}]")
        (root / "tmp").mkdir()
        pwsh, env = linux_pwsh(root)
        env |= {
            **dict.fromkeys(["SystemRoot", "ProgramFiles", "ProgramData", "LAB"], root),
            "ChocolateyInstall": root / "chocolatey",
            "ORCH_STATE_DIR": root / "state",
            "TMPDIR": root / "tmp",
        }
        script = f"$global:OrchStdin = & {{\n{STDIN.read_text()}\n}}\n"
        script += powershell_sources.start_script()
        assert script.count(END_OF_CORE) == 1
        stand_ins = (HERE / "stand_ins.ps1").read_text()
        file = self.write("runner.ps1", script.replace(END_OF_CORE, f"\n{stand_ins}{END_OF_CORE}"))
        settings = (f"{name}={value}" for name, value in env.items())
        words = ["unshare", "-n", "env", "-i", *settings, pwsh, "-NoProfile", "-File", file]
        monkeypatch.setattr(
            python_sources, "start_script", lambda _: f"exec {shlex.join(map(str, words))}"
        )
        real = runner_session.RunnerSession
        monkeypatch.setattr(
            runner_session,
            "RunnerSession",
            lambda process, _, visit: real(process, "windows", visit),
        )
        monkeypatch.setattr(
            action, "describe_login", lambda _, allowed, __: LOGIN | {"allow_lockout": allowed}
        )
        monkeypatch.setenv("HOME", str(root))

    def write(self, name, text, mode=0o644):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        path.chmod(mode)
        return path

    def read(self, name):
        return (self.root / name).read_text()

    def session(self):
        return Session(self.project, targets="win")

    def run(self, code, **flags):
        with self.session() as session:
            [result] = session.run(code=code, **flags)
        return Report(Outcome(result), "win")
