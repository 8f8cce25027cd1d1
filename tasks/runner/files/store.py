"""The one writer of files: every type reads, edits and replaces them here."""

import contextlib
import errno
import os
import stat
from typing import Any, Callable, Dict, Iterable, Optional, Tuple, TypeVar

from ..errors import Failure
from ..provider import Change, Outcome
from . import diffs, mounts, staging
from .backups import Backups
from .paths import Place, locate
from .rewrites import Rewrites

Parsed = TypeVar("Parsed")
# From a file's bytes, or None if it is missing, to what they should be; None leaves it alone.
Transform = Callable[[Optional[bytes]], Optional[bytes]]


def text_of(data: Optional[bytes]) -> str:
    """Bytes as text that `bytes_of` turns back into the same bytes, whatever their encoding."""
    return (data or b"").decode("utf-8", "surrogateescape")


def bytes_of(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


class FileStore:
    def __init__(self, backups: Backups) -> None:
        self._backups = backups
        self.keeps_backups = backups.are_on
        self._rewrites = Rewrites(backups.state_folder, backups.warn)
        self._parsed: Dict[Tuple[str, Any], Tuple[Optional[bytes], Any]] = {}
        # The engine opens the store only while it makes a change.
        self.writable = False

    def read(self, path: str) -> Optional[bytes]:
        """A file's bytes as they are now, through symlinks; None if it is missing."""
        try:
            with locate(path) as place, open(place.open(), "rb") as file:
                if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
                    raise Failure(f"{path} is not a regular file")
                whole = self._rewrites.unrestored.get(place.path)
                return file.read() if whole is None else whole
        except (FileNotFoundError, NotADirectoryError):
            return None
        except IsADirectoryError:
            raise Failure(f"{path} is a directory, not a file") from None

    def parsed(self, path: str, parse: Callable[[Optional[bytes]], Parsed]) -> Parsed:
        """`parse` of the file as it is now. Callers share the result, so never alter it."""
        data = self.read(path)
        known = self._parsed.get((path, parse))
        if known is None or known[0] != data:
            known = self._parsed[path, parse] = (data, parse(data))
        result: Parsed = known[1]
        return result

    def edit(
        self,
        path: str,
        transform: Transform,
        attribute: str,
        before: Any = None,
        after: Any = None,
        note: Optional[str] = None,
        **options: Any,
    ) -> Optional[Change]:
        """The change that `transform` makes to a file, if any. `options` are those of `write`."""
        old = self.read(path)
        new = transform(old)
        if new is None or new == old:
            return None

        def apply() -> None:
            current = self.read(path)
            wanted = new if current == old else transform(current)
            if wanted is not None and wanted != current:
                with locate(path) as place:
                    self.write(place, [wanted], edits=True, **options)

        def diff() -> str:
            # No context: the lines around may be another resource's secret.
            return diffs.unified(path, old, new, context=0)

        permissions = {name: options.get(name) for name in ("uid", "gid", "mode")}
        outcome = Outcome(os.path.realpath(path), "file", transform, **permissions)
        return Change(attribute, apply, before, after, note, diff, path, outcomes=[outcome])

    def write(
        self,
        place: Place,
        chunks: Iterable[bytes],
        *,
        uid: Optional[int] = None,
        gid: Optional[int] = None,
        mode: Optional[int] = None,
        validate: Optional[Callable[[Place], object]] = None,
        backup: bool = True,
        edits: bool = False,
    ) -> None:
        """Give a file new content. `validate` gets the staged file and raises to refuse it.

        It is renamed into place, unless that is not allowed or would miss a view of the file.
        `edits` says that it is still the same file, so its other hard links are to follow.
        """
        self._check_writable()
        try:
            self._rewrites.restore(place.path)
            old = place.status()
            old = old if old and stat.S_ISREG(old.st_mode) else None
            beside = old is None or staging.can_replace(place, old)
            with contextlib.ExitStack() as stack:
                stage = place if beside else stack.enter_context(self._rewrites.stage())
                permissions = (uid, gid, mode) if beside else (None, None, 0o600)
                content = stack.enter_context(staging.staged(stage, chunks, *permissions))
                if validate is not None:
                    with staging.staged_place(stage) as staged:
                        validate(staged)
                if backup:
                    self.back_up(place)
                # A large file is seldom edited afterwards, and is not worth hashing again.
                if edits or os.fstat(content).st_size <= diffs.LARGEST_DIFFED:
                    self._backups.note_written(place.path, content)
                if beside and not (old and _has_other_views(place, old, edits)) and _rename(place):
                    return
                staging.discard_staged(stage)
                self._rewrites.write(place, content, uid, gid, mode)
        finally:
            # A stream from the controller has to be finished before the next request.
            getattr(chunks, "close", lambda: None)()

    def back_up(self, place: Place, required: bool = False) -> None:
        """Keep the content of a regular file that is about to be replaced or removed.

        A `required` backup is kept even where it does not fit the limit.
        """
        self._check_writable()
        self._rewrites.restore(place.path)
        status = place.status()
        # A planted hard link's content lives on under its other name.
        if status is not None and stat.S_ISREG(status.st_mode) and not place.is_planted(status):
            self._backups.keep(place, required)

    def note_written(self, place: Place) -> None:
        """For a file that a program has just written for this run, which backed it up before."""
        with open(place.open(), "rb") as file:
            self._backups.note_written(place.path, file.fileno())

    def recover(self, preview: bool) -> None:
        """At the start of a run, undo any write in place that was cut short."""
        self._rewrites.restore_all(preview)

    def _check_writable(self) -> None:
        if not self.writable:
            raise Failure("the provider tried to write while it may only read")


def _has_other_views(place: Place, old: os.stat_result, edits: bool) -> bool:
    if edits:
        return old.st_nlink > 1 or mounts.is_mounted(place.path)
    if place.is_planted(old) or not mounts.is_mounted(place.path):
        return False
    try:
        with open(place.open(os.O_RDWR), "rb") as file:
            # A program or library may be in use, and would crash if it changed.
            return file.read(4) != b"\x7fELF"
    except OSError:
        return False


def _rename(place: Place) -> bool:
    """False for a mount point."""
    try:
        staging.rename_staged(place)
    except OSError as error:
        if error.errno != errno.EBUSY:
            raise
        return False
    return True
