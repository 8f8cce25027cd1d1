"""What every benchmark is given: the installed tools, a scratch folder and a way to run them."""

import functools
import os
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.measure import Argument, Sample, measure
from tests.lab import Host, Lab, cache
from tests.lab.parts import call

CHECKOUT = Path(__file__).resolve().parent.parent
PEERS = Path(__file__).with_name("peers.txt")


@dataclass
class Bench:
    scratch: Path
    rounds: int
    slow_peers: bool
    editable: bool
    """Whether to time the checkout's own installation, which saves a few seconds when tuning."""

    @property
    def rounds_when_close(self) -> int:
        """For short times that lie nearer to each other than two runs of one tool may."""
        return 3 * self.rounds

    @functools.cached_property
    def orch(self) -> Path:
        """orch as a user has it: from a wheel, for which pip compiles the bytecode."""
        if self.editable:
            return Path(sys.executable).with_name("orch")
        pins = CHECKOUT / "constraints.txt"
        folder = _environment("orch", pins, "-c", pins, CHECKOUT)
        call(folder / "pip", "install", "--no-deps", "--force-reinstall", CHECKOUT)
        return folder / "orch"

    @functools.cached_property
    def peers(self) -> Path:
        """The folder of the other tools' commands."""
        return _environment("peers", PEERS, "-r", PEERS)

    def project(self) -> "Project":
        return Project(self, Path(tempfile.mkdtemp(dir=self.scratch)))


@dataclass
class Project:
    """A folder to run tools in, which is also their HOME."""

    bench: Bench
    folder: Path

    def write(self, name: str, text: str) -> Path:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def use(self, lab: Lab, hosts: Sequence[Host], port: int | None = None) -> None:
        """Write an inventory, and an SSH configuration that has every tool check host keys."""
        port = port or lab.port
        known_hosts = lab.known_hosts.read_text().replace(f":{lab.port} ", f":{port} ")
        self.write(".ssh/known_hosts", known_hosts)
        self.write(
            "ssh_config",
            f"User root\nPort {port}\nIdentityFile {lab.key}\nIdentitiesOnly yes\nBatchMode yes\n"
            f"UserKnownHostsFile {self.folder}/.ssh/known_hosts\n"
            # What the other clients agree on. OpenSSH's own first choice costs it much more.
            "KexAlgorithms curve25519-sha256\n",
        )
        self.write("addresses", "".join(f"{host.address}\n" for host in hosts))
        inventory = lab.write_inventory(self.folder / "inventory.yaml", hosts)
        inventory.write_text(inventory.read_text().replace(f":{lab.port}\n", f":{port}\n"))

    def run(self, *argv: Argument, env: dict[str, str] | None = None, **options: Any) -> Sample:
        basics = {"HOME": str(self.folder), "PATH": os.environ["PATH"], "LANG": "C.UTF-8"}
        return measure(*argv, cwd=self.folder, env=basics | (env or {}), **options)

    def orch(self, *argv: Argument, **options: Any) -> Sample:
        return self.run(self.bench.orch, *argv, **options)


def _environment(name: str, pins: Path, *wanted: Argument) -> Path:
    def build(folder: Path) -> None:
        call(sys.executable, "-m", "venv", folder)
        call(folder / "bin/pip", "install", *wanted)

    folder: Path = cache.cached(cache.CACHE / f"bench-{name}", pins.read_text(), build)
    return folder / "bin"
