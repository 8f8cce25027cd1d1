"""The directives of the ssh config that apply to one host, and what their values mean."""

import hashlib
import os
import re
import socket
from collections.abc import Mapping
from contextlib import suppress
from typing import TypeVar

from transports.ssh.config_file import Directive

T = TypeVar("T")

_ACCUMULATING = frozenset({"identityfile", "certificatefile"})
PROXIES = ("proxyjump", "proxycommand")
FLAGS = {"yes": True, "true": True, "no": False, "false": False}
_OLD_NAMES = {
    "challengeresponseauthentication": "kbdinteractiveauthentication",
    "skeyauthentication": "kbdinteractiveauthentication",
    "tisauthentication": "kbdinteractiveauthentication",
    "dsaauthentication": "pubkeyauthentication",
    "identityfile2": "identityfile",
    "pubkeyacceptedkeytypes": "pubkeyacceptedalgorithms",
    "smartcarddevice": "pkcs11provider",
}
_UNITS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
_SHELL_SAFE = re.compile(r"(?!-)[\w.:@%+=/,-]*")


class HostConfig:
    """The directives that apply to a host. The first value of a keyword wins."""

    def __init__(self, alias: str, user: str | None, port: int | None, local: str) -> None:
        self.alias = alias
        self.local_user = local
        self.settled_name: str | None = None
        self.beyond_asyncssh: str | None = None
        """The first line that only the `ssh` program can follow."""
        self._user = user
        self._port = port
        self._directives: dict[str, list[Directive]] = {}

    @property
    def hostname(self) -> str:
        if self.settled_name:
            return self.settled_name
        written = self.text("hostname") or "%h"
        name = re.sub("%[h%]", lambda token: self.alias if token[0] == "%h" else "%", written)
        return name if ":" in name else name.lower()

    @property
    def user(self) -> str:
        return self._user or self.text("user") or self.local_user

    @property
    def port(self) -> int:
        if not self._port and (service := self.text("port") or "")[:1].isalpha():
            with suppress(OSError):
                return socket.getservbyname(service, "tcp")
        port = self._port or self.number("port", 22)
        if not 0 < port < 65536:
            raise self.all("port")[0].error("must be from 1 to 65535")
        return port

    def add(self, directive: Directive) -> None:
        keyword = directive.keyword.lower()
        keyword = _OLD_NAMES.get(keyword, keyword)
        if keyword in PROXIES and any(proxy in self._directives for proxy in PROXIES):
            return
        earlier = self._directives.setdefault(keyword, [])
        if not earlier or (keyword in _ACCUMULATING and directive not in earlier):
            earlier.append(directive)

    def leave_to_openssh(self, directive: Directive, detail: str = "") -> None:
        line = f"{directive.place}: {directive.keyword} {detail}".rstrip()
        self.beyond_asyncssh = self.beyond_asyncssh or line

    def is_set(self, keyword: str) -> bool:
        """Whether an option that is off by default has been turned on."""
        found = self._directives.get(keyword)
        return bool(found and found[0].arguments[0].lower() not in ("no", "false", "none"))

    def all(self, keyword: str) -> list[Directive]:
        return self._directives.get(keyword, [])

    def text(self, keyword: str) -> str | None:
        found = self._directives.get(keyword)
        return found[0].arguments[0] if found else None

    def choice(self, keyword: str, choices: Mapping[str, T], default: T) -> T:
        text = self.text(keyword)
        if text is None:
            return default
        if text.lower() not in choices:
            raise self.all(keyword)[0].error(f"must be one of {', '.join(choices)}")
        return choices[text.lower()]

    def flag(self, keyword: str, default: bool) -> bool:
        return self.choice(keyword, FLAGS, default)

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

    def _last_jump_host(self) -> str:
        hop = (self.text("proxyjump") or "") if self.is_set("proxyjump") else ""
        return re.sub(r":[0-9]+$", "", re.split(r"[,@]|//", hop)[-1]).strip("[]")

    def control_paths(self) -> set[str]:
        """Where a master may listen. %C has covered the jump host only since OpenSSH 9.6."""
        if not self.is_set("controlpath"):
            return set()
        source = self.all("controlpath")[0]
        paths = (self.expand(source.arguments[0], source, hashed=h) for h in ("lhprj", "lhpr"))
        return {os.path.expanduser(os.path.expandvars(path)) for path in paths}

    def expand(
        self, text: str, source: Directive, *, for_shell: bool = False, hashed: str = "lhprj"
    ) -> str:
        """Fill in tokens such as %h. `hashed` are those that make up %C."""
        if "%" not in text:
            return text
        machine = socket.gethostname()
        tokens = {
            "%": "%",
            "d": os.path.expanduser("~"),
            "h": self.hostname,
            "i": str(os.getuid()),
            "j": self._last_jump_host(),
            "k": self.text("hostkeyalias") or self.alias,
            "L": machine.partition(".")[0],
            "l": machine,
            "n": self.alias,
            "p": str(self.port),
            "r": self.user,
            "u": self.local_user,
        }
        identity = os.fsencode("".join(tokens[token] for token in hashed))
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
