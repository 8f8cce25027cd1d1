"""The systemd units behind the SSH server, and which changes to a unit would end logins."""

import re
from typing import List, Optional, Set

from ...host import Host
from .ssh_server import SshServer

# Stopping a unit that is named by one of these stops the unit that names it.
_NEEDS = ("Requires", "Requisite", "BindsTo", "PartOf")


def unit_of(pid: int) -> Optional[str]:
    try:
        with open(f"/proc/{pid}/cgroup", encoding="utf-8", errors="replace") as file:
            found = re.search(r"(?m)^\d+:(?:name=systemd)?:.*/([^/\n]+\.service)$", file.read())
    except OSError:
        return None
    return found.group(1) if found else None


class SshUnits:
    def __init__(self, host: Host, server: SshServer) -> None:
        self._host = host
        self._server = server
        self._sockets = self._listening_sockets()
        self._running = set(filter(None, (unit_of(pid) for pid in server.listeners if pid != 1)))
        triggered = (unit for one in self._sockets for unit in self._show(one, "Triggers"))
        # A socket that accepts by itself triggers one unit for each login.
        self.services = self._running | {unit for unit in triggered if "@" not in unit}

    def would_end(self, unit: str, doing: str, is_preview: bool) -> bool:
        entrances = self.services | self._sockets
        if not self._running and not self._sockets:
            return self._server.goes_by(unit)  # It was started by hand, and boots by its unit.
        # What a preview has given up is still there, but cannot be counted on.
        given_up: Set[str] = self._host.notes.setdefault("SSH units given up", set())
        others = [
            other
            for other in self._with_idle_sockets(entrances) - given_up - {unit}
            if self._show(other, "UnitFileState") == ["enabled"]
        ]
        if doing == "disabling":
            ends = unit in self._with_idle_sockets(entrances) and not others
        elif unit in self._sockets:
            ends = not any(
                other in self._running and unit not in self._needs({other}) for other in others
            )
        else:
            ends = unit in self._needs(entrances)
        if is_preview and not ends:
            given_up.add(unit)
        return ends

    def _with_idle_sockets(self, entrances: Set[str]) -> Set[str]:
        """Also the sockets that are not listening now, but would be after a boot."""
        idle = (one for unit in self.services for one in self._show(unit, "TriggeredBy"))
        return entrances | {one for one in idle if self._has_port(self._show(one, "Listen"))}

    def _listening_sockets(self) -> Set[str]:
        if 1 not in self._server.listeners:
            return set()
        rows = [line.split() for line in self._ask("list-sockets", "--full", "--no-legend")]
        return {row[1] for row in rows if len(row) > 1 and self._has_port(row[:1])}

    def _has_port(self, addresses: List[str]) -> bool:
        here = (self._server.address, "0.0.0.0", "::", "")
        parts = (address.rpartition(":") for address in addresses)
        return any(
            ip.strip("[]") in here and port == str(self._server.port) for ip, _, port in parts
        )

    def _needs(self, units: Set[str]) -> Set[str]:
        """These units, and all that they cannot run without."""
        needed, pending = set(units), list(units)
        while pending:
            new = set(self._show(pending.pop(), ",".join(_NEEDS))) - needed
            needed |= new
            pending += new
        return needed

    def _show(self, unit: str, properties: str) -> List[str]:
        lines = self._ask("show", f"--property={properties}", "--", unit)
        return [word for line in lines for word in line.partition("=")[2].split()]

    def _ask(self, *question: str) -> List[str]:
        argv = ["systemctl", *question]
        done = self._host.cached(repr(argv), lambda: self._host.commands.run(argv, check=False))
        return done.stdout.splitlines()
