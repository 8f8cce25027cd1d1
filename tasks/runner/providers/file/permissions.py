"""The owner, group, mode and label that one path should have."""

import contextlib
import os
import stat
from functools import partial
from typing import Callable, Iterator, List, Optional, Tuple, Union

from ... import accounts
from ...errors import Failure, Unusable
from ...files.paths import Place
from ...host import Host
from ...provider import Change, Outcome, Resource
from . import labels, modes
from .found import Found, kind_of
from .sources import FileSource

# The id of an account that does not exist yet. Only a preview sees it.
_NOT_YET = -2
# It needs no right to read, and opens links and devices without touching them. A Python that was
# built for old systems lacks the name.
_O_PATH = getattr(os, "O_PATH", 0o10000000)


def _has_proc() -> bool:
    return os.path.isdir("/proc/self/fd")


@contextlib.contextmanager
def _pinned(place: Place, kind: str) -> Iterator[Union[int, str]]:
    """A handle on what is at a place now, which no rename or symlink can redirect."""
    by_path = _has_proc()
    descriptor = place.open(_O_PATH if by_path else os.O_RDONLY)
    try:
        if kind_of(os.fstat(descriptor)) != kind:
            raise Failure(f"{place.path} was replaced during the run")
        yield f"/proc/self/fd/{descriptor}" if by_path else descriptor
    finally:
        os.close(descriptor)


class Permissions:
    """`uid`, `gid` and `mode` are None where they are not managed."""

    def __init__(
        self, resource: Resource, host: Host, found: Found, kind: str, source: Optional[FileSource]
    ) -> None:
        self._resource = resource
        self._host = host
        self._found = found
        self._kind = kind
        old = self._old = found.status if found.kind == kind else None
        self.uid = self._account("owner", accounts.uid_of, old.st_uid if old else None)
        self.gid = self._account("group", accounts.gid_of, old.st_gid if old else None)
        written = resource.get("mode")
        use = resource.get("source_permissions")
        if (
            source
            and source.permissions
            and (use == "use" or (use == "use_when_creating" and not old))
        ):
            uid, gid, mode = source.permissions
            written = written or f"{mode:o}"
            if os.geteuid() == 0:
                self.uid = uid if self.uid is None else self.uid
                self.gid = gid if self.gid is None else self.gid
        self.mode = None if kind == "link" else self._mode(written)
        self._label = labels.wanted(resource, host, found.path, kind)

    def _account(
        self, attribute: str, look_up: Callable[[str], int], current: Optional[int]
    ) -> Optional[int]:
        """Any of the names will do; the first that exists is the one to set."""
        ids, missing = [], []
        for name in self._resource.get(attribute, ()):
            try:
                ids.append(self._host.cached(f"file {attribute} {name}", partial(look_up, name)))
            except Unusable as error:
                missing.append(error)
        if ids or not missing:
            return current if current in ids else next(iter(ids), None)
        if not (self._resource.noop and self._host.previewed):
            raise missing[0]
        notice = f"{missing[0]} yet"
        if all(log["message"] != notice for log in self._resource.logs):
            self._resource.log(notice)
        return _NOT_YET

    def _mode(self, written: Optional[str]) -> Optional[int]:
        old, is_directory = self._old, self._kind == "directory"
        current = stat.S_IMODE(old.st_mode) if old else 0o755 if is_directory else 0o644
        if old and not is_directory and current & 0o6000 and self._changes_hands(old):
            # A program must not start to run as its new owner unless the mode says so.
            current &= ~0o6000
            written = written or f"{current:o}"
        return None if written is None else modes.resolve(written, current, is_directory)

    def _changes_hands(self, status: os.stat_result) -> bool:
        return self.uid not in (None, status.st_uid) or self.gid not in (None, status.st_gid)

    def changes(self) -> List[Change]:
        """What differs in something that exists. Making any one of them makes them all."""
        old, found = self._old, self._found
        if old is None:
            return []
        differences = []
        for attribute, before, after, name_of in (
            ("owner", old.st_uid, self.uid, accounts.user_name),
            ("group", old.st_gid, self.gid, accounts.group_name),
        ):
            if after is not None and after != before:
                name = self._resource[attribute][0] if after == _NOT_YET else name_of(after)
                differences.append((attribute, name_of(before), name))
        if self.mode not in (None, stat.S_IMODE(old.st_mode)):
            differences.append(("mode", f"{stat.S_IMODE(old.st_mode):04o}", f"{self.mode:04o}"))
        if self._label:
            with found.place() as place, _pinned(place, self._kind) as file:
                label = labels.read(file)
            differences += [
                (part, label.get(part, "absent"), value)
                for part, value in self._label.items()
                if label.get(part) != value
            ]

        def apply() -> None:
            with found.place() as place:
                self.give(place)

        return [
            Change(name, apply, was, now, path=found.path, outcomes=[self.outcome()])
            for name, was, now in differences
        ]

    def outcome(self, source: Optional[FileSource] = None) -> Outcome:
        """What is left at the path: a copy of `source`, or else what is there."""
        path, permissions = self._found.path, (self.uid, self.gid, self.mode)
        if source is None:
            return Outcome(path, None, None, None, *permissions)
        content = (lambda _: b"".join(source.chunks())) if self._kind == "file" else None
        return Outcome(path, self._kind, content, source.target or None, *permissions)

    def give(self, place: Place) -> None:
        if self._kind == "link" and not _has_proc():
            os.chown(place.name, *self._ids(), dir_fd=place.folder, follow_symlinks=False)
            return
        with _pinned(place, self._kind) as file:
            place.refuse_planted(os.stat(file))
            try:
                self._give(file)
            except OSError as error:
                error.filename = self._found.path
                raise

    def _give(self, file: Union[int, str]) -> None:
        status = os.stat(file)
        if self._changes_hands(status):
            if self.mode is not None:
                # In between, neither the old owners nor the new get more than they are due.
                os.chmod(file, status.st_mode & self.mode)
            os.chown(file, *self._ids())
            status = os.stat(file)
        if self.mode is not None and self.mode != stat.S_IMODE(status.st_mode):
            os.chmod(file, self.mode)
        if self._label:
            labels.write(file, self._label)

    def _ids(self) -> Tuple[int, int]:
        return -1 if self.uid is None else self.uid, -1 if self.gid is None else self.gid
