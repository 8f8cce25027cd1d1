"""known_hosts files: read once, indexed by name, with keys compared as text and never parsed."""

import base64
import fcntl
import hashlib
import hmac
import os
from collections import defaultdict
from contextlib import suppress
from typing import NamedTuple

from transports.encoding import declared_encoding
from transports.errors import HostIdentityError
from transports.ssh.patterns import is_literal, matches

_INNER_PAD = bytes(byte ^ 0x36 for byte in range(256))
_OUTER_PAD = bytes(byte ^ 0x5C for byte in range(256))


class Entry(NamedTuple):
    marker: str
    algorithm: str
    key: str
    place: str


class _HashedName:
    """Each has a salt of its own, so all must be tried. Half of the HMAC is done in advance."""

    def __init__(self, field: str) -> None:
        salt, self._digest = (base64.b64decode(part) for part in field.split("|")[2:])
        block = salt.ljust(64, b"\0")
        self._inner = hashlib.sha1(block.translate(_INNER_PAD))
        self._outer = hashlib.sha1(block.translate(_OUTER_PAD))

    def is_for(self, name: bytes) -> bool:
        inner, outer = self._inner.copy(), self._outer.copy()
        inner.update(name)
        outer.update(inner.digest())
        return outer.digest() == self._digest


class KnownHostsFile:
    def __init__(self, path: str) -> None:
        self.path = path
        self._by_name: dict[str, list[Entry]] = defaultdict(list)
        self._patterned: list[tuple[list[str], Entry]] = []
        self._hashed: list[tuple[_HashedName, Entry]] = []
        self._found: dict[str, list[Entry]] = {}
        try:
            with open(path, "rb") as file:
                data = file.read()
            lines = data.decode(declared_encoding(data), "replace").split("\n")
            for number, line in enumerate(lines, 1):
                self._index(line.split(), f"{path}:{number}")
        except (FileNotFoundError, NotADirectoryError):
            pass
        except OSError as error:
            raise HostIdentityError(f"Could not read {path}: {error.strerror}") from None

    def find(self, name: str) -> list[Entry]:
        if name not in self._found:
            encoded = os.fsencode(name)
            self._found[name] = [
                *self._by_name.get(name, ()),
                *(entry for patterns, entry in self._patterned if matches(name, patterns)),
                *(entry for hashed, entry in self._hashed if hashed.is_for(encoded)),
            ]
        return self._found[name]

    def add(self, name: str, algorithm: str, key: str, *, hash_name: bool) -> None:
        if not is_literal(name) or "," in name or name.split() != [name] or name[0] in "#@|":
            raise HostIdentityError(f"The name {name!r} cannot be written to {self.path}")
        try:
            self._append(f"{_hash(name) if hash_name else name} {algorithm} {key}\n".encode())
        except OSError as error:
            raise HostIdentityError(
                f"Could not record the host key of {name} in {self.path}: {error.strerror}"
            ) from None
        self.find(name).append(Entry("", algorithm, key, self.path))

    def _append(self, line: bytes) -> None:
        os.makedirs(os.path.dirname(self.path) or ".", mode=0o700, exist_ok=True)
        with open(self.path, "ab+", buffering=0) as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            if declared_encoding(os.pread(file.fileno(), 2, 0)) == "utf-16":
                raise HostIdentityError(f"To record a host key in {self.path}, save it as UTF-8")
            size = os.fstat(file.fileno()).st_size
            if size and os.pread(file.fileno(), 1, size - 1) != b"\n":
                line = b"\n" + line
            file.write(line)

    def _index(self, fields: list[str], place: str) -> None:
        marker = fields.pop(0) if fields and fields[0].startswith("@") else ""
        # Like OpenSSH, pass over lines that make no sense.
        if len(fields) < 3 or fields[0].startswith("#"):
            return
        entry = Entry(marker, fields[1], fields[2], place)
        names = fields[0].lower().split(",")
        if fields[0].startswith("|1|"):
            with suppress(ValueError):
                self._hashed.append((_HashedName(fields[0]), entry))
        elif is_literal(fields[0]):
            for name in names:
                self._by_name[name].append(entry)
        else:
            self._patterned.append((names, entry))


def _hash(name: str) -> str:
    salt = os.urandom(20)
    digest = hmac.digest(salt, os.fsencode(name), "sha1")
    return f"|1|{base64.b64encode(salt).decode()}|{base64.b64encode(digest).decode()}"
