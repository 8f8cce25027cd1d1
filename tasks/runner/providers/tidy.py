"""Removing files by name, age or size. orchestrator/catalog/types/tidy.py describes the step."""

import contextlib
import errno
import os
import re
import time
from typing import List, Tuple

from .. import state
from ..errors import Failure
from ..files import mounts
from ..provider import Change, Outcome, Provider
from .file.found import Found, find, kind_of
from .file.removal import Remover
from .file.tree import spared_paths


class Tidy(Provider):
    changes_are_independent = True

    def changes(self) -> List[Change]:
        resource = self.resource
        self._now = int(time.time())
        self._spared, self._their_folders = spared_paths(
            [*resource["spared"], state.state_folder()]
        )
        self._limit = float("inf") if resource["recurse"] is True else int(resource["recurse"])
        top = find(resource["path"])
        self._mounts = set(mounts.mounts_in(top.path)) if top.kind == "directory" else set()
        staying, changes = set(), []
        for found, is_entered in reversed(self._walk(top)):
            if found.path not in staying and self._is_unwanted(found):
                changes.append(self._removal(found, is_entered))
            else:
                staying.add(os.path.dirname(found.path))
        return changes

    def _walk(self, top: Found) -> List[Tuple[Found, bool]]:
        """All that is looked at, a directory before what it holds, and whether it was entered."""
        seen: List[Tuple[Found, bool]] = []
        pending, most = [(top, 0)], self.resource["max_files"]
        own = os.path.realpath(state.state_folder())
        while pending:
            found, depth = pending.pop()
            is_entered = found.kind == "directory" and depth < self._limit and found.path != own
            if is_entered and depth and found.path in self._mounts:
                self.resource.log(f"{found.path} is a mount point, and is left alone")
                is_entered = False
            if is_entered:
                with contextlib.suppress(FileNotFoundError):
                    pending += [(found.child(name), depth + 1) for name in found.names()]
                # Puppet too reads a directory's atime after its own listing has renewed it.
                found = find(found.path)
            seen.append((found, is_entered))
            if 0 < most < len(seen) + len(pending) - 1:
                raise Failure(f"the directory has more than `max_files` ({most}) entries")
        return seen

    def _is_unwanted(self, found: Found) -> bool:
        resource, status = self.resource, found.status
        if status is None or found.kind == "device" or found.path in self._mounts:
            return False
        if found.path in self._spared or found.path in self._their_folders:
            return False
        if found.kind == "directory":
            inside = found.path + "/"
            if not resource["rmdirs"] or any(point.startswith(inside) for point in self._mounts):
                return False
        if not re.match(resource.get("matches", ""), os.path.basename(found.path)):
            return False
        age = max(0, self._now - int(getattr(status, "st_" + resource["type"])))
        measured = (("age", age), ("size", status.st_size))
        tests = [value >= resource[name] for name, value in measured if name in resource.params]
        return any(tests) or not tests

    def _removal(self, found: Found, is_entered: bool) -> Change:
        def apply() -> None:
            # Such files come and go while orch works.
            with contextlib.suppress(FileNotFoundError), found.place() as place:
                if kind_of(place.status()) not in (found.kind, "absent"):
                    raise Failure(f"{found.path} was replaced during the run")
                if not is_entered:
                    Remover(self.resource, self.host).remove(place)
                    return
                try:
                    os.rmdir(place.name, dir_fd=place.folder)
                except OSError as error:
                    if error.errno != errno.ENOTEMPTY:
                        raise
                    self.resource.log(f"{found.path} stays after all: it is no longer empty")

        gone = Outcome(found.path, "absent")
        return Change("ensure", apply, found.kind, "absent", path=found.path, outcomes=[gone])


provider = Tidy
