"""What was made of a module's file, kept between runs in the user's cache folder.

An entry is named and encrypted by a hash of all that it was made from. So an edit cannot go
unseen, damage shows as a miss, and a password in a manifest is of use only to who has the manifest.
Whatever goes wrong here, the caller does the work itself.
"""

import hashlib
import os
import re
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

import platformdirs
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from orchestrator.language import LOADED_AT

_FOLDER = "parsed-1"
_MOST_BYTES = 128 << 20
_LARGEST_ENTRY = _MOST_BYTES // 8
_BLOCK = 4096
_DAY = 86_400
_KEPT_UNUSED_SECONDS = 30 * _DAY
_NONCE_SIZE = 12
_OWN_FILE = re.compile(r"[0-9a-f]{64}(\.[0-9a-f]+)?")


@cache
def code_version(*patterns: str) -> bytes | None:
    """A hash of these files of orch's language. None if they are missing, or were just upgraded."""
    digest = hashlib.sha256()
    for pattern in patterns:
        try:
            paths = sorted(Path(__file__).parent.glob(pattern))
            digest.update(b"".join(path.read_bytes() for path in paths))
            if not paths or any(path.stat().st_ctime > LOADED_AT for path in paths):
                return None
        except OSError:
            return None
    return digest.digest()


class Entry:
    def __init__(self, version: bytes, kind: str, text: str) -> None:
        made_from = b"\0".join([version, kind.encode(), text.encode(errors="surrogatepass")])
        digest = hashlib.sha512(made_from).digest()
        self._name, self._cipher = digest[:32].hex(), AESGCM(digest[32:])

    def read(self) -> bytes | None:
        with suppress(OSError, InvalidTag, ValueError), _opened(_folder()) as folder:
            with open(
                os.open(self._name, os.O_RDONLY | os.O_NONBLOCK, dir_fd=folder), "rb"
            ) as file:
                data = file.read(_LARGEST_ENTRY)
                if os.fstat(file.fileno()).st_mtime < time.time() - _DAY:
                    with suppress(OSError):
                        os.utime(file.fileno())
            return self._cipher.decrypt(data[:_NONCE_SIZE], data[_NONCE_SIZE:], None)
        return None

    def write(self, data: bytes) -> None:
        nonce = os.urandom(_NONCE_SIZE)
        sealed = nonce + self._cipher.encrypt(nonce, data, None)
        if len(sealed) > _LARGEST_ENTRY:
            return
        staged = f"{self._name}.{nonce.hex()}"
        with suppress(OSError):
            _create(path := _folder())
            _prune(path, today=int(time.time() // _DAY))
            with _opened(path) as folder:
                flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
                with open(os.open(staged, flags, 0o600, dir_fd=folder), "wb") as file:
                    file.write(sealed)
                os.replace(staged, self._name, src_dir_fd=folder, dst_dir_fd=folder)


def _folder() -> Path:
    if chosen := os.environ.get("ORCH_PARSE_CACHE"):
        return Path(chosen, _FOLDER)
    with suppress(RuntimeError):
        if (usual := platformdirs.user_cache_path("orch")).is_absolute():
            return usual / _FOLDER
    raise FileNotFoundError("this user has no home")


def _create(path: Path) -> None:
    nearest = next(each for each in (path, *path.absolute().parents) if each.exists())
    # Under sudo, HOME may be the user's, who could not write in what root made there.
    if os.geteuid() == 0 and nearest.stat().st_uid != 0:
        raise PermissionError
    path.mkdir(0o700, parents=True, exist_ok=True)


@contextmanager
def _opened(path: Path) -> Iterator[int]:
    """Only if nobody else can write there: what is read from it is run as root on targets."""
    folder = os.open(path, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        status = os.fstat(folder)
        if status.st_uid != os.geteuid() or status.st_mode & (stat.S_IWGRP | stat.S_IWOTH):
            raise PermissionError
        yield folder
    finally:
        os.close(folder)


@cache
def _prune(path: Path, today: int) -> None:
    """Once for each process and day, before it first adds anything."""
    with _opened(path) as folder:
        found = []
        for name in filter(_OWN_FILE.fullmatch, os.listdir(folder)):
            with suppress(FileNotFoundError):
                status = os.stat(name, dir_fd=folder, follow_symlinks=False)
                found.append((status.st_mtime, status.st_size + _BLOCK, name))
        total = 0
        for used, size, name in sorted(found, reverse=True):
            total += size
            if total > _MOST_BYTES or used < today * _DAY - _KEPT_UNUSED_SECONDS:
                with suppress(OSError):
                    os.unlink(name, dir_fd=folder)
