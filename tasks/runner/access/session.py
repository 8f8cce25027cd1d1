"""What the processes above the runner tell of this login."""

import contextlib
import os
import pwd
import re
from typing import Any, Dict, List, NamedTuple, Optional

from ..commands import Commands


class Process(NamedTuple):
    pid: int
    name: str


_SERVER = re.compile(r"sshd|dropbear")


class LoginProcesses:
    def __init__(self, login: Dict[str, Any]) -> None:
        self._login = login
        above = _ancestors()
        servers = [at for at, process in enumerate(above) if _SERVER.match(process.name)]
        # What started the server is not part of a login.
        self._chain = above[: servers[-1] + 1] if servers else [p for p in above if p.pid != 1]
        self._server = self._chain[-1] if servers else None
        self.is_openssh = bool(self._server and self._server.name.startswith("sshd"))

    def programs(self) -> List[str]:
        paths = ["/bin/sh"]
        for process in self._chain:
            with contextlib.suppress(OSError):
                paths.append(re.sub(r" \(deleted\)$", "", os.readlink(f"/proc/{process.pid}/exe")))
        with contextlib.suppress(KeyError):
            paths.append(pwd.getpwnam(self._login["user"] or "").pw_shell)
        # A socket unit's sshd, and some ways to escalate, replace themselves by what they start.
        names = ["sshd" if self.is_openssh else None, self._login["escalation"]]
        paths += filter(None, map(Commands().find, filter(None, names)))
        return sorted({os.path.realpath(path) for path in paths if os.path.isfile(path)})

    def server_arguments(self) -> List[str]:
        """The listening sshd's command line, which it keeps in its title."""
        title = _read(self._server.pid, "cmdline") if self._server else ""
        return title.replace("\0", " ").split()

    def addresses(self) -> Optional[List[str]]:
        """The client's address and port and then the server's, as sshd sees them."""
        # sudo clears the variable, but the process that ran sudo still has it.
        for pid in (os.getpid(), *(process.pid for process in self._chain)):
            match = re.search(r"(?:^|\0)SSH_CONNECTION=(\S+ \d+ \S+ \d+)\0", _read(pid, "environ"))
            if match:
                return match.group(1).split()
        return None


def _ancestors() -> List[Process]:
    found, pid = [], os.getppid()
    while pid:
        match = re.match(r"\d+ \((.*)\) \S+ (\d+)", _read(pid, "stat"), re.DOTALL)
        if not match:
            break
        found.append(Process(pid, match.group(1)))
        pid = int(match.group(2))
    return found


def _read(pid: int, name: str) -> str:
    try:
        with open(f"/proc/{pid}/{name}", "rb") as file:
            return os.fsdecode(file.read())
    except OSError:
        return ""
