"""Putting the firewall back if a run would leave it closed to orch.

Single rules cannot be judged as they are made: a site may well drop all first, and then let SSH in.
"""

import contextlib
import ipaddress
import os
import re
from typing import Dict, Optional

from ..errors import Failure, Unusable
from ..files.paths import locate
from ..host import Host
from .packet_filter import Connection, PacketFilter
from .session import LoginProcesses

# Where the firewall module saves the rules for the next boot.
_SAVED = {
    "iptables": ("/etc/iptables/rules.v4", "/etc/iptables/rules", "/etc/sysconfig/iptables"),
    "ip6tables": ("/etc/iptables/rules.v6", "/etc/sysconfig/ip6tables"),
}
_EMPTY = "*filter\n:INPUT ACCEPT [0:0]\n:FORWARD ACCEPT [0:0]\n:OUTPUT ACCEPT [0:0]\nCOMMIT\n"


class FirewallGuard:
    def __init__(self, host: Host) -> None:
        self._host = host
        is_root = os.geteuid() == 0
        self._connection = _own_connection() if host.way_in.is_guarded and is_root else None
        is_v6 = self._connection is not None and ":" in self._connection.client
        self._program = "ip6tables" if is_v6 else "iptables"
        self._rules: Optional[str] = None
        self._files: Dict[str, Optional[bytes]] = {}

    def before_change(self) -> None:
        if self._connection and self._rules is None:
            with contextlib.suppress(Failure, Unusable):  # Then the provider cannot work either.
                self._rules = self._read()
                self._files = {path: self._host.files.read(path) for path in _SAVED[self._program]}
                self._host.cleanups.append(self._put_back_if_closed)

    def _read(self) -> str:
        # Asking for one table would load its kernel module on a host that has no firewall.
        tables = self._host.commands.run([f"{self._program}-save"]).stdout
        rules = re.search(r"(?ms)^\*filter$.*?^COMMIT\n", tables)
        return rules.group() if rules else _EMPTY

    def _turns_away(self, rules: str) -> bool:
        assert self._connection
        try:
            return PacketFilter(rules, self._connection).turns_away()
        except ValueError:
            return False

    def _put_back_if_closed(self) -> None:
        assert self._connection and self._rules
        if not self._host.commands.find(f"{self._program}-save"):
            return  # The run has removed it.
        # If the old rules seem closed too, orch has come in by a way that they do not show.
        if self._turns_away(self._rules) or not self._turns_away(self._read()):
            return
        self._host.commands.run([f"{self._program}-restore"], stdin=self._rules.encode())
        files = self._host.files
        files.writable = True
        for path, old in self._files.items():
            if files.read(path) != old:
                with locate(path) as place:
                    files.write(place, [self._rules.encode() if old is None else old])
        files.writable = False
        self._host.way_in.undone.append(
            f"The new firewall rules would lock orch out of this host: they refuse "
            f"{self._connection.client} on port {self._connection.port}. The old rules were put "
            "back. Pass --allow-lockout if you have another way in."
        )


def _own_connection() -> Optional[Connection]:
    addresses = LoginProcesses({}).addresses()
    if addresses is None:
        return None
    client, server = (_plain(each) for each in addresses[::2])
    return Connection(client, server, int(addresses[3]))


def _plain(text: str) -> str:
    address = ipaddress.ip_address(text.partition("%")[0])
    return str(getattr(address, "ipv4_mapped", None) or address)
