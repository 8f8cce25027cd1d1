"""A lab host that boots systemd, on a small Debian of its own and a private network."""

import functools
import socket
from pathlib import Path

from tests.lab import cache, images
from tests.lab.host import Host, wait_until
from tests.lab.parts import LabError
from tests.lab.relay import Relay, socket_inside


class SystemdHost(Host):
    """Made by `Lab.systemd_host`. Its sshd is the unit ssh.service."""

    def __init__(self, *args, suite):
        super().__init__(*args)
        self.suite = suite
        self._relays = []

    def reach(self, server):
        """Let the host connect to a server on this machine's loopback (`address` and `port`)."""
        endpoint = (server.address, server.port)
        self._relays.append(Relay(endpoint, socket_inside(self._running_pid()), socket.socket))

    def stop(self):
        while self._relays:
            self._relays.pop().stop()
        super().stop()

    def _enter(self):
        return [*super()._enter(), "--net", "--cgroup"]

    def _launch_sshd(self):
        self.write("/etc/default/ssh", "SSHD_OPTS='-E /var/log/sshd.log'\n")
        self.run("systemctl enable --now ssh")

    def _end_sshd(self):
        self.run("systemctl stop ssh")

    def _boot(self):
        cgroup = f"orch-lab-{self.address}-{self.port}".replace(".", "-")
        image = images.image(self.suite) if self.suite in images.RECIPES else cache.systemd_image()
        self._spawn(["-m"], "systemd.sh", image, cgroup)
        self.pid = wait_until(self._find_systemd, f"systemd on {self.name}")
        wait_until(lambda: self.exists("/run/systemd/private"), f"systemd on {self.name}")
        self.run("systemctl is-system-running --wait", check=False)
        inside = functools.partial(socket_inside, self.pid)
        self._relays.append(Relay((self.address, self.port), socket.socket(), inside))

    def _find_systemd(self):
        """The process 1 that nspawn starts: the grandchild of the holder that is named systemd."""
        parents, names = {}, {}
        for file in Path("/proc").glob("[0-9]*"):
            try:
                name, _, rest = (file / "stat").read_text().partition("(")[2].rpartition(") ")
            except OSError:
                continue
            names[int(file.name)], parents[int(file.name)] = name, int(rest.split()[1])
        if self._holder not in parents.values():
            log = Path(f"/proc/{self._holder}/root/run/console.log").read_text()
            raise LabError(f"{self.name} did not boot:\n{log}")
        for pid, parent in parents.items():
            if names[pid] == "systemd" and parents.get(parent) == self._holder:
                return pid
        return None
