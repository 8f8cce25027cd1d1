"""The SSH server that orch came in by, found by the port that it listens on.

The runner's ancestors would not do: once the server has been restarted, it is not among them.
"""

import contextlib
import glob
import os
import re
import socket
import struct
from typing import List, Optional, Set

from ...host import Host

_USUAL_NAME = re.compile(r"(ssh|sshd|openssh|openssh-server|dropbear)(\.service|\.socket)?")
_LISTENING = "0A"


class SshServer:
    def __init__(self, host: Host, address: str, port: int) -> None:
        self._host = host
        self.address = address
        self.port = port
        # Process 1 is among them if a socket unit listens.
        self.listeners = _holders(_listening_sockets(address, port))

    def goes_by(self, name: str) -> bool:
        """Whether an init script, or a service made of commands, of this name is this server."""
        usual = _USUAL_NAME.fullmatch(name)
        program = "dropbear" if name.startswith("dropbear") else "sshd"
        programs = {os.path.basename(_program(pid)) for pid in self.listeners}
        if usual and programs and program not in programs:
            return False
        for stem in (name, program) if usual else (name,):
            pid = _pid_in(f"/var/run/{stem}.pid")
            if pid is not None:
                return pid in self.listeners
        return bool(usual)

    def is_run_by(self, script: str) -> bool:
        """Whether an init script names this server's pid file."""
        named = re.findall(r"(?:/var)?/run/[\w./-]+\.pid", _read(script))
        return any(_pid_in(path) in self.listeners for path in named)

    def restart_obstacle(self) -> Optional[str]:
        """Why sshd, started anew, would not take the next login. It reads after "while"."""
        daemons = [pid for pid in self.listeners if os.path.basename(_program(pid)) == "sshd"]
        if not daemons or not os.path.exists(_program(daemons[0])):
            return None
        argv = [_program(daemons[0]), "-T", *_settings_of(daemons[0])]
        done = self._host.commands.run(argv, check=False)
        if done.code:
            if self._host.commands.run([argv[0], "-t", *argv[2:]], check=False).code == 0:
                return None  # An old sshd lists no settings if they have a Match block.
            return f"its configuration is broken ({' '.join(done.stderr.split())[-1000:]})"
        ports = re.findall(r"(?mi)^listenaddress \S+:(\d+)", done.stdout)
        if ports and str(self.port) not in ports and 1 not in self.listeners:
            return f"its configuration no longer has the port {self.port}"
        return None


def find_server(host: Host) -> Optional[SshServer]:
    """None if orch did not come in by SSH."""

    def find() -> Optional[SshServer]:
        from ...access.session import LoginProcesses

        addresses = LoginProcesses({}).addresses()
        return SshServer(host, addresses[2], int(addresses[3])) if addresses else None

    return host.cached("SSH server", find) if host.way_in.is_remote else None


def _listening_sockets(address: str, port: int) -> Set[str]:
    found = set()
    accepting = (address.partition("%")[0], f"::ffff:{address}", "0.0.0.0", "::")
    for table, family in (("tcp", socket.AF_INET), ("tcp6", socket.AF_INET6)):
        for line in _read(f"/proc/net/{table}").splitlines()[1:]:
            fields = line.split()
            bound, _, bound_port = fields[1].partition(":")
            if fields[3] == _LISTENING and int(bound_port, 16) == port:
                words = [int(word, 16) for word in re.findall(".{8}", bound)]
                if socket.inet_ntop(family, struct.pack(f"={len(words)}I", *words)) in accepting:
                    found.add(f"socket:[{fields[9]}]")
    return found


def _holders(sockets: Set[str]) -> List[int]:
    """Only processes that may be an SSH server are looked at: others can have a million files."""
    holders = []
    for pid in sorted(int(name) for name in os.listdir("/proc") if name.isdigit()):
        if pid == 1 or re.search("ssh|dropbear|inetd", _read(f"/proc/{pid}/comm")):
            for link in glob.glob(f"/proc/{pid}/fd/*"):
                with contextlib.suppress(OSError):
                    if os.readlink(link) in sockets:
                        holders.append(pid)
                        break
    return holders


def _settings_of(pid: int) -> List[str]:
    """The options of a running sshd that bear on its configuration."""
    # Newer ones keep their command line in a title, where an option's spaces are lost.
    line = _read(f"/proc/{pid}/cmdline").partition(" [listener]")[0].replace("\0", " ")
    options = re.findall(r" -[46Deq]*([fhop]) ?(.+?)(?= -|\s*$)", line)
    return [word for letter, value in options for word in (f"-{letter}", value)]


def _program(pid: int) -> str:
    try:
        return re.sub(r" \(deleted\)$", "", os.readlink(f"/proc/{pid}/exe"))
    except OSError:
        return ""


def _pid_in(path: str) -> Optional[int]:
    """None unless the file names a process that is there."""
    text = _read(path).strip()
    return int(text) if text.isdigit() and os.path.exists(f"/proc/{text}") else None


def _read(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.read())
    except OSError:
        return ""
