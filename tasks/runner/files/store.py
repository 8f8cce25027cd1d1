"""The one writer of files: every type reads, edits and replaces them here."""

import os
import stat
from typing import Any, Callable, Dict, Iterable, Optional, Tuple, TypeVar

from ..errors import Failure
from ..provider import Change
from . import diffs, staging
from .backups import Backups
from .paths import Place, locate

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
        self._parsed: Dict[Tuple[str, Any], Tuple[Optional[bytes], Any]] = {}
        # The engine opens the store only while it makes a change.
        self.writable = False

    def read(self, path: str) -> Optional[bytes]:
        """A file's bytes as they are now, through symlinks; None if it is missing."""
        try:
            with locate(path) as place, open(place.open(), "rb") as file:
                if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
                    raise Failure(f"{path} is not a regular file")
                return file.read()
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
                    self.write(place, [wanted], **options)

        def diff() -> str:
            # No context: the lines around may be another resource's secret.
            return diffs.unified(path, old, new, context=0)

        return Change(attribute, apply, before, after, note, diff, path)

    def write(
        self,
        place: Place,
        chunks: Iterable[bytes],
        *,
        uid: Optional[int] = None,
        gid: Optional[int] = None,
        mode: Optional[int] = None,
        validate: Optional[Callable[[str], object]] = None,
        backup: bool = True,
    ) -> None:
        """Replace a file whole. `validate` gets the staged file's path and raises to refuse it."""
        self._check_writable()

        def approve(staged: str) -> None:
            if validate is not None:
                validate(staged)
            if backup:
                self.back_up(place)

        try:
            staging.replace(place, chunks, uid, gid, mode, approve)
        finally:
            # A stream from the controller has to be finished before the next request.
            getattr(chunks, "close", lambda: None)()

    def back_up(self, place: Place) -> None:
        """Keep the content of a regular file that is about to be replaced or removed."""
        self._check_writable()
        status = place.status()
        # A planted hard link's content lives on under its other name.
        if status is not None and stat.S_ISREG(status.st_mode) and not place.is_planted(status):
            self._backups.keep(place)

    def _check_writable(self) -> None:
        if not self.writable:
            raise Failure("the provider tried to write while it may only read")
