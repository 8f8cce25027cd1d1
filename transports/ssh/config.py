"""Finding the blocks of the ssh config that apply to a host."""

import os
import re
import socket
import subprocess
from collections import defaultdict
from pathlib import Path

from transports.local import local_user
from transports.ssh.config_file import Block, Condition, Criterion, Directive, read_blocks
from transports.ssh.host_config import FLAGS, PROXIES, HostConfig
from transports.ssh.patterns import is_literal, matches
from transports.ssh.proxy_command import local_shell

SYSTEM_CONFIG = Path("/etc/ssh/ssh_config")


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
        mode = host.choice("canonicalizehostname", {**FLAGS, "always": True}, False)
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
            host.leave_to_openssh(line, criterion.name)
            return criterion.negated
        return matches(subjects[criterion.name], criterion.argument.split(","))

    def _succeeds(self, command: str) -> bool:
        if command not in self._exec_results:
            quiet = subprocess.DEVNULL
            argv = [local_shell(), "-c", command]
            code = subprocess.call(argv, stdin=quiet, stdout=quiet, stderr=quiet)
            self._exec_results[command] = code == 0
        return self._exec_results[command]


def _canonical_name(host: HostConfig) -> str:
    name = host.hostname
    if host.is_set("canonicalizepermittedcnames"):
        host.leave_to_openssh(host.all("canonicalizepermittedcnames")[0])
        return name
    proxied = any((host.text(proxy) or "none") != "none" for proxy in PROXIES)
    if proxied and host.text("canonicalizehostname") != "always":
        return name
    if name.endswith("."):
        return name[:-1]
    if (
        ":" in name
        or re.fullmatch(r"[0-9.]+", name)
        or name.count(".") > host.number("canonicalizemaxdots", 1)
    ):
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
