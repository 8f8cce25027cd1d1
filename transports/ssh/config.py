"""What the ssh config says about one host."""

import hashlib
import os
import re
import socket
import subprocess
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import TypeVar

from transports.local import local_user
from transports.ssh.config_file import Block, Condition, Criterion, Directive, read_blocks
from transports.ssh.patterns import is_literal, matches

T = TypeVar("T")

SYSTEM_CONFIG = Path("/etc/ssh/ssh_config")
_ACCUMULATING = frozenset({"identityfile", "certificatefile"})
_PROXIES = ("proxyjump", "proxycommand")
_FLAGS = {"yes": True, "true": True, "no": False, "false": False}
_UNITS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
_SHELL_SAFE = re.compile(r"(?!-)[\w.:@%+=/,-]*")


class HostConfig:
    """The directives that apply to a host. The first value of a keyword wins."""

    def __init__(self, alias: str, user: str | None, port: int | None, local: str) -> None:
        self.alias = alias
        self.local_user = local
        self.settled_name: str | None = None
        self._user = user
        self._port = port
        self._directives: dict[str, list[Directive]] = {}

    @property
    def hostname(self) -> str:
        if self.settled_name:
            return self.settled_name
        written = self.text("hostname") or "%h"
        return re.sub("%[h%]", lambda token: self.alias if token[0] == "%h" else "%", written)

    @property
    def user(self) -> str:
        return self._user or self.text("user") or self.local_user

    @property
    def port(self) -> int:
        port = self._port or self.number("port", 22)
        if not 0 < port < 65536:
            raise self.all("port")[0].error("must be from 1 to 65535")
        return port

    def add(self, directive: Directive) -> None:
        keyword = directive.keyword.lower()
        if keyword in _PROXIES and any(proxy in self._directives for proxy in _PROXIES):
            return
        earlier = self._directives.setdefault(keyword, [])
        if not earlier or (keyword in _ACCUMULATING and directive not in earlier):
            earlier.append(directive)

    def all(self, keyword: str) -> list[Directive]:
        return self._directives.get(keyword, [])

    def text(self, keyword: str) -> str | None:
        found = self.all(keyword)
        return found[0].arguments[0] if found else None

    def choice(self, keyword: str, choices: Mapping[str, T], default: T) -> T:
        text = self.text(keyword)
        if text is None:
            return default
        if text.lower() not in choices:
            raise self.all(keyword)[0].error(f"must be one of {', '.join(choices)}")
        return choices[text.lower()]

    def flag(self, keyword: str, default: bool) -> bool:
        return self.choice(keyword, _FLAGS, default)

    def number(self, keyword: str, default: int) -> int:
        """A count, or seconds from a time such as `1m30s`."""
        text = (self.text(keyword) or "none").lower()
        if text == "none":
            return default
        if not re.fullmatch(r"([0-9]+[smhdw])*[0-9]*", text):
            raise self.all(keyword)[0].error("must be a number")
        return sum(int(n) * _UNITS[unit] for n, unit in re.findall(r"([0-9]+)([smhdw]?)", text))

    def paths(self, keyword: str) -> tuple[str, ...] | None:
        if not self.all(keyword):
            return None
        return tuple(
            os.path.expanduser(os.path.expandvars(self.expand(argument, directive)))
            for directive in self.all(keyword)
            for argument in directive.arguments
            if argument.lower() != "none"
        )

    def expand(self, text: str, source: Directive, *, for_shell: bool = False) -> str:
        """Fill in tokens such as %h."""
        if "%" not in text:
            return text
        machine = socket.gethostname()
        tokens = {
            "%": "%",
            "d": os.path.expanduser("~"),
            "h": self.hostname,
            "i": str(os.getuid()),
            "j": self.text("proxyjump") or "",
            "k": self.text("hostkeyalias") or self.alias,
            "L": machine.partition(".")[0],
            "l": machine,
            "n": self.alias,
            "p": str(self.port),
            "r": self.user,
            "u": self.local_user,
        }
        identity = os.fsencode("".join(tokens[token] for token in "lhprj"))
        tokens["C"] = hashlib.sha1(identity, usedforsecurity=False).hexdigest()

        def fill(found: re.Match[str]) -> str:
            if found[1] not in tokens:
                raise source.error(f"has the unknown token {found[0]}")
            value = tokens[found[1]]
            # Names can come from an inventory plugin, and must not become commands.
            if for_shell and found[1] in "hknr" and not _SHELL_SAFE.fullmatch(value):
                raise source.error(f"would pass {value!r} to a shell")
            return value

        return re.sub(r"%(.?)", fill, text)


