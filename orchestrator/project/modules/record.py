"""The file in an installed module that says that orch made it, from what, and with which files.

It is inside the module, so that the two can only move together.
"""

import hashlib
import json
import os
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

RECORD = ".orch-module.json"
FORMAT = 1


class Origin(msgspec.Struct, frozen=True):
    kind: str
    """forge, git or tarball."""
    address: str
    """`owner-name`, or an address without its login."""
    version: str
    """A Forge's version, a commit or an archive's SHA-256."""
    ref: str | None = None
    is_fixed: bool = True

    @property
    def content(self) -> tuple[str, str, str]:
        """What decides the files."""
        return self.kind, self.address.lower() if self.kind == "forge" else "", self.version


class _File(msgspec.Struct, array_like=True):
    digest: str
    size: int
    changed_ns: int


class Record(msgspec.Struct):
    format: int
    name: str
    project: str
    """Relative to the module's parent, since projects can share a folder of modules."""
    origin: Origin
    without_spec: bool
    files: dict[str, _File]


def read_record(folder: Path) -> Record | None:
    """None for what orch did not make. A link to a module, or a renamed copy, is the user's."""
    try:
        # Unlike msgspec's, this JSON can hold a file's name that is not UTF-8.
        record = msgspec.convert(json.loads((folder / RECORD).read_bytes()), Record)
    except (OSError, ValueError, msgspec.ValidationError):
        return None
    is_own = record.format == FORMAT and record.name == folder.name and not folder.is_symlink()
    return record if is_own else None


def write_record(folder: Path, record: Record) -> None:
    partial = folder / f"{RECORD}.partial"
    partial.write_text(json.dumps(msgspec.to_builtins(record)))
    partial.replace(folder / RECORD)


def list_files(folder: Path) -> dict[str, _File]:
    return {
        name: _File(_digest(path, status), status.st_size, status.st_ctime_ns)
        for name, path, status in _walk(str(folder))
    }


def local_changes(folder: Path, record: Record) -> list[str]:
    """The files that were edited, added or removed."""
    recorded_ns = (folder / RECORD).stat().st_mtime_ns
    unseen, changes = dict(record.files), []
    for name, path, status in _walk(str(folder)):
        known = unseen.pop(name, None)
        if known is None or known.size != status.st_size:
            changes.append(name)
            continue
        # An edit within the clock tick in which the record was made leaves the time as it was.
        is_untouched = known.changed_ns == status.st_ctime_ns < recorded_ns
        if not is_untouched and known.digest != _digest(path, status):
            changes.append(name)
    return sorted([*changes, *unseen])


def read_metadata(folder: Path) -> dict[str, Any]:
    try:
        metadata = json.loads((folder / "metadata.json").read_bytes())
    except (OSError, ValueError, RecursionError):
        return {}
    return metadata if isinstance(metadata, dict) else {}


def _walk(folder: str, prefix: str = "") -> Iterator[tuple[str, str, os.stat_result]]:
    with os.scandir(folder) as listing:
        entries = list(listing)
    for entry in entries:
        if entry.is_dir(follow_symlinks=False):
            yield from _walk(entry.path, f"{prefix}{entry.name}/")
        elif prefix or entry.name != RECORD:
            yield prefix + entry.name, entry.path, entry.stat(follow_symlinks=False)


def _digest(path: str, status: os.stat_result) -> str:
    if stat.S_ISLNK(status.st_mode):
        return f"link {os.readlink(path)}"
    if not stat.S_ISREG(status.st_mode):
        return "special"
    digest = hashlib.sha256()
    with open(path, "rb", 0) as file:
        while piece := file.read(1 << 16):
            digest.update(piece)
    return digest.hexdigest() + ("x" if status.st_mode & stat.S_IXUSR else "")
