"""Replacing a file in one step, so that no reader and no crash ever finds half of it."""

import contextlib
import errno
import os
import signal
import stat
from typing import Callable, Iterable, Optional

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
    approve: Optional[Callable[[str], object]] = None,
) -> None:
    """Stage, sync, approve and rename. What is not given is kept from the old file.

    `approve` gets the staged file's path, and raises to leave the old file as it is.
    """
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
        if approve is not None:
            approve(os.path.join(os.path.dirname(place.path), name))
        try:
            os.rename(name, place.name, src_dir_fd=place.folder, dst_dir_fd=place.folder)
        except OSError as error:
            if error.errno != errno.EBUSY:
                raise
            _overwrite_mount_point(descriptor, place)
    finally:
        os.close(descriptor)
        discard_staged(place)
    _sync_folder(place)


def discard_staged(place: Place) -> None:
    with contextlib.suppress(FileNotFoundError):
        os.unlink(staged_name(place.name), dir_fd=place.folder)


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


def _overwrite_mount_point(staged: int, place: Place) -> None:
    """A file that is mounted, as /etc/hosts is in a container, can only be written in place."""
    status = os.fstat(staged)
    descriptor = place.open(os.O_WRONLY)
    held = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGTERM, signal.SIGHUP, signal.SIGINT})
    try:
        _reserve(descriptor, status.st_size)
        for chunk in read_chunks(staged):
            write_all(descriptor, chunk)
        os.ftruncate(descriptor, status.st_size)
        os.fchown(descriptor, status.st_uid, status.st_gid)
        os.fchmod(descriptor, stat.S_IMODE(status.st_mode))
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
        signal.pthread_sigmask(signal.SIG_SETMASK, held)


def _reserve(descriptor: int, size: int) -> None:
    """Find out that the disk is full while the old content is still whole."""
    old_size = os.fstat(descriptor).st_size
    if size > old_size and hasattr(os, "posix_fallocate"):
        try:
            os.posix_fallocate(descriptor, old_size, size - old_size)
        except OSError as error:
            os.ftruncate(descriptor, old_size)
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise


def _sync_folder(place: Place) -> None:
    # Some file systems cannot sync a folder, and the rename has happened either way.
    with contextlib.suppress(OSError):
        folder = os.open(".", os.O_RDONLY, dir_fd=place.folder)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
