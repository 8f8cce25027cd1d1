"""A real Dask scheduler and workers on loopback, without dashboards."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

from tests.lab import cache

DASK = Path(sys.executable).with_name("dask")
# Dask serves a few pages even without a dashboard, by default on every interface.
_PRIVATE = ("--no-dashboard", "--dashboard-address", "127.0.0.1:0")


def wait_for(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return found


class Cluster:
    """The workers share `home`. `env` is what a controller needs to reach the cluster."""

    def __init__(self, folder, *, tls=False, debug=False):
        self.folder = Path(folder)
        self.home, self.copies = self.folder / "home", self.folder / "copies"
        (self.home / ".ssh").mkdir(parents=True)
        self.copies.mkdir()
        self.env = self._certificates() if tls else {}
        self.processes = {}
        self._listening = ("--protocol", "tls" if tls else "tcp", *_PRIVATE)
        self._own_env = self.env | {
            "HOME": str(self.home),
            "TMPDIR": str(self.folder),
            "PATH": "/usr/bin:/bin",
            "LANG": "C.UTF-8",
            "ORCH_WORKER_DIR": str(self.copies),
            "ORCH_RUNTIME_DIR": str(cache.runtime_folder()),
            "DASK_LOGGING__DISTRIBUTED": "debug" if debug else "info",
        }
        self._file = self.folder / "scheduler.json"
        self._start("scheduler", "scheduler", "--port", "0", "--scheduler-file", self._file)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in reversed(self.processes.values()):
            if "--nanny" in process.args:  # Killed, it would leave its semaphores behind.
                process.terminate()
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.wait(30)
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)  # A nanny's worker too.
            process.wait()

    @property
    def address(self):
        wait_for(lambda: self._file.exists() and self._file.read_text().rstrip().endswith("}"))
        return json.loads(self._file.read_text())["address"]

    def add_workers(self, *names, pools=(), nanny=False, **where):
        resources = ("--resources", " ".join(f"orch-{it}=1" for it in pools)) if pools else ()
        for name in names:
            options = (
                "--name",
                name,
                "--nthreads",
                "1",
                "--nanny" if nanny else "--no-nanny",
                *resources,
            )
            self._start(name, "worker", "--scheduler-file", self._file, *options, **where)
        wait_for(lambda: all("Registered to" in self.log(name) for name in names))

    def trust(self, lab):
        (self.home / ".ssh/known_hosts").write_text(lab.known_hosts.read_text())

    def log(self, name):
        return (self.folder / f"{name}.log").read_text()

    def _start(self, name, *arguments, env=None, host="127.0.0.1"):
        with (self.folder / f"{name}.log").open("w") as log:
            self.processes[name] = subprocess.Popen(
                [DASK, *arguments, "--host", host, *self._listening],
                env=self._own_env | (env or {}),
                cwd=self.home,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                process_group=0,
            )

    def _certificates(self):
        key, cert = self.folder / "key.pem", self.folder / "cert.pem"
        request = ["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=lab"]
        subprocess.run([*request, "-keyout", key, "-out", cert], check=True, capture_output=True)
        files = {"CA_FILE": cert}
        for role in ("SCHEDULER", "WORKER", "CLIENT"):
            files |= {f"{role}__CERT": cert, f"{role}__KEY": key}
        return {f"DASK_DISTRIBUTED__COMM__TLS__{name}": str(it) for name, it in files.items()}
