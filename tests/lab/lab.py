"""A lab: a block of loopback addresses, keys, and the hosts that use them."""

import errno
import functools
import itertools
import os
import socket
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from ipaddress import IPv4Address
from pathlib import Path

import yaml

from tests.lab.host import Host
from tests.lab.parts import LabError, call, require
from tests.lab.repositories import AptRepository, RpmRepository
from tests.lab.signing import SigningKey
from tests.lab.systemd import SystemdHost
from tests.lab.web import WebServer


def claim_block():
    """Claim 127.N.0.0/16 for as long as the returned socket is open.

    An abstract socket is a lock that the kernel frees however its process ends.
    """
    claim = socket.socket(socket.AF_UNIX)
    for block in range(20, 250):
        try:
            claim.bind(f"\0orch-lab-{block}")
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise
        else:
            return claim, IPv4Address(f"127.{block}.0.1")
    claim.close()
    raise LabError("too many labs are running")


class Lab:
    """Starts hosts, and ends them when it is closed or its process dies."""

    def __init__(self):
        self._claim, first = claim_block()
        self.address = str(first)
        self._addresses = (str(first + step) for step in range(1, 65000))
        # Bound but not listening: nothing else can take this port on every address.
        self._reserved = socket.socket()
        self._reserved.bind((self.address, 0))
        self.port = self._reserved.getsockname()[1]
        self.dead_url = f"http://{self.address}:{self.port}/"
        # Nothing is written to this pipe. Hosts wait for its end, which even SIGKILL brings.
        self.lifeline, self._lifeline_holder = os.pipe()
        self._serial = itertools.count(1)
        self._started = []

        self.folder = Path(tempfile.mkdtemp(prefix="orch-lab-"))
        self._janitor = subprocess.Popen(
            ["sh", "-c", 'read -r _; rm -rf "$0"', self.folder],
            stdin=self.lifeline,
            start_new_session=True,
        )
        self.mountpoint = self.folder / "mountpoint"
        self.mountpoint.mkdir()
        self.key = self.new_key()
        self.host_key = self.new_key()
        self.known_hosts = self.folder / "known_hosts"
        self.known_hosts.touch()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        try:
            for started in reversed(self._started):
                started.stop()
        finally:
            os.close(self._lifeline_holder)
        self._janitor.wait()
        os.close(self.lifeline)
        self._reserved.close()
        self._claim.close()

    def new_key(self, passphrase="", kind="ed25519"):
        """Make a key pair and return the private key's path; the public one adds `.pub`."""
        path = self.folder / f"key{next(self._serial)}"
        call("ssh-keygen", "-q", "-t", kind, "-a", "1", "-N", passphrase, "-C", "lab", "-f", path)
        return path

    def new_address(self):
        """An address that nothing listens on: for a server of your own, or a host that refuses."""
        return next(self._addresses)

    def host(self, name="web1", *, hostname=None, **options):
        """Start a host. Options: `sshd_config` (extra lines) and `os` (a key of SYSTEMS)."""
        host = self._enrol(Host(self, name, self.new_address(), hostname))
        host.start(**options)
        return host

    def hosts(self, names, **options):
        """Start hosts side by side, from a list of names or a count (web1, web2, ...)."""
        if isinstance(names, int):
            names = [f"web{number}" for number in range(1, names + 1)]
        hosts = [self._enrol(Host(self, name, self.new_address())) for name in names]
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(lambda host: host.start(**options), hosts))
        return hosts

    def systemd_host(self, name="web1", *, hostname=None, **options):
        """Boot a host with systemd, dnf and apt. Options are as for `host`."""
        require("systemd")
        host = self._enrol(SystemdHost(self, name, self.new_address(), hostname))
        host.start(**options)
        for server in self._started:
            if isinstance(server, WebServer):
                host.reach(server)
        return host

    def rpm_repo(self, name="lab", **options):
        """Serve an empty RPM repository. Options: `path`, `signed` and `auth`."""
        require("rpm")
        return self._serve(RpmRepository(self, name, **options))

    def apt_repo(self, name="lab", **options):
        """Serve an empty apt repository. Options: as `rpm_repo`, `suite` and `component`."""
        require("apt")
        return self._serve(AptRepository(self, name, **options))

    def web_server(self, auth=None):
        """Serve an empty folder."""
        return self._serve(WebServer(self, auth))

    @functools.cached_property
    def signing_key(self):
        return self.new_signing_key()

    def new_signing_key(self):
        return SigningKey(self.folder / f"gpg{next(self._serial)}")

    def ssh_config(self, hosts):
        """Text for ~/.ssh/config that reaches each host by its name."""
        return "".join(
            f"Host {host.name}\n  HostName {host.address}\n  Port {host.port}\n  User root\n"
            f"  IdentityFile {self.key}\n  UserKnownHostsFile {self.known_hosts}\n"
            for host in hosts
        )

    @property
    def ssh_options(self):
        """Arguments for OpenSSH's `ssh` and `scp`; add `root@ADDRESS`."""
        settings = {
            "Port": self.port,
            "IdentityFile": self.key,
            "IdentitiesOnly": "yes",
            "UserKnownHostsFile": self.known_hosts,
            "BatchMode": "yes",
        }
        return ["-F", "/dev/null", *(f"-o{key}={value}" for key, value in settings.items())]

    def inventory(self, hosts, ssh=None):
        """A Bolt inventory of `hosts`, as data. `ssh` adds settings, or drops those set to None."""
        settings = {"user": "root", "private-key": str(self.key), **(ssh or {})}
        return {
            "config": {"ssh": {key: value for key, value in settings.items() if value is not None}},
            "targets": [{"name": host.name, "uri": host.uri} for host in hosts],
        }

    def write_inventory(self, path, hosts, ssh=None):
        Path(path).write_text(yaml.safe_dump(self.inventory(hosts, ssh), sort_keys=False))
        return path

    def _serve(self, server):
        server.start()
        self._started.append(server)
        for host in self._started:
            if isinstance(host, SystemdHost) and host.pid:
                host.reach(server)
        return server

    def _enrol(self, host):
        self._started.append(host)
        public_key = Path(f"{host.host_key}.pub").read_text()
        with self.known_hosts.open("a") as file:
            file.write(f"[{host.address}]:{host.port} {public_key}")
        return host
