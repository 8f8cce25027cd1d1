"""Runs the installed `orch` command as a user would, cut off from the user who runs the tests."""

import json
import os
import re
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.lab import cache

EXECUTABLE = Path(sys.executable).with_name("orch")


@dataclass
class Outcome:
    code: int
    stdout: str
    stderr: str

    @property
    def json(self):
        try:
            return json.loads(self.stdout)
        except ValueError:
            pytest.fail(f"stdout is not one JSON document: {self}")

    @property
    def items(self):
        """The items of a JSON report, by target name."""
        return {item["target"]: item for item in self.json["items"]}

    def __repr__(self):
        return f"exit {self.code}\n--- stdout\n{self.stdout}\n--- stderr\n{self.stderr}"


def peak_megabytes(process):
    """Watch a process to its end. wait4's figure would count the memory of the test's own."""
    peaks = []
    while process.poll() is None:
        peaks += re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
        time.sleep(0.02)
    return int(peaks[-1]) / 1000


class Orch:
    """`orch("command", "id", "-t", "web1")`, in a scratch project with a private HOME."""

    def __init__(self, folder):
        self.executable = EXECUTABLE
        self.project = folder / "project"
        self.home = folder / "home"
        self.project.mkdir(exist_ok=True)
        (self.home / ".ssh").mkdir(mode=0o700, parents=True, exist_ok=True)
        self.env = {"HOME": str(self.home), "PATH": os.environ["PATH"], "LANG": "C.UTF-8"}
        self.env["ORCH_RUNTIME_DIR"] = str(cache.runtime_folder())
        # For local targets, whose state would otherwise be this machine's.
        self.env["ORCH_STATE_DIR"] = str(folder / "state")

    def __call__(self, *args, input="", code=None, timeout=150, **options):
        """Run to the end. Fails the test on a traceback, or on an exit code other than `code`."""
        return self.finish(self.start(*args, **options), input=input, code=code, timeout=timeout)

    def start(self, *args, env=None, **options):
        """Start orch and return its Popen, for a test that signals it. End with `finish`."""
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        return subprocess.Popen(
            [self.executable, *map(str, args)],
            env={**self.env, **(env or {})},
            encoding="utf-8",
            errors="surrogateescape",
            start_new_session=True,  # so that it cannot prompt on the developer's terminal
            **{"cwd": self.project, **pipes, **options},
        )

    def finish(self, process, *, input=None, code=None, timeout=150):
        __tracebackhide__ = True
        with process:
            try:
                stdout, stderr = process.communicate(input, timeout)
            finally:
                process.kill()
        outcome = Outcome(process.returncode, stdout or "", stderr or "")
        if "Traceback (most recent call last)" in outcome.stderr:
            pytest.fail(f"orch printed a traceback: {outcome}")
        if code is not None and outcome.code != code:
            pytest.fail(f"expected exit {code}, got {outcome}")
        return outcome

    def write(self, path, content):
        """Write a file in the project, making the folders above, and return its path."""
        file = self.project / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        return file

    def use(self, *hosts, ssh=None, winrm=None):
        """Make lab hosts the project's inventory and trust their keys. Options add settings."""
        lab = hosts[0].lab
        (self.home / ".ssh/known_hosts").write_text(lab.known_hosts.read_text())
        return lab.write_inventory(self.project / "inventory.yaml", hosts, ssh, winrm)
