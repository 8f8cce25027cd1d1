"""The file content that one catalog names. A target can ask for this and for nothing else."""

import functools
import hashlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from orchestrator.catalog.checks import BadValueError

CHUNK_SIZE = 1 << 18


@functools.lru_cache(maxsize=100_000)
def _file_digest(path: Path, *version: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _version(path: Path) -> tuple[int, ...] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


class Payload:
    def __init__(self, modules: Mapping[str, Path] | None = None) -> None:
        self._modules = modules or {}
        self._contents: dict[str, bytes | Path] = {}
        self._versions: dict[Path, tuple[int, ...] | None] = {}
        # Each content with the path that it is meant for, so that the runner can ask in one batch.
        self.expected: list[dict[str, Any]] = []

    def add(self, content: bytes | Path, destination: str | None = None) -> dict[str, Any]:
        """Offer bytes, or a file on the controller. The result names it in a step.

        Without a destination it is never fetched ahead of its step.
        """
        if isinstance(content, Path):
            self.watch(content)
            status = content.stat()
            size = status.st_size
            digest = _file_digest(content, size, status.st_mtime_ns, status.st_ctime_ns)
        else:
            size, digest = len(content), hashlib.sha256(content).hexdigest()
        self._contents[digest] = content
        reference = {"sha256": digest, "size": size}
        if destination is not None:
            self.expected.append({**reference, "path": destination})
        return reference

    def watch(self, path: Path) -> None:
        """To be called before a file or folder on the controller is looked at."""
        if path not in self._versions:
            self._versions[path] = _version(path)

    def is_current(self) -> bool:
        """Whether all that was watched is as it was."""
        return all(_version(path) == version for path, version in self._versions.items())

    @property
    def bytes_held(self) -> int:
        """Roughly: a file on the controller takes only its entries."""
        contents = self._contents.values()
        return sum(len(each) for each in contents if isinstance(each, bytes)) + 512 * len(
            self._versions
        )

    def __contains__(self, digest: object) -> bool:
        return digest in self._contents

    def mentions(self, text: bytes) -> bool:
        """Files on the controller are not searched."""
        return any(text in each for each in self._contents.values() if isinstance(each, bytes))

    def source(self, digest: str) -> bytes | Path:
        return self._contents[digest]

    def chunks(self, digest: str) -> Iterator[bytes]:
        content = self._contents[digest]
        if isinstance(content, Path):
            with content.open("rb") as file:
                yield from iter(lambda: file.read(CHUNK_SIZE), b"")
        else:
            yield from (content[at : at + CHUNK_SIZE] for at in range(0, len(content), CHUNK_SIZE))

    def in_every_module(self, folder: str, pattern: str) -> list[Path]:
        """The files that match in this folder of each module, in the order of the module path."""
        found = []
        for module in self._modules.values():
            self.watch(module / folder)
            found += sorted(filter(Path.is_file, (module / folder).glob(pattern)))
        for path in found:
            self.watch(path)
        return found

    def module_file(self, url: str) -> Path | None:
        """What `puppet:///modules/NAME/PATH` names on the controller; None if it is missing."""
        parts = urlsplit(url.replace("#", "%23").replace("?", "%3F"))
        names = [name for name in unquote(parts.path).split("/") if name]
        if len(names) < 2 or names[0] != "modules":
            raise BadValueError("must begin with puppet:///modules/; other mounts are not served")
        # Facts can steer a source, and they come from the target.
        if ".." in names or any("\0" in name for name in names):
            raise BadValueError("must stay inside its module's files")
        module = self._modules.get(names[1])
        if module is None:
            return None
        path = module.joinpath("files", *names[2:])
        self.watch(path)
        return path if path.exists() else None

    def name_on_module_path(self, file: Path) -> str:
        """`MODULE/files/PATH`, for what `module_file` gave."""
        roots = ((name, root / "files") for name, root in self._modules.items())
        name, root = next(each for each in roots if file.is_relative_to(each[1]))
        return (Path(name, "files") / file.relative_to(root)).as_posix()
