"""Everything needed to reach one host: its options first, then the ssh config, then defaults."""

import os
import re
import socket
from typing import Literal
from urllib.parse import unquote

import msgspec

from transports.errors import TransportError, UnreachableError
from transports.options import KeyData, SshOptions
from transports.ssh import algorithms
from transports.ssh.config import HostConfig, SshConfig

HostKeyCheck = bool | Literal["accept-new"]

_HOP = re.compile(r"(ssh://)?(?:(.+)@)?(?:\[([^\]]+)\]|([^:@/\s]+))(?::([0-9]{1,5}))?/?")
_LONGEST_CHAIN = 10
_DEFAULT_KEYS = ("id_ed25519", "id_ecdsa", "id_rsa")
_STRICTNESS: dict[str, HostKeyCheck] = {
    **dict.fromkeys(("yes", "true", "ask"), True),
    **dict.fromkeys(("accept-new", "no", "false", "off"), "accept-new"),
}
_FAMILIES = {"any": socket.AF_UNSPEC, "inet": socket.AF_INET, "inet6": socket.AF_INET6}
# To pass over these would change whom we trust or how we get there.
_UNSUPPORTED = (
    "bindinterface",
    "knownhostscommand",
    "pkcs11provider",
    "proxyusefdpass",
    "revokedhostkeys",
)


class Credentials(msgspec.Struct, frozen=True):
    private_key: str | KeyData | None
    identity_files: tuple[str, ...]
    certificate_files: tuple[str, ...]
    identities_only: bool
    agent: str | None
    methods: tuple[str, ...]


class Trust(msgspec.Struct, frozen=True):
    check: HostKeyCheck
    name: str
    """What the host is called in known_hosts."""
    user_files: tuple[str, ...]
    global_files: tuple[str, ...]
    hash_names: bool


class Route(msgspec.Struct, frozen=True):
    """Jump hosts with equal routes share a connection. The password is no part of it."""

    host: str
    port: int
    user: str
    jump: "Route | None"
    proxy_command: str | None
    credentials: Credentials
    trust: Trust
    connect_timeout: float
    keepalive_interval: int
    keepalive_count: int
    family: int
    bind_address: str | None
    compress: bool
    forward_agent: bool
    ciphers: tuple[str, ...]
    key_exchanges: tuple[str, ...]
    macs: tuple[str, ...]
    host_key_algorithms: tuple[str, ...]

    @property
    def address(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def plan_route(options: SshOptions, config: SshConfig, depth: int = 0) -> Route:
    if options.host is None:
        raise UnreachableError("The target has no host; give it a 'uri' or the ssh option 'host'")
    host = config.lookup(options.host, options.user, options.port)
    for keyword in _UNSUPPORTED:
        if (host.text(keyword) or "none").lower() not in ("none", "no"):
            raise host.all(keyword)[0].error("is not supported")
    credentials = _credentials(options, host)
    return Route(
        host=host.hostname,
        port=host.port,
        user=host.user,
        jump=_plan_jump(options.proxyjump or host.text("proxyjump"), options, config, depth),
        proxy_command=None if options.proxyjump else _proxy_command(host),
        credentials=credentials,
        trust=_trust(options, host),
        connect_timeout=options.connect_timeout or host.number("connecttimeout", 0) or 10,
        keepalive_interval=host.number("serveraliveinterval", 15),
        keepalive_count=max(1, host.number("serveralivecountmax", 3)),
        family=host.choice("addressfamily", _FAMILIES, socket.AF_UNSPEC),
        bind_address=host.text("bindaddress"),
        compress=host.flag("compression", False),
        forward_agent=(host.text("forwardagent") or "").lower() in ("yes", "true"),
        ciphers=algorithms.CIPHERS.select(options.encryption_algorithms, host),
        key_exchanges=algorithms.KEY_EXCHANGES.select(options.kex_algorithms, host),
        macs=algorithms.MACS.select(options.mac_algorithms, host),
        host_key_algorithms=algorithms.HOST_KEYS.select(options.host_key_algorithms, host),
    )


def _plan_jump(
    chain: str | None, target: SshOptions, config: SshConfig, depth: int
) -> Route | None:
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
    options = SshOptions(
        host=hop[3] or hop[4],
        port=int(hop[5]) if hop[5] else None,
        user=unquote(hop[2]) if hop[1] and hop[2] else hop[2],
        proxyjump=earlier or None,
        private_key=target.private_key,
        host_key_check=target.host_key_check,
        connect_timeout=target.connect_timeout,
        load_config=target.load_config,
    )
    return plan_route(options, config, depth + 1)


def _proxy_command(host: HostConfig) -> str | None:
    command = host.text("proxycommand")
    if command is None or command.lower() == "none":
        return None
    return host.expand(command, host.all("proxycommand")[0], for_shell=True)


def _credentials(options: SshOptions, host: HostConfig) -> Credentials:
    files = host.paths("identityfile")
    if files is None:
        files = tuple(os.path.expanduser(f"~/.ssh/{name}") for name in _DEFAULT_KEYS)
    agents = host.paths("identityagent")
    if agents is None or agents == ("SSH_AUTH_SOCK",):
        agents = (os.environ.get("SSH_AUTH_SOCK", ""),)
    allowed = {
        "publickey": (host.text("pubkeyauthentication") or "").lower() not in ("no", "false"),
        "password": host.flag("passwordauthentication", True) or options.password is not None,
        "keyboard-interactive": host.flag("kbdinteractiveauthentication", True),
    }
    preferred = (host.text("preferredauthentications") or ",".join(allowed)).split(",")
    if options.password is not None and "password" not in preferred:
        preferred.append("password")
    return Credentials(
        private_key=options.private_key,
        identity_files=files,
        certificate_files=host.paths("certificatefile") or (),
        identities_only=host.flag("identitiesonly", False),
        agent=(agents[0] or None) if agents and options.load_config else None,
        methods=tuple(method for method in preferred if allowed.get(method)),
    )


def _trust(options: SshOptions, host: HostConfig) -> Trust:
    check = options.host_key_check
    if check is None:
        check = host.choice("stricthostkeychecking", _STRICTNESS, True)
    name = host.hostname if host.port == 22 else f"[{host.hostname}]:{host.port}"
    user_files = host.paths("userknownhostsfile")
    if user_files is None:
        user_files = tuple(os.path.expanduser(f"~/.ssh/known_hosts{end}") for end in ("", "2"))
    global_files = host.paths("globalknownhostsfile")
    return Trust(
        check=check,
        name=(host.text("hostkeyalias") or name).lower(),
        user_files=user_files,
        global_files=("/etc/ssh/ssh_known_hosts",) if global_files is None else global_files,
        hash_names=host.flag("hashknownhosts", False),
    )
