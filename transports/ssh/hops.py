"""Jump hosts, as `proxyjump` and ProxyJump name them."""

import re
from collections.abc import Hashable
from urllib.parse import unquote

import msgspec

from transports.errors import TransportError
from transports.options import SshOptions

_HOP = re.compile(r"(ssh://)?(?:(.+)@)?(?:\[([^\]]+)\]|([^:@/\s]+))(?::([0-9]{1,5}))?/?")
_LONGEST_CHAIN = 10


def last_hop(chain: str | None, target: SshOptions, depth: int) -> SshOptions | None:
    """The options for the jump host next to the target. They name the hops before it."""
    if chain is None or chain.lower() == "none":
        return None
    if depth == _LONGEST_CHAIN:
        raise TransportError(
            f"The jump hosts of {target.host} form a loop; "
            "give the first of them 'ProxyJump none' in the ssh config"
        )
    earlier, _, last = chain.rpartition(",")
    hop = _HOP.fullmatch(last.strip())
    if hop is None or not 0 < int(hop[5] or 22) < 65536:
        raise TransportError(f"The jump host '{last}' is not of the form [user@]host[:port]")
    if hop[2] and ":" in hop[2]:
        raise TransportError("A jump host cannot be given a password; use a key")
    return SshOptions(
        host=hop[3] or hop[4],
        port=int(hop[5]) if hop[5] else None,
        user=unquote(hop[2]) if hop[1] and hop[2] else hop[2],
        proxyjump=earlier or None,
        private_key=target.private_key,
        host_key_check=target.host_key_check,
        connect_timeout=target.connect_timeout,
        load_config=target.load_config,
        native_ssh=target.native_ssh,
        ssh_command=target.ssh_command,
        batch_mode=target.batch_mode,
    )


def sharing_key(hop: SshOptions) -> Hashable:
    """Targets whose jump hosts have equal keys share a connection."""
    return tuple(value for value in msgspec.structs.astuple(hop) if not isinstance(value, dict))
