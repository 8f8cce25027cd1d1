"""A runtime as one file. The same files always give the same bytes.

It is a tar with gzip, since a target's Python may lack the other ways to compress.
"""

import gzip
import io
import tarfile
from pathlib import Path

from orchestrator.runtime.basics import Files
from orchestrator.runtime.ruby import PROGRAM


def pack(files: Files) -> bytes:
    buffer = io.BytesIO()
    with (
        gzip.GzipFile(fileobj=buffer, mode="wb", compresslevel=6, mtime=0) as compressed,
        tarfile.open(fileobj=compressed, mode="w|", format=tarfile.GNU_FORMAT) as archive,
    ):
        for name in sorted(files):
            member = tarfile.TarInfo(name)
            member.size, member.mode = len(files[name]), 0o755 if name == PROGRAM else 0o644
            archive.addfile(member, io.BytesIO(files[name]))
    return buffer.getvalue()


def read_tar(data: bytes) -> Files:
    """The regular files, less any whose name would lead out of a folder."""
    files = {}
    with tarfile.open(fileobj=io.BytesIO(data)) as archive:
        for member in archive:
            name = member.name.removeprefix("./")
            is_inside = not name.startswith("/") and ".." not in name.split("/")
            if is_inside and member.isfile() and (content := archive.extractfile(member)):
                files[name] = content.read()
    return files


def write_out(files: Files, folder: Path) -> None:
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    (folder / PROGRAM).chmod(0o755)
