"""Deciding whether a host is the one that was meant."""

import base64
from collections.abc import Callable, Sequence
from contextlib import suppress

import asyncssh

from transports.errors import HostIdentityError
from transports.ssh.known_hosts import Entry, KnownHostsFile
from transports.ssh.route import Trust

_CERTIFICATE = "-cert-v01@openssh.com"


class HostKeyJudge:
    def __init__(self, trust: Trust, read_file: Callable[[str], KnownHostsFile]) -> None:
        self._trust = trust
        paths = trust.user_files + trust.global_files if trust.check else ()
        self._files = [read_file(path) for path in paths]

    def authorities(self) -> list[asyncssh.SSHKey]:
        return _parse(self._entries("@cert-authority"))

    def revoked(self) -> list[asyncssh.SSHKey]:
        return _parse(self._entries("@revoked"))

    def order(self, algorithms: Sequence[str]) -> list[str]:
        """Ask first for a type of key that we know, or the host would seem to have changed."""
        known = {entry.algorithm for entry in self._entries("")}
        if "ssh-rsa" in known:
            known |= {"rsa-sha2-256", "rsa-sha2-512"}
        if not self._entries("@cert-authority"):
            algorithms = [name for name in algorithms if _CERTIFICATE not in name] or algorithms
        return sorted(algorithms, key=lambda name: name not in known)

    def check(self, key: asyncssh.SSHKey) -> None:
        """Accept a plain key, and record it if it is new, or raise.

        This never yields, so parallel connections see each other's additions.
        """
        name = self._trust.name
        text = base64.b64encode(key.public_data).decode()
        if any(entry.key == text for entry in self._entries("")):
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
        name = self._trust.name
        found = self._find(name, marker)
        if name.startswith("[") and (marker or not found):
            found += self._find(name[1:].rpartition("]")[0], marker)
        return found

    def _find(self, name: str, marker: str) -> list[Entry]:
        return [e for file in self._files for e in file.find(name) if e.marker == marker]


def _parse(entries: list[Entry]) -> list[asyncssh.SSHKey]:
    keys = []
    for entry in entries:
        with suppress(ValueError):
            keys.append(asyncssh.import_public_key(f"{entry.algorithm} {entry.key}"))
    return keys
