"""Everything needed to reach one host: its options first, then the ssh config, then defaults."""

import os
import socket
from typing import Literal

import msgspec

from transports.errors import UnreachableError
from transports.options import KeyData, SshOptions
from transports.ssh import algorithms
from transports.ssh.config import SshConfig
from transports.ssh.hops import last_hop
from transports.ssh.host_config import HostConfig

HostKeyCheck = bool | Literal["accept-new"]

_DEFAULT_KEYS = ("id_ed25519", "id_ecdsa", "id_rsa", "id_ed25519_sk", "id_ecdsa_sk")
_GLOBAL_FILES = ("/etc/ssh/ssh_known_hosts", "/etc/ssh/ssh_known_hosts2")
_STRICTNESS: dict[str, HostKeyCheck] = {
    **dict.fromkeys(("yes", "true", "ask"), True),
    **dict.fromkeys(("accept-new", "no", "false", "off"), "accept-new"),
}
_FAMILIES = {"any": socket.AF_UNSPEC, "inet": socket.AF_INET, "inet6": socket.AF_INET6}


class Credentials(msgspec.Struct, frozen=True):
    private_key: str | KeyData | None
    identity_files: tuple[str, ...]
    certificate_files: tuple[str, ...]
    identities_only: bool
    agent: str | None
    methods: tuple[str, ...]
    openssh_methods: tuple[str, ...]
    """Those that the config allows and that only the `ssh` program has."""
    algorithms: tuple[str, ...]
    least_rsa_bits: int
    may_ask: bool


class Trust(msgspec.Struct, frozen=True):
    check: HostKeyCheck
    name: str
    """What the host is called in known_hosts."""
    user_files: tuple[str, ...]
    global_files: tuple[str, ...]
    hash_names: bool
    least_rsa_bits: int
    authority_algorithms: tuple[str, ...]
    has_other_sources: bool
    """Whether ssh may trust a host that known_hosts does not vouch for, by DNS for example."""


class Route(msgspec.Struct, frozen=True):
    options: SshOptions
    is_jump: bool
    beyond_asyncssh: str | None
    control_paths: set[str]
    connection_attempts: int
    environment: tuple[str, ...]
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
    forward_agent: str | None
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
    credentials, trust = _credentials(options, host), _trust(options, host)
    _note_what_asyncssh_lacks(options, host, trust.check)
    return Route(
        options=options,
        is_jump=depth > 0,
        control_paths=host.control_paths(),
        connection_attempts=host.number("connectionattempts", 1),
        environment=_environment(host),
        host=host.hostname,
        port=host.port,
        user=host.user,
        jump=_plan_jump(options, host, config, depth),
        proxy_command=None if options.proxyjump else _proxy_command(host),
        credentials=credentials,
        trust=trust,
        connect_timeout=options.connect_timeout or host.number("connecttimeout", 0) or 10,
        keepalive_interval=host.number("serveraliveinterval", 15),
        keepalive_count=max(1, host.number("serveralivecountmax", 3)),
        family=host.choice("addressfamily", _FAMILIES, socket.AF_UNSPEC),
        bind_address=host.text("bindaddress"),
        compress=host.flag("compression", False),
        forward_agent=_forwarded_agent(host, credentials.agent),
        ciphers=algorithms.CIPHERS.select(options.encryption_algorithms, host),
        key_exchanges=algorithms.KEY_EXCHANGES.select(options.kex_algorithms, host),
        macs=algorithms.MACS.select(options.mac_algorithms, host),
        host_key_algorithms=algorithms.HOST_KEYS.select(options.host_key_algorithms, host),
        # Last, since choosing the algorithms can set it.
        beyond_asyncssh=host.beyond_asyncssh,
    )


def _plan_jump(
    options: SshOptions, host: HostConfig, config: SshConfig, depth: int
) -> Route | None:
    if host.beyond_asyncssh:
        return None  # ssh may read the config otherwise, and is asked for its own way there.
    chain = options.proxyjump
    if chain is None and (written := host.text("proxyjump")):
        chain = host.expand(written, host.all("proxyjump")[0])
    hop = last_hop(chain, options, depth)
    return plan_route(hop, config, depth + 1) if hop else None


def _note_what_asyncssh_lacks(options: SshOptions, host: HostConfig, check: HostKeyCheck) -> None:
    """Each keyword counts only where ssh would act on it."""
    by_command = not options.proxyjump and host.is_set("proxycommand")
    direct = not (by_command or options.proxyjump or host.is_set("proxyjump"))
    by_key = (host.text("pubkeyauthentication") or "").lower() not in ("no", "false")
    in_force = {
        "bindinterface": direct,
        "checkhostip": check and direct,
        "include": True,  # Only one that holds a token is left among the directives.
        "knownhostscommand": check,
        "pkcs11provider": by_key,
        "proxyusefdpass": by_command,
        "refuseconnection": True,
        "revokedhostkeys": check,
    }
    for keyword, matters in in_force.items():
        if matters and host.is_set(keyword):
            host.leave_to_openssh(host.all(keyword)[0])


def _forwarded_agent(host: HostConfig, agent: str | None) -> str | None:
    if not host.is_set("forwardagent"):
        return None
    if (host.text("forwardagent") or "").lower() in ("yes", "true"):
        return agent
    return (host.paths("forwardagent") or (None,))[0]


def _environment(host: HostConfig) -> tuple[str, ...]:
    return tuple(pair for line in host.all("setenv") for pair in line.arguments if "=" in pair)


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
    others = {
        "gssapi-with-mic": host.is_set("gssapiauthentication"),
        "hostbased": host.is_set("hostbasedauthentication"),
    }
    preferred = (host.text("preferredauthentications") or ",".join(allowed | others)).split(",")
    if options.password is not None and "password" not in preferred:
        preferred.append("password")
    return Credentials(
        private_key=options.private_key,
        identity_files=files,
        certificate_files=host.paths("certificatefile") or (),
        identities_only=host.flag("identitiesonly", False),
        agent=(agents[0] or None) if agents and options.load_config else None,
        methods=tuple(method for method in preferred if allowed.get(method)),
        openssh_methods=tuple(method for method in preferred if others.get(method)),
        algorithms=algorithms.USER_KEYS.limit(host),
        least_rsa_bits=host.number("requiredrsasize", 0),
        may_ask=not (
            host.is_set("batchmode") if options.batch_mode is None else options.batch_mode
        ),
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
        global_files=_GLOBAL_FILES if global_files is None else global_files,
        hash_names=host.flag("hashknownhosts", False),
        least_rsa_bits=host.number("requiredrsasize", 0),
        authority_algorithms=algorithms.AUTHORITIES.limit(host),
        has_other_sources=host.is_set("verifyhostkeydns")
        or host.is_set("gssapikeyexchange")
        or (options.host_key_check is None and host.is_set("nohostauthenticationforlocalhost")),
    )
