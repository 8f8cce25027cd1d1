"""known_hosts files: read once, indexed by name, with keys compared as text and never parsed."""

import fcntl
import os
from collections import defaultdict
from contextlib import suppress

from transports.encoding import declared_encoding
from transports.errors import HostIdentityError
from transports.ssh.hashed_names import Entry, HashedNames, hashed
from transports.ssh.patterns import is_literal, matches


class KnownHostsFile:
    def __init__(self, path: str) -> None:
        self.path = path
        self._by_name: dict[str, list[Entry]] = defaultdict(list)
        self._patterned: list[tuple[list[str], Entry]] = []
        self._hashed: dict[str, HashedNames] = defaultdict(HashedNames)  # By marker.
        self.hashed_keys = self._hashed[""]
        self._markers: set[str] = set()
        self.wrong_guesses = 0
        self.right_guesses = 0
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

    def find(self, name: str, marker: str = "") -> list[Entry]:
        if marker not in self._markers:
            return []
        return self.find_in_clear(name, marker) + self._hashed[marker].find(name)

    def find_in_clear(self, name: str, marker: str = "") -> list[Entry]:
        """Without the hashed lines."""
        if name not in self._found:
            self._found[name] = [
                *self._by_name.get(name, ()),
                *(entry for patterns, entry in self._patterned if matches(name, patterns)),
            ]
        return [entry for entry in self._found[name] if entry.marker == marker]

    def has(self, name: str, key: str) -> bool:
        in_clear = any(entry.key == key for entry in self.find_in_clear(name))
        return in_clear or self.hashed_keys.has(name, key)

    def add(self, name: str, algorithm: str, key: str, *, hash_name: bool) -> None:
        if not is_literal(name) or "," in name or name.split() != [name] or name[0] in "#@|":
            raise HostIdentityError(f"The name {name!r} cannot be written to {self.path}")
        try:
            self._append(f"{hashed(name) if hash_name else name} {algorithm} {key}\n".encode())
        except OSError as error:
            raise HostIdentityError(
                f"Could not record the host key of {name} in {self.path}: {error.strerror}"
            ) from None
        self._by_name[name].append(Entry("", algorithm, key, self.path))
        self._markers.add("")
        self._found.pop(name, None)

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
        self._markers.add(marker)
        names = fields[0].lower().split(",")
        if fields[0].startswith("|1|"):
            with suppress(ValueError):
                self._hashed[marker].add(fields[0], entry)
        elif is_literal(fields[0]):
            for name in names:
                self._by_name[name].append(entry)
        else:
            self._patterned.append((names, entry))