class SshConfig:
    """Parsed once. A lookup visits only the blocks that name the host or hold a pattern."""

    def __init__(self, blocks: list[Block]) -> None:
        self._blocks = [block for block in blocks if block.directives]
        self._by_name: dict[str, list[int]] = defaultdict(list)
        self._general: list[int] = []
        self._exec_results: dict[str, bool] = {}
        self._local_user = local_user()
        for index, block in enumerate(self._blocks):
            hosts = block.condition.hosts if block.condition else ()
            if hosts and all(map(is_literal, hosts)):
                for host in set(hosts):
                    self._by_name[host].append(index)
            else:
                self._general.append(index)
        criteria = {c.name for b in blocks if b.condition for c in b.condition.criteria}
        keywords = {d.keyword.lower() for block in blocks for d in block.directives}
        self._has_final = "final" in criteria
        self.may_block = "exec" in criteria or "canonicalizehostname" in keywords

    @classmethod
    def load(cls) -> "SshConfig":
        paths = (Path(os.path.expanduser("~/.ssh/config")), SYSTEM_CONFIG)
        return cls([block for path in paths for block in read_blocks(path, path.parent)])

    def lookup(self, alias: str, user: str | None, port: int | None) -> HostConfig:
        host = HostConfig(alias, user, port, self._local_user)
        self._apply(host, alias, final=False)
        mode = host.choice("canonicalizehostname", {**_FLAGS, "always": True}, False)
        if mode or self._has_final:
            host.settled_name = _canonical_name(host) if mode else host.hostname
            self._apply(host, host.settled_name, final=True)
        return host

    def _apply(self, host: HostConfig, name: str, *, final: bool) -> None:
        verdicts: dict[Condition | None, bool] = {None: True}

        def holds(condition: Condition | None) -> bool:
            if condition is not None and condition not in verdicts:
                verdicts[condition] = holds(condition.outer) and (
                    matches(name, condition.hosts)
                    if condition.hosts
                    else all(
                        self._test(criterion, condition.line, host, final) != criterion.negated
                        for criterion in condition.criteria
                    )
                )
            return verdicts[condition]

        for index in sorted(self._general + self._by_name.get(name, [])):
            if holds(self._blocks[index].condition):
                for directive in self._blocks[index].directives:
                    host.add(directive)

    def _test(self, criterion: Criterion, line: Directive, host: HostConfig, final: bool) -> bool:
        match criterion.name:
            case "all":
                return True
            case "final" | "canonical":
                return final
            case "exec":
                return self._succeeds(host.expand(criterion.argument, line, for_shell=True))
            case "host" | "originalhost":
                name = host.hostname if criterion.name == "host" else host.alias
                return matches(name.lower(), criterion.argument.lower().split(","))
        subjects = {
            "user": host.user,
            "localuser": host.local_user,
            "tagged": host.text("tag") or "",
            "sessiontype": "exec",
        }
        if criterion.name not in subjects:
            raise line.error(f"{criterion.name} is not supported")
        return matches(subjects[criterion.name], criterion.argument.split(","))

    def _succeeds(self, command: str) -> bool:
        if command not in self._exec_results:
            quiet = subprocess.DEVNULL
            code = subprocess.call(command, shell=True, stdin=quiet, stdout=quiet, stderr=quiet)
            self._exec_results[command] = code == 0
        return self._exec_results[command]


def _canonical_name(host: HostConfig) -> str:
    name = host.hostname
    proxied = any((host.text(proxy) or "none") != "none" for proxy in _PROXIES)
    if proxied and host.text("canonicalizehostname") != "always":
        return name
    if ":" in name or name.count(".") > host.number("canonicalizemaxdots", 1):
        return name
    for directive in host.all("canonicaldomains"):
        for domain in directive.arguments:
            try:
                socket.getaddrinfo(f"{name}.{domain}.", None)
            except (OSError, UnicodeError):
                continue
            return f"{name}.{domain}"
    if not host.flag("canonicalizefallbacklocal", True):
        raise host.all("canonicalizehostname")[0].error(f"found no domain for {name}")
    return name
