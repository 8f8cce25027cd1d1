"""Taking away what is at a place, with the backups that the resource asks for."""

import os
import stat

from ...errors import Failure
from ...files.paths import Place
from ...host import Host
from ...provider import Resource
from .found import Found, kind_of, names_in


class Remover:
    def __init__(self, resource: Resource, host: Host) -> None:
        self._files = host.files
        self._backup = resource.get("backup", True)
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
        self._files.back_up(place)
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

    def remove(self, place: Place) -> None:
        """A directory goes with all that it holds. Symlinks are not followed."""
        if kind_of(place.status()) != "directory":
            self.back_up(place)
        self._remove(place, backed_up=True)

    def _remove(self, place: Place, backed_up: bool) -> None:
        status = place.status()
        if status is None:
            return
        if kind_of(status) != "directory":
            if self._backup and not backed_up:
                self._files.back_up(place)
            os.unlink(place.name, dir_fd=place.folder)
            return
        if place.path == "/" or status.st_dev != os.fstat(place.folder).st_dev:
            raise Failure(f"refusing to remove {place.path}: it is a mount point")
        for name in names_in(place):
            with place.child(name) as child:
                self._remove(child, backed_up=False)
        os.rmdir(place.name, dir_fd=place.folder)
