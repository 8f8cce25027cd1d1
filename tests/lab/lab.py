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

import pytest
import yaml

from tests.lab import images
from tests.lab.archive import DebianArchive
from tests.lab.host import Host
from tests.lab.parts import LabError, call, require
from tests.lab.repositories import AptRepository, RpmRepository
from tests.lab.signing import SigningKey
from tests.lab.systemd import SystemdHost
from tests.lab.web import WebServer
from tests.lab.windows.certificates import Authority
from tests.lab.windows.host import SshWindowsHost, WindowsHost, WinrmHost
from tests.lab.windows.machine import Machine, StandIn, Wine
from tests.lab.windows.real import RealHost, real_windows_uri
from tests.lab.windows.server import WinrmServer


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


def _without_none(settings):
    return {key: value for key, value in settings.items() if value is not None}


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

    def systemd_host(self, name="web1", *, hostname=None, suite="bookworm", **options):
        """Boot a host with systemd. Options are as for `host`.

        `suite` is bookworm, or for a slow test trixie (Puppet 8) or sid (dnf 5, sudo-rs).
        """
        require("systemd")
        if suite not in ("bookworm", *images.RECIPES):
            raise LabError(f"the lab has no image of {suite}")
        host = self._enrol(SystemdHost(self, name, self.new_address(), hostname, suite=suite))
        host.start(**options)
        return self._connect(host)

    def windows_host(self, name="win1", **options):
        """Start a Windows host behind WinRM. Options are as for `windows_hosts`.

        Without options, ORCH_TEST_WINDOWS puts a real machine in its place.
        """
        if not options and (uri := real_windows_uri()):
            return RealHost(self, name, uri)
        return self.windows_hosts([name], **options)[0]

    def windows_hosts(self, names, *, https=False, stand_in=None, behind=None, **settings):
        """Start WinRM listeners in front of ONE Wine, from names or a count (win1, win2, ...).

        `https` is True or a kind of bad certificate. `stand_in` is a shell script that answers
        in Wine's place; `behind` is a host whose Wine to use. The rest are fields of Settings.
        """
        if isinstance(names, int):
            names = [f"win{number}" for number in range(1, names + 1)]
        if isinstance(behind, RealHost):
            pytest.skip("this test needs the lab's own WinRM server")
        machine = behind.machine if behind else self._machine(names[0], stand_in)
        hosts = []
        for name in names:
            address = self.new_address()
            kind = "valid" if https is True else https
            certificate = self.authority.issue(address, kind) if https else None
            server = WinrmServer(machine, address, self.port, certificate, **settings)
            server.start()
            self._started.append(server)
            hosts.append(WinrmHost(name, machine, server))
        return hosts

    def windows_ssh_host(self, name="win1", *, shell="cmd", sshd_config=""):
        """Start a Windows host behind sshd. `shell` is its DefaultShell: cmd or powershell."""
        machine = self._machine(name)
        machine.serve_ssh(shell, sshd_config)
        return SshWindowsHost(name, machine)

    @functools.cached_property
    def authority(self):
        return Authority(self.folder)

    def rpm_repo(self, name="lab", **options):
        """Serve an empty RPM repository. Options: `path`, `signed` and `auth`."""
        require("rpm")
        return self._serve(RpmRepository(self, name, **options))

    def apt_repo(self, name="lab", **options):
        """Serve an empty apt repository. Options: as `rpm_repo`, `suite` and `component`."""
        require("apt")
        return self._serve(AptRepository(self, name, **options))

    def debian_archive(self):
        """Serve Debian's real packages. `enable(host)` makes them a booted host's source."""
        return self._serve(DebianArchive(self))

    def web_server(self, auth=None):
        """Serve an empty folder."""
        if real_windows_uri():
            pytest.skip("a real Windows machine cannot reach the lab's loopback")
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

    def inventory(self, hosts, ssh=None, winrm=None):
        """A Bolt inventory of `hosts`, as data. `ssh` and `winrm` add settings; None drops one."""
        settings = {"user": "root", "private-key": str(self.key), **(ssh or {})}
        targets = [{"name": host.name, "uri": host.uri} for host in hosts]
        for host, target in zip(hosts, targets, strict=True):
            if isinstance(host, WindowsHost):
                added = {"ssh": ssh, "winrm": winrm}[host.transport] or {}
                target["config"] = {host.transport: _without_none({**host.options, **added})}
        return {"config": {"ssh": _without_none(settings)}, "targets": targets}

    def write_inventory(self, path, hosts, ssh=None, winrm=None):
        Path(path).write_text(yaml.safe_dump(self.inventory(hosts, ssh, winrm), sort_keys=False))
        return path

    def _machine(self, name, stand_in=None):
        if stand_in is None:
            require("wine")
            machine = self._enrol(Wine(self, name, self.new_address()))
            machine.start()
        else:
            require("ip")
            machine = self._enrol(StandIn(self, name, self.new_address()))
            machine.start(stand_in)
        return self._connect(machine)

    def _connect(self, host):
        """Let a host with a network of its own reach the servers started so far."""
        for server in self._started:
            if isinstance(server, WebServer):
                host.reach(server)
        return host

    def _serve(self, server):
        server.start()
        self._started.append(server)
        for host in self._started:
            if isinstance(host, SystemdHost | Machine) and host.pid:
                host.reach(server)
        return server

    def _enrol(self, host):
        self._started.append(host)
        public_key = Path(f"{host.host_key}.pub").read_text()
        with self.known_hosts.open("a") as file:
            file.write(f"[{host.address}]:{host.port} {public_key}")
        return host
