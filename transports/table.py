"""The transports. A new one needs a row here, its options and a `Client`."""

from collections.abc import Mapping
from typing import NamedTuple

from transports.options import LocalOptions, Options, SshOptions, WinrmOptions


class Transport(NamedTuple):
    options: type[Options]
    # As `module:class`. It is loaded at first use, since asyncssh and pywinrm are slow to load.
    client: str
    # How many files one target keeps open on the controller.
    open_files: int
    is_remote: bool = True
    # Bolt's options that orch lacks: the value that asks for what orch does anyway, and why.
    unsupported: Mapping[str, tuple[object, str]] = {}


_NO_SMB = "files travel over WinRM"

TRANSPORTS: Mapping[str, Transport] = {
    "ssh": Transport(
        SshOptions,
        "transports.ssh.client:SshClient",
        open_files=3,  # A socket, the SSH agent's socket, and a file being sent.
    ),
    "winrm": Transport(
        WinrmOptions,
        "transports.winrm.connection:WinrmClient",
        open_files=3,
        unsupported={"file-protocol": ("winrm", _NO_SMB), "smb-port": (None, _NO_SMB)},
    ),
    "local": Transport(
        LocalOptions,
        "transports.local:LocalClient",
        open_files=8,  # Three pipes and a process handle, and their other ends while it starts.
        is_remote=False,
        unsupported={"bundled-ruby": (False, "tasks run with the Ruby on the PATH")},
    ),
}
DEFAULT_TRANSPORT = "ssh"
BOLT_TRANSPORTS = frozenset(
    {*TRANSPORTS, "docker", "podman", "lxd", "jail", "pcp", "remote", "choria"}
)
CONFIG_KEYS = frozenset({"transport", *BOLT_TRANSPORTS})
"""The keys that a `config` map may have."""

TRANSPORT_NAMES = " or ".join(", ".join(TRANSPORTS).rsplit(", ", 1))


def transport_of(options: Options) -> Transport:
    return next(each for each in TRANSPORTS.values() if isinstance(options, each.options))
