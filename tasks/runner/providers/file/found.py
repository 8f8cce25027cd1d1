"""What is at a path, and getting back to it when the time comes to change it."""

import contextlib
import hashlib
import os
import stat
from typing import Iterable, Iterator, List, Optional

from ...errors import Failure
from ...files import staging
from ...files.paths import Place, locate

_KINDS = {
    stat.S_IFREG: "file",
    stat.S_IFDIR: "directory",
    stat.S_IFLNK: "link",
    stat.S_IFIFO: "fifo",
    stat.S_IFSOCK: "socket",
}


def kind_of(status: Optional[os.stat_result]) -> str:
    return "absent" if status is None else _KINDS.get(stat.S_IFMT(status.st_mode), "device")


def digest(chunks: Iterable[bytes], algorithm: str = "sha256") -> str:
    running = hashlib.new(algorithm)
    for chunk in chunks:
        running.update(chunk)
    return running.hexdigest()


def names_in(place: Place) -> List[str]:
    descriptor = place.open(os.O_RDONLY | os.O_DIRECTORY)
    try:
        return sorted(os.listdir(descriptor))
    finally:
        os.close(descriptor)


class Found:
    """A real path as it was read. It holds nothing open, since a tree may have very many."""

    def __init__(
        self, path: str, status: Optional[os.stat_result] = None, has_folder: bool = True
    ) -> None:
        self.path = path
        self.status = status
        self.kind = kind_of(status)
        self.size = status.st_size if status else 0
        self.has_folder = has_folder
        # Judged when it is read: the run itself may give the folder to a user before the file.
        self.vouched: Optional[os.stat_result] = None

    @contextlib.contextmanager
    def place(self) -> Iterator[Place]:
        with locate(self.path, follow=False) as place:
            if place.path != self.path:
                raise Failure(f"a directory above {self.path} became a symlink during the run")
            place.vouched = self.vouched
            yield place

    def child(self, name: str, follow: bool = False) -> "Found":
        path = os.path.join(self.path, name)
        return find(path, follow) if self.kind == "directory" else Found(path)

    def names(self) -> List[str]:
        if self.kind != "directory":
            return []
        with self.place() as place:
            return names_in(place)

    def target(self) -> str:
        with self.place() as place:
            return os.readlink(place.name, dir_fd=place.folder)

    def chunks(self) -> Iterator[bytes]:
        with self.place() as place:
            descriptor = place.open()
        try:
            if kind_of(os.fstat(descriptor)) != "file":
                raise Failure(f"{self.path} is not a regular file")
            yield from staging.read_chunks(descriptor)
        finally:
            os.close(descriptor)


def find(path: str, follow: bool = False) -> Found:
    try:
        with locate(path, follow) as place:
            found = Found(place.path, place.status())
            if found.status and found.status.st_nlink > 1 and not place.is_planted(found.status):
                found.vouched = found.status
            return found
    except (FileNotFoundError, NotADirectoryError):
        return Found(path, has_folder=False)
