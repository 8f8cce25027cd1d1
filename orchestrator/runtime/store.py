"""The runtimes that this user has on the controller.

Format 1: in the folder `runtime-1`, `PLATFORM.json` describes a runtime and names its archive by
hash. `ruby-*` is the controller's own Ruby, and `downloads` spares the next build the network.
"""

import contextlib
import fcntl
import functools
import hashlib
import os
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import msgspec
import platformdirs

from orchestrator.runtime import pins, ruby
from orchestrator.runtime.basics import NoRuntimeError, write_whole

FORMAT = 1
# Raise it when the same packages would give other files, so that kept runtimes are built again.
_REVISION = 1


class Contents(msgspec.Struct, frozen=True):
    """What an archive says of itself, in its `runtime.json`."""

    format: int
    platform: str
    recipe: str
    ruby: str
    libraries: str
    modules: list[str]


class Record(msgspec.Struct, frozen=True):
    contents: Contents
    sha256: str
    size: int
    source: str
    # One from another controller stays as it is, since this one may have no network.
    is_carried: bool = False


@dataclass(frozen=True)
class Runtime:
    record: Record
    path: Path
    data: bytes


@functools.cache
def recipe() -> str:
    """Stands for everything of orch's own that goes into a runtime."""
    parts = [b"%d" % _REVISION, msgspec.json.encode(pins.pins().conda), *ruby.own_files().values()]
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:16]


class Store:
    def __init__(self, base: Path | None = None) -> None:
        chosen = base or os.environ.get("ORCH_RUNTIME_DIR") or platformdirs.user_data_path("orch")
        self.folder = Path(chosen).absolute() / f"runtime-{FORMAT}"
        self.downloads = self.folder / "downloads"
        self.own_ruby = self.folder / f"ruby-{recipe()}"

    def load(self, platform: str) -> Runtime | None:
        """None if there is none, or it is damaged."""
        try:
            record = msgspec.json.decode(self._record_path(platform).read_bytes(), type=Record)
            path = self._archive_path(record)
            data = _verified(path, record.sha256, path.stat().st_ctime_ns)
        except (OSError, ValueError, msgspec.DecodeError):
            return None
        return Runtime(record, path, data)

    def load_current(self, platform: str) -> Runtime | None:
        """None also if this release of orch would build it otherwise."""
        runtime = self.load(platform)
        if runtime and (runtime.record.is_carried or runtime.record.contents.recipe == recipe()):
            return runtime
        return None

    def has_own_ruby(self) -> bool:
        return (self.own_ruby / ruby.PROGRAM).is_file()

    def all(self) -> list[Runtime]:
        """The newest first."""
        found = filter(None, map(self.load, pins.PLATFORMS.values()))
        return sorted(found, key=lambda runtime: -runtime.path.stat().st_mtime_ns)

    def save(self, contents: Contents, data: bytes, source: str, *, is_carried: bool) -> Runtime:
        record = Record(contents, hashlib.sha256(data).hexdigest(), len(data), source, is_carried)
        path = self._archive_path(record)
        write_whole(path, data)
        write_whole(self._record_path(contents.platform), msgspec.json.encode(record))
        for old in self.folder.glob(f"orch-runtime-{contents.platform}-*"):
            if old != path:
                old.unlink()
        return Runtime(record, path, data)

    def clean(self) -> int:
        """Remove everything, and say how many bytes that was."""
        if not self.folder.is_dir():
            return 0
        with self.locked(lambda: None):
            size = sum(each.lstat().st_size for each in self.folder.rglob("*") if each.is_file())
            self.remove("*")
        return size

    def remove(self, pattern: str) -> None:
        for path in self.folder.glob(pattern):
            shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()

    @contextlib.contextmanager
    def locked(self, on_wait: Callable[[], object]) -> Iterator[None]:
        """For every change. The kernel releases the lock if this process dies."""
        try:
            self.folder.mkdir(0o700, parents=True, exist_ok=True)
            descriptor = os.open(self.folder, os.O_RDONLY)
            try:
                try:
                    fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    on_wait()
                    fcntl.flock(descriptor, fcntl.LOCK_EX)
                self.remove("draft-*")
                yield
            finally:
                os.close(descriptor)
        except OSError as error:
            path = error.filename or self.folder
            is_own = Path(path).is_relative_to(self.folder) or self.folder.is_relative_to(path)
            hint = " ORCH_RUNTIME_DIR can name another folder for runtimes." if is_own else ""
            raise NoRuntimeError(f"{path}: {error.strerror or error}.{hint}") from None

    def _record_path(self, platform: str) -> Path:
        return self.folder / f"{platform}.json"

    def _archive_path(self, record: Record) -> Path:
        return self.folder / f"orch-runtime-{record.contents.platform}-{record.sha256[:12]}.tar.gz"


@functools.lru_cache(maxsize=len(pins.PLATFORMS))
def _verified(path: Path, sha256: str, changed: int) -> bytes:
    """One copy in memory serves all targets, also if another orch replaces the file meanwhile."""
    data = path.read_bytes()
    if hashlib.sha256(data).hexdigest() != sha256:
        raise ValueError
    return data
