"""Unpacking an archive, and telling later whether its files are still as they were unpacked."""

import hashlib
import io
import os
import shutil
import stat
from typing import List

from ..errors import Failure

FILES = "files"
_SEAL = "seal"


def unpack(data: bytes, entry: str) -> None:
    """Fill the empty folder `entry` with `files` and their `seal`."""
    import tarfile

    top = os.path.join(entry, FILES)
    os.mkdir(top)
    links = []
    try:
        with tarfile.open(fileobj=io.BytesIO(data)) as archive:
            for member in archive:
                if member.name.startswith("/") or ".." in member.name.split("/"):
                    raise tarfile.TarError(f"{member.name} lies outside it")
                path = os.path.join(top, member.name)
                os.makedirs(path if member.isdir() else os.path.dirname(path), exist_ok=True)
                if member.issym():
                    links.append((member.linkname, path))
                elif member.isfile() or member.islnk():
                    with open(path, "wb") as file:
                        shutil.copyfileobj(archive.extractfile(member) or io.BytesIO(), file)
                    if member.mode & 0o100:
                        os.chmod(path, 0o755)
    except (tarfile.TarError, EOFError) as error:
        raise Failure(f"an archive from the controller cannot be unpacked: {error}") from None
    # Last, so that nothing is written through one.
    for target, path in links:
        os.symlink(target, path)
    with open(os.path.join(entry, _SEAL), "wb") as file:
        file.write(_seal_of(top))


def is_intact(entry: str) -> bool:
    """False after a crash that cut files short, a cleaner of old files, or an edit."""
    try:
        with open(os.path.join(entry, _SEAL), "rb") as file:
            return file.read() == _seal_of(os.path.join(entry, FILES))
    except OSError:
        return False


def _seal_of(top: str) -> bytes:
    """From names, sizes, modes and times: reading the files would slow every run."""
    lines: List[str] = []
    folders = [top]
    while folders:
        for found in list(os.scandir(folders.pop())):
            status = found.stat(follow_symlinks=False)
            if stat.S_ISDIR(status.st_mode):
                folders.append(found.path)
            else:
                name = found.path[len(top) :]
                lines.append(f"{name} {status.st_size} {status.st_mode} {status.st_mtime_ns}")
    return hashlib.sha256(os.fsencode("\n".join(sorted(lines)))).hexdigest().encode("ascii")
