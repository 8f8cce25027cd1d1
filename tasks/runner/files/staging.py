"""Replacing a file in one step, so that no reader and no crash ever finds half of it."""

import contextlib
import errno
import os
import stat
from typing import Iterable, Iterator, Optional

from ..errors import Failure
from .paths import Place

# These describe the old content, and would be wrong for the new.
_CONTENT_BOUND_ATTRIBUTES = ("security.ima", "security.evm")


def staged_name(name: str) -> str:
    """Always the same, so that the next write clears what a killed runner left."""
    return "." + os.fsdecode(os.fsencode(name)[:200]) + ".orch-new"


def write_all(descriptor: int, data: bytes) -> None:
    rest = memoryview(data)
    while rest:
        rest = rest[os.write(descriptor, rest) :]


def read_chunks(descriptor: int) -> Iterable[bytes]:
    os.lseek(descriptor, 0, os.SEEK_SET)
    return iter(lambda: os.read(descriptor, 1 << 18), b"")


def replace(
    place: Place,
    chunks: Iterable[bytes],
    uid: Optional[int] = None,
    gid: Optional[int] = None,
    mode: Optional[int] = None,
) -> None:
    """Stage, sync and rename. What is not given is kept from the old file."""
    with staged(place, chunks, uid, gid, mode):
        rename_staged(place)


def staged_place(place: Place) -> Place:
    name = staged_name(place.name)
    return Place(os.dup(place.folder), name, os.path.join(os.path.dirname(place.path), name))


def can_replace(place: Place, old: os.stat_result) -> bool:
    """Whether this user can put a new file there, with the old one's owner and group."""
    groups = (os.getegid(), *os.getgroups())
    can_give = os.geteuid() == 0 or (old.st_uid == os.geteuid() and old.st_gid in groups)
    return can_give and os.access(".", os.W_OK, dir_fd=place.folder)


@contextlib.contextmanager
def staged(
    place: Place,
    chunks: Iterable[bytes],
    uid: Optional[int] = None,
    gid: Optional[int] = None,
    mode: Optional[int] = None,
) -> Iterator[int]:
    """The new file, open and complete under its staged name, which goes when the block ends."""
    old = place.status()
    if old is not None and not stat.S_ISREG(old.st_mode):
        old = None
    name = staged_name(place.name)
    try:
        discard_staged(place)
    except OSError as error:
        if error.errno == errno.EROFS:
            error.filename = place.path
        raise
    # A new file without a mode gets what the umask or the folder's default ACL gives.
    first_mode = 0o666 if old is None and mode is None else 0o600
    descriptor = _open_unnamed(place, first_mode)
    unnamed = descriptor is not None
    if descriptor is None:
        flags = os.O_RDWR | os.O_CREAT | os.O_EXCL
        descriptor = os.open(name, flags, first_mode, dir_fd=place.folder)
    try:
        for chunk in chunks:
            write_all(descriptor, chunk)
        _set_metadata(descriptor, place, old, uid, gid, mode)
        os.fsync(descriptor)
        if unnamed:
            source = f"/proc/self/fd/{descriptor}"
            os.link(source, name, dst_dir_fd=place.folder, follow_symlinks=True)
        yield descriptor
    finally:
        os.close(descriptor)
        discard_staged(place)


def rename_staged(place: Place) -> None:
    name = staged_name(place.name)
    os.rename(name, place.name, src_dir_fd=place.folder, dst_dir_fd=place.folder)
    _sync_folder(place)


def discard_staged(place: Place) -> None:
    name = staged_name(place.name)
    with contextlib.suppress(FileNotFoundError):
        try:
            os.unlink(name, dir_fd=place.folder)
        except IsADirectoryError:
            os.rmdir(name, dir_fd=place.folder)


def _open_unnamed(place: Place, mode: int) -> Optional[int]:
    """A file with no name leaves nothing behind, however the runner ends."""
    if hasattr(os, "O_TMPFILE") and os.path.isdir("/proc/self/fd"):
        with contextlib.suppress(OSError):
            return os.open(".", os.O_TMPFILE | os.O_RDWR, mode, dir_fd=place.folder)
    return None


def _set_metadata(
    descriptor: int,
    place: Place,
    old: Optional[os.stat_result],
    uid: Optional[int],
    gid: Optional[int],
    mode: Optional[int],
) -> None:
    staged = os.fstat(descriptor)
    kept = old or staged
    owner = (kept.st_uid if uid is None else uid, kept.st_gid if gid is None else gid)
    if owner != (staged.st_uid, staged.st_gid):
        try:
            os.fchown(descriptor, *owner)
        except PermissionError:
            raise Failure(f"{place.path}: not permitted to give it its owner and group") from None
    if old is not None:
        _copy_extended_attributes(place, descriptor)
    os.fchmod(descriptor, stat.S_IMODE(kept.st_mode) if mode is None else mode)


def _copy_extended_attributes(place: Place, descriptor: int) -> None:
    if not hasattr(os, "listxattr"):
        return
    source = place.open()
    try:
        names = os.listxattr(source)
        # The folder's default ACL must not add to what the old file allowed.
        if "system.posix_acl_access" in set(os.listxattr(descriptor)) - set(names):
            os.removexattr(descriptor, "system.posix_acl_access")
        for name in names:
            if name not in _CONTENT_BOUND_ATTRIBUTES:
                os.setxattr(descriptor, name, os.getxattr(source, name))
    except OSError as error:
        if error.errno != errno.ENOTSUP:
            raise
    finally:
        os.close(source)


def _sync_folder(place: Place) -> None:
    # Some file systems cannot sync a folder, and the rename has happened either way.
    with contextlib.suppress(OSError):
        folder = os.open(".", os.O_RDONLY, dir_fd=place.folder)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
