"""Backups and diffs of the files that Ruby providers write. The helper names each beforehand."""

import base64
import contextlib
import copy
import os
import stat
from typing import Any, Dict, NamedTuple, Optional, Sequence

from ..descriptions import OLD_SIDE_HIDDEN, Describer
from ..errors import Failure, describe
from ..files import diffs
from ..files.paths import locate
from ..host import Host
from ..privacy import is_closed_to_others
from ..provider import Change, Outcome, Resource


class _Old(NamedTuple):
    real_path: str
    content: Optional[bytes]
    was_closed: bool


class Writes:
    def __init__(
        self, host: Host, describer: Describer, wants_diffs: bool, shows_all: bool
    ) -> None:
        self._host = host
        self._describer = describer
        self._wants_diffs = wants_diffs
        self._shows_all = shows_all
        self._old: Dict[str, _Old] = {}

    def before(self, writing: Dict[str, Any]) -> Optional[str]:
        """Keep what a file holds. The result is the reason if it must not be written."""
        try:
            with locate(writing["path"], writing["follow"]) as place:
                if writing["backup"]:
                    self._host.files.back_up(place)
                self._old[writing["path"]] = self._look_at(place.path)
        except (FileNotFoundError, NotADirectoryError, PermissionError):
            pass  # The provider will meet the same error, and may expect it.
        except (Failure, OSError) as error:
            return describe(error)
        return None

    def after(self, resource: Resource, secret_files: Sequence[str]) -> Dict[str, str]:
        """What the report adds to the change that has just ended."""
        written, self._old = self._old, {}
        shown = ""
        for path, old in written.items():
            with contextlib.suppress(OSError, Failure), locate(old.real_path, False) as place:
                if _is_file(place.status()):
                    self._host.files.note_written(place)
            is_secret = bool(resource.sensitive) or path in secret_files
            if is_secret and os.path.exists(old.real_path):
                self._describer.places.add([old.real_path], [])
            shown += self._diff(resource, old, self._content(old.real_path), is_secret)
        return {"diff": shown} if shown else {}

    def foresee(self, resource: Resource, change: Change, file: Dict[str, Any]) -> None:
        """Complete a previewed change whose new content is known."""
        old, new = self._look_at(os.path.realpath(file["path"])), base64.b64decode(file["content"])
        change.outcomes = [Outcome(old.real_path, "file", lambda _: new)]
        shown = self._diff(resource, old, new, file["is_secret"])
        change.found.update({"diff": shown} if shown else {})

    def _look_at(self, path: str) -> _Old:
        return _Old(path, self._content(path), is_closed_to_others(path))

    def _content(self, path: str) -> Optional[bytes]:
        """As much as tells whether it can be compared. None for what is not a readable file."""
        if self._wants_diffs:
            with contextlib.suppress(OSError, Failure), locate(path, False) as place:
                if _is_file(place.status()):
                    with open(place.open(), "rb") as file:
                        return file.read(diffs.LARGEST_DIFFED + 1)
        return None

    def _diff(self, resource: Resource, old: _Old, new: Optional[bytes], is_secret: bool) -> str:
        if new == old.content and len(new or b"") <= diffs.LARGEST_DIFFED:
            return ""
        if old.was_closed and not self._shows_all:
            return OLD_SIDE_HIDDEN
        # Under another type's name, since the new lines may have been built from the old ones.
        writer = copy.copy(resource)
        writer.type, writer.sensitive = "ruby", ["content"] if is_secret else resource.sensitive
        # No context: the lines around may be another resource's secret.
        text = diffs.unified(old.real_path, old.content, new, context=0)
        change = Change("content", lambda: None, diff=lambda: text, path=old.real_path)
        shown: str = self._describer.describe(writer, change)["diff"]
        return shown


def _is_file(status: Optional[os.stat_result]) -> bool:
    return status is not None and stat.S_ISREG(status.st_mode)
