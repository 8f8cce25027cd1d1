"""Which of the controller's keys sshd would accept, and let run a command."""

import base64
import binascii
import hashlib
import os
import re
import time
from typing import Dict, Iterator, List, Optional, Sequence, Set, Tuple

from ..formats.key_lines import authorized_key
from .account import Account
from .sshd_config import SshdConfig
from .view import Entry, View

# SHA-256 digests of a key, and of the authority that certified it, if one did.
Key = Sequence[Optional[str]]
# sshd passes over a line that has any other option.
_OPTIONS = re.compile(
    r"(no-)?(agent-forwarding|port-forwarding|x11-forwarding|pty|user-rc|touch-required"
    r"|verify-required)|restrict|cert-authority|command|environment|expiry-time|from"
    r"|permitlisten|permitopen|principals|tunnel"
)
_OPTION = re.compile(r'([^,=]+)(?:="((?:\\"|[^"])*)")?(?:,|$)')


class AcceptedKeys:
    def __init__(self, view: View, config: SshdConfig, account: Account) -> None:
        self._view = view
        self._config = config
        self._account = account
        self.files = config.paths(
            "authorizedkeysfile", ".ssh/authorized_keys .ssh/authorized_keys2"
        )
        self.ignored = [path for path in self.files if not self._is_read(path)]
        used = [path for path in self.files if path not in self.ignored]
        self._lines = list(self._keys_in(used))
        self._authorities = dict(self._keys_in(config.paths("trustedusercakeys")))
        self._revoked = dict(self._keys_in(config.paths("revokedkeys")))

    def options_for(self, key: Key) -> Optional[Dict[str, str]]:
        """The options of the line that lets a key in; None if none does."""
        digest, authority = key
        if digest in self._revoked or authority in self._revoked:
            return None
        if authority in self._authorities:
            return {}
        for found, written in self._lines:
            options = _options(written) if found == (authority or digest) else None
            if options is not None and self._admit(options, is_certified=bool(authority)):
                return options
        return None

    def works(self, key: Key, harmless_commands: Set[Optional[str]], needs_tty: bool) -> bool:
        options = self.options_for(key)
        if options is None or options.get("command") not in harmless_commands:
            return False
        has_tty = "no-pty" not in options and ("restrict" not in options or "pty" in options)
        return has_tty or not needs_tty

    def _admit(self, options: Dict[str, str], is_certified: bool) -> bool:
        last = options.get("expiry-time", "9").rstrip("Zz").ljust(14, "0")
        return (
            ("cert-authority" in options) == is_certified
            and (is_certified or "principals" not in options)
            and self._config.is_from(options.get("from", "*"))
            and last > time.strftime("%Y%m%d%H%M%S")
        )

    def _keys_in(self, paths: List[str]) -> Iterator[Tuple[str, str]]:
        """The digest and the options of each key."""
        for path in paths:
            for match in filter(
                None, map(authorized_key, (self._view.text(path) or "").split("\n"))
            ):
                try:
                    data = base64.b64decode(match.group("key"))
                except (binascii.Error, ValueError):
                    continue
                kind = re.sub(r"^rsa-sha2-\d+$", "ssh-rsa", match.group("type"))
                if data[4:].startswith(kind.encode()):
                    yield hashlib.sha256(data).hexdigest(), match.group("options") or ""

    def _is_read(self, path: str) -> bool:
        """sshd opens the file as the user, and distrusts one that others could have written."""
        entry, home = self._view.find(path), self._view.find(self._account.home)
        strict, right = self._config.word("strictmodes", "yes") == "yes", 4
        while entry:
            if not self._account.may(entry, right) or (strict and not self._is_safe(entry)):
                return False
            if entry.path == "/":
                break
            strict = strict and not (home and entry.path == home.path)
            entry, right = self._view.find(os.path.dirname(entry.path)), 1
        return True

    def _is_safe(self, entry: Entry) -> bool:
        account = self._account
        # Debian's sshd also trusts a group that has only this user in it.
        own_group = entry.gid == account.gid and account.has_own_group
        others = 0o002 if own_group and os.path.exists("/etc/debian_version") else 0o022
        return entry.uid in (0, account.uid) and not entry.mode & others


def _options(written: str) -> Optional[Dict[str, str]]:
    options, at = {}, 0
    while at < len(written):
        match = _OPTION.match(written, at)
        if not match or not _OPTIONS.fullmatch(match.group(1).lower()):
            return None
        options[match.group(1).lower()], at = match.group(2) or "", match.end()
    return options
