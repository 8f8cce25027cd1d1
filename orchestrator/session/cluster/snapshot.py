"""The controller's files that an action needs, each with the hash of its content."""

import functools
import hashlib
import os
import re
import stat
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from orchestrator.errors import InputError, Position
from orchestrator.session.cluster.copies import Entry

if TYPE_CHECKING:
    from orchestrator.language.codebase import CodePaths

# A project may be any folder, even a home. Only what Puppet reads of a module leaves it.
_OF_A_PROJECT = (
    *("manifests", "functions", "types", "lib", "templates", "files", "data", "facts.d", "orch"),
    *("tasks", "scripts", "hiera.yaml", "metadata.json"),
)
_NOT_OF_A_MODULE = (".git", "spec")
# For a level whose folder is the project's own.
_NOT_DATA = (".git", ".ssh", ".venv", "inventory.yaml")
_MOST_BYTES = 1 << 30
_MOST_LINKS = 40


class Snapshot:
    def __init__(self) -> None:
        # By real path, so that no entry lies behind a link.
        self.entries: dict[str, Entry] = {}
        # The paths below which nothing is left out, as the code spells them.
        self.sent: list[str] = []
        self._paths: dict[bytes, str] = {}
        self._walked: set[str] = set()
        self._bytes = 0

    def content(self, digest: bytes) -> bytes:
        path = self._paths[digest]
        try:
            data = Path(path).read_bytes()
        except OSError as error:
            raise _unreadable(path, error) from None
        if hashlib.sha256(data).digest() != digest:
            raise InputError("this file changed while it was sent to a worker", Position(path))
        return data

    def add_code(self, paths: "CodePaths") -> None:
        self.add_modules(paths.modulepath, paths.project_module, paths.environment_folder)
        if paths.manifest:
            self.add(paths.manifest)
        if paths.hiera_config:
            self._add_hiera(paths.hiera_config)
        if vardir := dict(paths.server.settings).get("vardir"):
            self.add(Path(vardir))

    def add_modules(
        self, modulepath: Iterable[Path], project: tuple[str, Path] | None, environment: Path | None
    ) -> None:
        for folder in modulepath:
            self.sent.append(os.path.abspath(folder))
            self._follow(os.path.join(os.getcwd(), folder))
            for module in folder.glob("[a-z]*/"):
                if module.is_dir():
                    self.add(module, without=_NOT_OF_A_MODULE)
        for own in filter(None, {project and project[1], environment}):
            for name in _OF_A_PROJECT:
                self.add(own / name)

    def add(self, path: Path, without: Iterable[str] = ()) -> None:
        """A file, or a folder with all that is in it. It need not exist."""
        self.sent.append(os.path.abspath(path))
        if real := self._follow(os.path.join(os.getcwd(), path)):
            self._walk(real, without)

    def _add_hiera(self, config: Path) -> None:
        from orchestrator.language.hiera.config import read_config

        self.add(config)
        for level in read_config(config, of_module=False).hierarchy:
            if level.backend == "eyaml":
                key = str(level.options.get("pkcs7_private_key") or "keys/private_key.pkcs7.pem")
                if not os.path.isabs(key):
                    self.add(level.root / _fixed_part(key))
            for template in () if level.is_uri else level.templates:
                if level.is_glob and os.path.isabs(template):
                    hint = "Give the level a 'datadir', and a glob within that."
                    raise InputError("--cluster takes no absolute glob", level.position, hint=hint)
                # A glob is matched in its whole folder.
                named = level.datadir if level.is_glob else os.path.join(level.datadir, template)
                self.add(level.root / _fixed_part(named), without=_NOT_DATA)

    def _follow(self, path: str) -> str | None:
        """The real path. The links and folders on the way there are noted."""
        real, ahead, links = "/", path.split("/")[::-1], 0
        while ahead:
            step = os.path.normpath(os.path.join(real, ahead.pop()))
            if os.path.islink(step):
                if (links := links + 1) > _MOST_LINKS:
                    return None
                self.entries[step] = Entry(link=(link := os.readlink(step)))
                real = "/" if link.startswith("/") else real
                ahead += link.split("/")[::-1]
            elif os.path.exists(step):
                real = step
                if os.path.isdir(step):
                    self.entries.setdefault(step, Entry())
            else:
                return None
        return real

    def _walk(self, path: str, without: Iterable[str] = ()) -> None:
        if path in self._walked:
            return
        self._walked.add(path)
        try:
            status = os.lstat(path)
            mode = stat.S_IMODE(status.st_mode)
            if stat.S_ISLNK(status.st_mode):
                if real := self._follow(path):
                    self._walk(real)
            elif stat.S_ISDIR(status.st_mode):
                self.entries[path] = Entry(mode=mode)
                for name in sorted({*os.listdir(path)} - {*without}):
                    self._walk(os.path.join(path, name))
            elif stat.S_ISREG(status.st_mode):
                self._count(path, status.st_size)
                digest = _digest(path, status.st_ino, status.st_mtime_ns, status.st_ctime_ns)
                self.entries[path] = Entry(digest, "", mode, status.st_mtime_ns)
                self._paths[digest] = path
        except OSError as error:
            raise _unreadable(path, error) from None

    def _count(self, path: str, size: int) -> None:
        self._bytes += size
        if self._bytes > _MOST_BYTES:
            problem = f"with this file, each worker would have to hold over {_MOST_BYTES >> 30} GiB"
            raise InputError(problem, Position(path), hint="Serve large files from a web server.")


@functools.lru_cache(maxsize=100_000)
def _digest(path: str, *_version: int) -> bytes:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def _fixed_part(template: str) -> str:
    """The file or folder that holds whatever a path with variables or wildcards can name."""
    fixed, *varying = re.split(r"%\{|[*?\[{]", template, maxsplit=1)
    return os.path.dirname(fixed) if varying else fixed


def _unreadable(path: str, error: OSError) -> InputError:
    return InputError(f"cannot read this for the workers: {error.strerror}", Position(path))
