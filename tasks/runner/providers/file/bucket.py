"""A local filebucket, in Puppet's layout: `1/2/3/4/5/6/7/8/SHA256/` has `contents` and `paths`."""

import contextlib
import os
from typing import Callable, Iterable

from ...files import staging
from ...files.paths import locate
from ...files.store import FileStore, bytes_of
from .found import digest


def keep_in_bucket(
    files: FileStore, bucket: str, path: str, chunks: Callable[[], Iterable[bytes]]
) -> None:
    sha256 = digest(chunks())
    folder = "/"
    for name in (*filter(None, bucket.split("/")), *sha256[:8], sha256):
        folder = os.path.join(folder, name)
        with locate(folder) as place, contextlib.suppress(FileExistsError):
            os.mkdir(
                place.name, 0o750 if len(folder) >= len(bucket) else 0o755, dir_fd=place.folder
            )
    with locate(os.path.join(folder, "contents")) as place:
        if place.status() is None:
            staging.replace(place, chunks(), mode=0o400)
    listed = files.read(os.path.join(folder, "paths")) or b""
    if bytes_of(path) not in listed.split(b"\n"):
        with locate(os.path.join(folder, "paths")) as place:
            staging.replace(place, [listed, bytes_of(path), b"\n"], mode=0o640)
