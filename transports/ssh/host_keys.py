"""Deciding whether a host is the one that was meant."""

import base64
from collections.abc import Callable, Sequence
from contextlib import suppress

import asyncssh

from transports.errors import HostIdentityError
from transports.ssh.hashed_names import Entry
from transports.ssh.identity import is_weak
from transports.ssh.known_hosts import KnownHostsFile
from transports.ssh.route import Trust

_CERTIFICATE = "-cert-v01@openssh.com"
# Up to this many hashed lines, trying them all costs less than an occasional second handshake.
_FEW_LINES = 200


class WrongGuessError(HostIdentityError):
    """The host was asked for another type of key than known_hosts has for it. Ask it again."""


class HostKeyJudge:
    """It serves one host, through all attempts to connect."""

    def __init__(self, trust: Trust, read_file: Callable[[str], KnownHostsFile]) -> None:
        self._trust = trust
        paths = trust.user_files + trust.global_files if trust.check else ()
        self._files = [read_file(path) for path in paths]
        self.takes_certificates = True
        self._may_guess = True
        self._guessed: set[str] = set()

    def authorities(self) -> list[asyncssh.SSHKey]:
        return _parse(self._entries("@cert-authority"))

    def revoked(self) -> list[asyncssh.SSHKey]:
        return _parse(self._entries("@revoked"))

    def order(self, algorithms: Sequence[str]) -> list[str]:
        """Ask first for a type of key that we know, or the host would seem to have changed."""
        by_certificate = self.takes_certificates and self._entries("@cert-authority")
        self._guessed = set() if by_certificate else self._guess()
        known = self._guessed or {entry.algorithm for entry in self._entries("")}
        if "ssh-rsa" in known:
            known = known | {"rsa-sha2-256", "rsa-sha2-512"}
        if not by_certificate:
            algorithms = [name for name in algorithms if _CERTIFICATE not in name] or algorithms
        return sorted(algorithms, key=lambda name: name not in known)

    def _guess(self) -> set[str]:
        """All types that the host may have in a large hashed file, to save searching it.

        If the host answers with a key that is on file for it, the exact types would have drawn
        the same key. If not, `check` searches after all.
        """
        large = [file for file in self._files if len(file.hashed_keys) > _FEW_LINES]
        if not self._may_guess or not large:
            return set()
        if any(file.wrong_guesses > 3 + file.right_guesses / 10 for file in large):
            return set()
        types = set()
        for file in self._files:
            types |= file.hashed_keys.algorithms
            types |= {e.algorithm for name in self._names() for e in file.find_in_clear(name)}
        return types

    def check(self, key: asyncssh.SSHKey) -> None:
        """Accept a plain key, and record it if it is new, or raise.

        This never yields, so parallel connections see each other's additions.
        """
        name = self._trust.name
        text = base64.b64encode(key.public_data).decode()
        if is_weak(key, self._trust.least_rsa_bits):
            raise HostIdentityError(f"The host key of {name} is shorter than RequiredRSASize")
        if any(file.has(name, text) for file in self._files):
            for file in self._files:
                file.right_guesses += 1
            return
        entries = self._entries("")
        if self._guessed and entries and all(e.algorithm != key.get_algorithm() for e in entries):
            self._may_guess = False
            for file in self._files:
                file.wrong_guesses += 1
            raise WrongGuessError(f"The host {name} showed a type of key that is not on file")
        if any(entry.key == text for entry in entries):
            return
        shown = f"{key.get_algorithm()} {key.get_fingerprint()}"
        if known := self._find(name, ""):
            raise HostIdentityError(
                f"The host key of {name} has changed: it is now {shown}, which is not the key "
                f"at {known[0].place}. If that is expected, run: ssh-keygen -R '{name}'"
            )
        if self._trust.check != "accept-new":
            raise HostIdentityError(
                f"The host key of {name} is not known ({shown}). "
                "Add it to known_hosts, pass --accept-new-host-keys, "
                "or set 'host-key-check: accept-new'"
            )
        if self._trust.user_files:
            self._files[0].add(name, key.get_algorithm(), text, hash_name=self._trust.hash_names)

    def _entries(self, marker: str) -> list[Entry]:
        """Like OpenSSH, fall back on the entries that name no port."""
        name, *without_port = self._names()
        found = self._find(name, marker)
        if without_port and (marker or not found):
            found += self._find(without_port[0], marker)
        return found

    def _names(self) -> list[str]:
        name = self._trust.name
        return [name, name[1:].rpartition("]")[0]] if name.startswith("[") else [name]

    def _find(self, name: str, marker: str) -> list[Entry]:
        return [entry for file in self._files for entry in file.find(name, marker)]


def _parse(entries: list[Entry]) -> list[asyncssh.SSHKey]:
    keys = []
    for entry in entries:
        with suppress(ValueError):
            keys.append(asyncssh.import_public_key(f"{entry.algorithm} {entry.key}"))
    return keys
