"""Keeping the way in open through changes made in Ruby, whose outcomes nobody knows beforehand.

So the login is judged before and after each, and one that has ended it is taken back at once. Its
resource is put aside, since a later one may make the change harmless.
"""

import contextlib
import os
import time
from typing import Any, Dict, Iterator, Optional, Tuple

from ..access.firewall import FirewallGuard
from ..access.login import Login
from ..access.snapshot import Snapshot
from ..access.view import Reads, View
from ..errors import Failure, Undone, Unusable
from ..host import Host
from ..provider import Resource
from ..providers.service.ssh_server import SshServer, find_server
from ..providers.service.ssh_units import unit_of
from ..way_in import WAY_FORWARD

_SECONDS_TO_COME_BACK = 5
_SERVER_PACKAGES = ("openssh", "openssh-server")
_ENDING = {
    ("ensure", "stopped"): "stopping",
    ("enable", "false"): "disabling",
    ("enable", "manual"): "disabling",
    ("enable", "mask"): "masking",
}


class LockoutWatch:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._firewall = FirewallGuard(host)
        # Made now, while the host is still as it was when it let this login in.
        way_in = host.way_in
        self._login = Login(way_in.login, View([], Reads(), {})) if way_in.is_guarded else None
        self._server: Optional[SshServer] = None
        # For each resource that was put aside: the files as it found them, and what it was told.
        self._refused: Dict[Tuple[str, str], Tuple[Snapshot, str]] = {}

    def check_named(self, kind: str, name: str, attribute: str, after: Any) -> None:
        """Refuse what Puppet's own types announce plainly, and what could not be taken back."""
        way_in, change = self._host.way_in, (attribute, str(after).lower())
        if not way_in.is_guarded:
            return
        if kind == "package" and change in (("ensure", "absent"), ("ensure", "purged")):
            if name in (*_SERVER_PACKAGES, os.path.basename(way_in.login.get("escalation") or "")):
                way_in.refuse(f"removing {name}")
        elif kind == "service" and (change in _ENDING or attribute == "refresh"):
            server = find_server(self._host)
            if server and server.goes_by(name):
                if change in _ENDING:
                    way_in.refuse(f"{_ENDING[change]} {name}")
                obstacle = server.restart_obstacle()
                if obstacle:
                    way_in.refuse(f"restarting {name} while {obstacle}")

    def check_retry(self, resource: Resource) -> None:
        """A change that was taken back is tried again only if the login's files have changed."""
        found, message = self._refused.get((resource.type, resource.title), (None, ""))
        if found and found.kept == Snapshot(self._judge()[1]).kept:
            raise Unusable(message)

    @contextlib.contextmanager
    def watching(self, resource: Resource) -> Iterator[None]:
        if not self._host.way_in.is_guarded:
            yield
            return
        self._firewall.before_change()
        before, reads = self._judge()
        snapshot, server = Snapshot(reads), self._running_server()
        unit = unit_of(server.listeners[0]) if server else None
        try:
            yield
        finally:  # A provider that fails or crashes may have done the harm already.
            was_undone = self._undo_files(resource, before, snapshot)
            if server:
                self._revive(server, unit)
            if was_undone:
                raise Undone(self._refused[resource.type, resource.title][1])

    def _judge(self) -> Tuple[Dict[str, str], Reads]:
        reads = Reads()
        assert self._login
        return self._login.obstacles(View([], reads, {})), reads

    def _undo_files(self, resource: Resource, before: Dict[str, str], snapshot: Snapshot) -> bool:
        after, reads = self._judge()
        obstacle = _first_new(before, after)
        if obstacle is None:
            return False
        snapshot.put_back(self._host.files, reads.paths)
        lasting = _first_new(before, self._judge()[0])
        if lasting:
            raise Failure(_beyond_repair(lasting))
        message = (
            f"this would lock orch out of this host: {obstacle}. "
            f"The files that the login needs were put back. {WAY_FORWARD}"
        )
        self._refused[resource.type, resource.title] = (snapshot, message)
        return True

    def _running_server(self) -> Optional[SshServer]:
        # Finding it reads every process's name, which is too slow to do for each change.
        if not (self._server and _is_alive(self._server)):
            self._server = find_server(self._host)
        return self._server if self._server and self._server.listeners else None

    def _revive(self, server: SshServer, unit: Optional[str]) -> None:
        if _is_alive(server) or self._comes_back(server):
            return
        problem = f"nothing would listen on port {server.port}"
        if unit:
            self._host.commands.run(["systemctl", "start", "--", unit], check=False)
        if not self._comes_back(server):
            raise Failure(_beyond_repair(problem))
        raise Failure(
            f"this would lock orch out of this host: {problem}. "
            f"{unit} was started again. {WAY_FORWARD}"
        )

    def _comes_back(self, old: SshServer) -> bool:
        deadline = time.monotonic() + _SECONDS_TO_COME_BACK
        while not SshServer(self._host, old.address, old.port).listeners:
            if time.monotonic() > deadline:
                return False
            time.sleep(0.1)
        return True


def _is_alive(server: SshServer) -> bool:
    # A process that has ended keeps its folder until it is reaped, but not its program.
    return any(os.path.exists(f"/proc/{pid}/exe") for pid in server.listeners)


def _first_new(before: Dict[str, str], after: Dict[str, str]) -> Optional[str]:
    return next((text for about, text in after.items() if about not in before), None)


def _beyond_repair(obstacle: str) -> str:
    return (
        f"this has locked orch out of this host: {obstacle}. It could not be undone, "
        "so mend it from a session that is still open, or at the console."
    )
