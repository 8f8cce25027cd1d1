"""What is owed to a repository if the run ends while git is at work in it.

The note `Vcsrepo[PATH]` has `since`, the time at which the work began, and an entry for each step
that must be seen through. The modules that take those steps name the entries.
"""

import contextlib
import os
import time
from typing import Any, Iterator, List, Optional

from ...errors import Failure
from ...unfinished import UnfinishedWork
from .git import Git

# File systems keep coarser times than the clock.
_SLACK_SECONDS = 2


class Progress:
    def __init__(self, git: Git, record: Optional[UnfinishedWork]) -> None:
        """A repository that is only staged needs no record: a rerun begins it again."""
        self._git = git
        self._record = record
        self._key = f"Vcsrepo[{git.path}]"
        self._note = dict(record.get(self._key) or {}) if record else {}

    @property
    def was_cut_short(self) -> bool:
        return bool(self._note)

    def get(self, step: str) -> Any:
        return self._note.get(step)

    def owe(self, step: str, details: Any = True) -> None:
        self._note[step] = details
        self._store()

    def settle(self, step: str) -> None:
        if self._note.pop(step, None) is not None:
            self._store()

    def forget(self) -> None:
        self._note.clear()
        self._store()

    @contextlib.contextmanager
    def at_work(self) -> Iterator[None]:
        if "since" in self._note:
            self.clear_locks(self._note["since"])
        else:
            self.owe("since", time.time())
        try:
            yield
        except Failure:
            if self._git.was_killed or len(self._note) > 1:
                raise
            self.forget()
            raise
        if len(self._note) == 1:
            self.forget()

    def clear_locks(self, since: float) -> None:
        """Remove the locks that a killed git left. Older ones are not orch's."""
        locks = [
            os.path.join(folder, name)
            for folder, _, files in os.walk(self._git.data_folder())
            for name in files
            if name.endswith(".lock")
            and os.lstat(os.path.join(folder, name)).st_mtime >= since - _SLACK_SECONDS
        ]
        running = _gits_in(self._git.path) if locks else []
        if running:
            raise Failure(
                f"git is at work in {self._git.path} as process {running[0]}. "
                "Run again when it has ended"
            )
        for lock in locks:
            os.unlink(lock)

    def _store(self) -> None:
        if self._record and self._note:
            self._record.begin(self._key, dict(self._note))
        elif self._record:
            self._record.finish(self._key)


def _gits_in(path: str) -> List[str]:
    found = []
    for process in filter(str.isdigit, os.listdir("/proc") if os.path.isdir("/proc") else ()):
        with contextlib.suppress(OSError), open(f"/proc/{process}/comm", "rb") as name:
            is_git = name.read().startswith((b"git\n", b"git-"))
            if is_git and (os.readlink(f"/proc/{process}/cwd") + "/").startswith(path + "/"):
                found.append(process)
    return found
