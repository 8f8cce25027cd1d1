"""What sshd's configuration says about one login.

`sshd -T` cannot answer this: it needs root, and reads only files that are already in place.
"""

import contextlib
import fnmatch
import ipaddress
import os
import re
from typing import Dict, Iterable, List, NamedTuple, Optional

from .account import Account
from .view import View

_FILES = ("/etc/ssh/sshd_config", "/usr/etc/ssh/sshd_config")
_ADD_UP = (
    "allowusers",
    "denyusers",
    "allowgroups",
    "denygroups",
    "port",
    "listenaddress",
    "hostkey",
)
_OLD_NAMES = {"challengeresponseauthentication": "kbdinteractiveauthentication"}
_DEEPEST_INCLUDE = 16
Settings = Dict[str, List[str]]


class Addresses(NamedTuple):
    client: str
    server: str
    port: str


def matches(patterns: str, names: Iterable[str]) -> bool:
    """Whether a name fits OpenSSH's list of patterns, and none fits a negated one."""
    found = False
    for name in names:
        for pattern in patterns.split(","):
            if _fits(pattern.lstrip("!"), name):
                if pattern.startswith("!"):
                    return False
                found = True
    return found


def _fits(pattern: str, name: str) -> bool:
    with contextlib.suppress(ValueError):
        return ipaddress.ip_address(name) in ipaddress.ip_network(pattern)
    return fnmatch.fnmatchcase(name, pattern.replace("[", "[[]"))


class SshdConfig:
    def __init__(
        self, view: View, arguments: Optional[List[str]], account: Account, at: Optional[Addresses]
    ) -> None:
        """`arguments` are sshd's own. They are None for another server, which gets the defaults."""
        self._view = view
        self._account = account
        self._at = at
        self._general: Settings = {}
        self._matched: Settings = {}
        self.is_missing = False
        if arguments is None:
            return
        path = next(filter(view.find, _FILES), _FILES[0])
        for flag, value in re.findall(r" -([fop]) ?(\S+)", " ".join(arguments)):
            if flag == "f":
                path = value
            else:
                self._parse(value if flag == "o" else f"port {value}", self._general, 0)
        self.is_missing = view.find(path) is None
        self._parse(view.text(path) or "", self._general, 0)

    def words(self, name: str, default: str = "") -> List[str]:
        return self._matched.get(name) or self._general.get(name) or default.split()

    def word(self, name: str, default: str) -> str:
        return self.words(name, default)[0].lower()

    def paths(self, name: str, default: str = "") -> List[str]:
        account = self._account
        tokens = {"%": "%", "h": account.home, "u": account.name, "U": str(account.uid)}
        return [
            os.path.join(account.home, re.sub("%([%huU])", lambda m: tokens[m.group(1)], word))
            for word in self.words(name, default)
            if word != "none"
        ]

    def is_from(self, patterns: str) -> bool:
        """Whether the client fits. It is taken to, if its address or name cannot be known."""
        by_name = self.word("usedns", "no") == "yes" and re.search("[g-z]", patterns)
        return self._at is None or bool(by_name) or matches(patterns, [self._at.client])

    def rule_against(self) -> Optional[str]:
        """The list of users or groups that keeps the account out, if one does."""
        fits = {"Users": self._names_user, "Groups": self._names_group}
        for kind, fit in fits.items():
            denied, allowed = (self.words(verb + kind.lower()) for verb in ("deny", "allow"))
            if any(map(fit, denied)):
                return "Deny" + kind
            if allowed and not any(map(fit, allowed)):
                return "Allow" + kind
        return None

    def listens(self) -> bool:
        """Whether it takes connections where this one arrived."""
        if self._at is None:
            return True
        for written in self.words("listenaddress", "0.0.0.0"):
            match = re.fullmatch(r"(?:\[(.*)\]|([^:]*))(?::(\d+))?", written)
            host = (match.group(1) or match.group(2)) if match else written
            ports = [match.group(3)] if match and match.group(3) else self.words("port", "22")
            is_address = re.fullmatch(r"[\d.]+|.*:.*", host)
            if self._at.port in ports and (
                not is_address or host in ("0.0.0.0", "::") or _fits(host, self._at.server)
            ):
                return True
        return False

    def _names_user(self, pattern: str) -> bool:
        user, _, hosts = pattern.rpartition("@") if "@" in pattern else (pattern, "", "*")
        return _fits(user, self._account.name) and self.is_from(hosts)

    def _names_group(self, pattern: str) -> bool:
        return any(_fits(pattern, group) for group in self._account.groups)

    def _parse(self, text: str, into: Optional[Settings], depth: int) -> None:
        for line in text.split("\n"):
            match = re.match(r"\s*(\w+)[\s=]+(.*)", line)
            if not match:
                continue
            name = _OLD_NAMES.get(match.group(1).lower(), match.group(1).lower())
            rest = re.sub(r"(^|\s)#.*", "", match.group(2))
            words = [word.replace('"', "") for word in re.findall(r'(?:"[^"]*"|\S)+', rest)]
            if name == "match":
                into = self._matched if self._applies(words) else None
            elif into is None:
                continue
            elif name == "include" and depth < _DEEPEST_INCLUDE:
                for path in (path for word in words for path in self._glob(word)):
                    self._parse(self._view.text(path) or "", into, depth + 1)
            elif name in _ADD_UP or name not in into:
                into.setdefault(name, []).extend(words)

    def _applies(self, words: List[str]) -> bool:
        known = {"user": [self._account.name], "group": list(self._account.groups)}
        if self._at:
            client, server, port = self._at
            known.update(address=[client], host=[client], localaddress=[server], localport=[port])
        words = [part for word in words if word.lower() != "all" for part in word.split("=", 1)]
        return len(words) % 2 == 0 and all(
            matches(patterns, known.get(criterion.lower(), ()))
            for criterion, patterns in zip(words[::2], words[1::2])
        )

    def _glob(self, pattern: str) -> List[str]:
        paths = ["/"]
        for part in filter(None, os.path.join("/etc/ssh", pattern).split("/")):
            paths = [
                os.path.join(folder, name)
                for folder in paths
                for name in (self._view.names(folder) if re.search(r"[*?[]", part) else [part])
                if name == part or (fnmatch.fnmatchcase(name, part) and name[0] != ".")
            ]
        return paths
