"""Taking away what is at a place, with the backups that the resource asks for."""

import os
import stat

from ...errors import Failure, Unusable
from ...files import mounts
from ...files.paths import Place
from ...host import Host
from ...provider import Resource
from .bucket import keep_in_bucket
from .found import Found, kind_of, names_in


class Remover:
    def __init__(self, resource: Resource, host: Host) -> None:
        self._files = host.files
        self._backup = resource.get("backup", True)
        # The store is then the only copy, and the manifest has asked for one.
        self._required = resource.get("backup") is True
        self._bucket = resource.get("bucket")
        self._previewed = host.previewed if resource.noop else []
        self.suffix: str = self._backup if isinstance(self._backup, str) else ""

    def back_up(self, place: Place) -> None:
        status = place.status()
        if (
            not self._backup
            or status is None
            or kind_of(status) != "file"
            or place.is_planted(status)
        ):
            return
        self._store(place, status)
        if self.suffix:
            name, path = place.name + self.suffix, place.path + self.suffix
            with Place(os.dup(place.folder), name, path) as copy:
                self._files.write(
                    copy,
                    Found(place.path, status).chunks(),
                    uid=status.st_uid,
                    gid=status.st_gid,
                    mode=stat.S_IMODE(status.st_mode) & 0o777,
                    backup=False,
                )

    def _store(self, place: Place, status: os.stat_result) -> None:
        self._files.back_up(place, self._required)
        if self._bucket and kind_of(status) == "file" and not place.is_planted(status):
            keep_in_bucket(self._files, self._bucket, place.path, Found(place.path, status).chunks)

    def refusal(self, message: str) -> Exception:
        """What to raise, while reading, for a mount that is in the way."""
        may_go = any(resource.type == "mount" for resource, _ in self._previewed)
        return Unusable(message) if may_go else Failure(message)

    def check_mounts(self, path: str) -> None:
        try:
            mounts.refuse_mounts_in(path)
        except Failure as failure:
            raise self.refusal(str(failure)) from None

    def remove(self, place: Place) -> None:
        """A directory goes with all that it holds. Symlinks are not followed."""
        if kind_of(place.status()) != "directory":
            self.back_up(place)
        else:
            mounts.refuse_mounts_in(place.path)
            if self.suffix and names_in(place):
                self._set_aside(place)
        self._remove(place, backed_up=True)

    def _set_aside(self, place: Place) -> None:
        with Place(
            os.dup(place.folder), place.name + self.suffix, place.path + self.suffix
        ) as copy:
            if kind_of(copy.status()) == "directory":
                raise Failure(f"cannot back up {place.path}: remove the earlier {copy.path}")
            self._remove(copy, backed_up=False)
            os.rename(place.name, copy.name, src_dir_fd=place.folder, dst_dir_fd=copy.folder)

    def _remove(self, place: Place, backed_up: bool) -> None:
        status = place.status()
        if status is None:
            return
        if kind_of(status) != "directory":
            if self._backup and not backed_up:
                self._store(place, status)
            os.unlink(place.name, dir_fd=place.folder)
            return
        if place.path == "/" or status.st_dev != os.fstat(place.folder).st_dev:
            # A mount that came after the check, or a subvolume, which the table does not list.
            raise Failure(f"refusing to remove {place.path}: it is a file system of its own")
        for name in names_in(place):
            with place.child(name) as child:
                self._remove(child, backed_up=False)
        os.rmdir(place.name, dir_fd=place.folder)
