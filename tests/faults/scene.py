"""One operation on one fresh host, with everything that a fault needs to get at."""

import contextlib
import re
import threading
from pathlib import Path

import yaml

from tests.faults.operations import STARTS
from tests.faults.wire import Wire
from tests.orch import Orch

# Each is a small file system of its own, which can be filled or made read-only.
DISKS = ("/srv", "/tmp", "/var/lib/orch")
_RESIDENT = re.compile(r"exit init $|\[listener\]|^/usr/sbin/sshd -E \S+ $")
_lab_lock = threading.Lock()


class Scene:
    def __init__(self, lab, operation, folder):
        folder.mkdir()
        self.operation = operation
        self.orch = Orch(folder)
        self.ssh = {}
        self.start_options = {}
        self.process = None
        with _lab_lock:
            self.host = host = lab.host(os=operation.os)
            self.wire = Wire(host, lab.new_address())
        host.run(
            f"for disk in {' '.join(DISKS)}; do mkdir -p $disk; "
            "mount -n -t tmpfs -o size=16m disk $disk || exit; done"
        )
        host.write(STARTS, "")
        host.write("/etc/work", "sleep 0.3\n")
        self._arguments = operation.prepare(host, self.orch)
        self.before = operation.state(host)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process:
            with self.process:
                self.process.kill()
        self.wire.close()
        self.host.stop()

    def start(self, **options):
        host, address = self.host, self.wire.address
        inventory = host.lab.inventory([host], self.ssh)
        inventory["targets"][0]["uri"] = f"ssh://{address}:{host.port}"
        self.orch.write("inventory.yaml", yaml.safe_dump(inventory))
        key = Path(f"{host.host_key}.pub").read_text()
        (self.orch.home / ".ssh/known_hosts").write_text(f"[{address}]:{host.port} {key}")
        return self.orch.start(*self._arguments, "-t", host.name, "--format", "json", **options)

    @property
    def starts(self):
        return self.host.read(STARTS).count("\n")

    def processes(self):
        """The host's command lines by process id, oldest first."""
        found = {}
        for path in self.host.path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if line := (path / "cmdline").read_bytes().replace(b"\0", b" "):
                    found[int(path.name)] = line.decode(errors="replace")
        return dict(sorted(found.items()))

    def new_processes(self):
        return {pid: line for pid, line in self.processes().items() if not _RESIDENT.search(line)}

    def workers(self):
        """The processes of the operation's program."""
        pattern = self.operation.program
        return [pid for pid, line in self.processes().items() if re.match(pattern, line)]

    def temporary_files(self):
        host = self.host
        staged = [path for disk in DISKS for path in host.path(disk).rglob(".*orch-*")]
        # A real program that is killed cannot remove its own.
        scratch = host.path("/tmp").glob("*orch*" if self.operation.program else "*")
        return sorted(path.name for path in {*staged, *scratch})
