"""Archives from the controller, unpacked by hash in the state folder.

Format 1: `ruby-1` has a folder for each archive, named by its hash, with `runtime-` in front for a
portable runtime. It gets that name only once it is complete, and its time is that of its last use.
"""

import contextlib
import hashlib
import os
import time
from typing import Any, Dict, List, Optional

from .. import state
from ..channel import Channel
from ..errors import Failure, describe
from . import archives, folders
from .folders import Held

Archive = Dict[str, Any]  # "sha256" and "size"

_FOLDER = "ruby-1"
_RUNTIME = "runtime-"
# Two, so that two controllers with different runtimes do not take turns to send them.
_MOST_RUNTIMES = 2
_MOST_OTHERS = 200
_KEPT_SECONDS = 30 * 24 * 3600


def cache_folder() -> str:
    return os.path.join(state.state_folder(), _FOLDER)


class Cache:
    """With `keep=False`, what is cached is used, and what is not is removed again by `close`."""

    def __init__(self, channel: Channel, keep: bool) -> None:
        self._channel = channel
        self._keep = keep
        self._folder = cache_folder()
        self._entries: Dict[str, Held] = {}
        self._temporary: List[Held] = []
        self._scratch: Optional[Held] = None
        self._has_swept = False

    def folders(self, wanted: List[Archive]) -> List[str]:
        """Where each archive is unpacked. All that are missing come in one exchange."""
        return self._provide(wanted, "")

    def runtime_folder(self, archive: Archive) -> str:
        """The same for a portable runtime, whose programs must be allowed to run."""
        return self._provide([archive], _RUNTIME)[0]

    def may_add_to(self, folder: str) -> bool:
        """Whether it is worth writing beside these files, and this runner may leave something."""
        return self._keep and not any(folder.startswith(held.path) for held in self._temporary)

    def scratch(self) -> str:
        """A private folder for this runner, which `close` removes."""
        if self._scratch is None:
            self._scratch = self._make_temporary(None, for_programs=False)
        return self._scratch.path

    def close(self) -> None:
        if self._keep and self._entries:
            self._prune()
        for held in self._temporary:
            held.remove()
        for held in self._entries.values():
            if held not in self._temporary:
                held.release()
        self._entries, self._temporary, self._scratch = {}, [], None

    def _provide(self, wanted: List[Archive], prefix: str) -> List[str]:
        self._sweep()
        digests = [archive["sha256"] for archive in wanted]
        missing = [each for each in dict.fromkeys(digests) if not self._find(prefix + each)]
        if missing:
            self._channel.send({"event": "need", "contents": missing})
            # All must leave the channel before any can fail.
            received = [b"".join(self._channel.receive_chunks()) for _ in missing]
            for digest, data in zip(missing, received):
                if hashlib.sha256(data).hexdigest() != digest:
                    raise Failure("an archive of Ruby code arrived damaged: run again")
                self._entries[prefix + digest] = self._store(prefix + digest, data)
        return [os.path.join(self._entries[prefix + each].path, archives.FILES) for each in digests]

    def _find(self, name: str) -> bool:
        if name not in self._entries:
            held = self._hold_intact(name)
            if held is None:
                return False
            self._entries[name] = held
            if self._keep:
                with contextlib.suppress(OSError):
                    os.utime(held.path)
        return True

    def _hold_intact(self, name: str) -> Optional[Held]:
        if not (state.is_private(self._folder) and self._can_hold(name)):
            return None
        held = folders.hold(os.path.join(self._folder, name))
        if held and not archives.is_intact(held.path):
            held.release()
            return None
        return held

    def _can_hold(self, name: str) -> bool:
        return not name.startswith(_RUNTIME) or folders.allows_programs(self._folder)

    def _store(self, name: str, data: bytes) -> Held:
        if self._keep:
            try:
                return self._store_for_good(name, data)
            except OSError as error:
                message = (
                    f"Ruby code cannot be kept in {self._folder} ({error.strerror or error}), "
                    "so every run sends it again. ORCH_STATE_DIR on the target moves that folder."
                )
                self._channel.send({"event": "warning", "message": message}, urgent=False)
        return self._make_temporary(data, for_programs=name.startswith(_RUNTIME))

    def _store_for_good(self, name: str, data: bytes) -> Held:
        state.make_folder(os.path.dirname(self._folder))
        os.makedirs(self._folder, 0o700, exist_ok=True)
        if not state.is_private(self._folder):
            raise OSError("it is open to other users")
        if not self._can_hold(name):
            raise OSError("its file system is mounted noexec")
        if name.startswith(_RUNTIME):
            self._remove_old(_RUNTIME, _MOST_RUNTIMES - 1)
        held = _unpacked_in(self._folder, data)
        path = os.path.join(self._folder, name)
        try:
            # Another runner may have been faster, and be running its copy by now.
            theirs = self._hold_intact(name)
            if theirs is None:
                if os.path.lexists(path) and not archives.is_intact(path):
                    os.rename(path, folders.temporary_name(self._folder))
                os.rename(held.path, path)
                held.path = path
                folders.sweep(self._folder)
                return held
        except OSError:
            theirs = self._hold_intact(name)
        if theirs is None:
            self._temporary.append(held)
            return held
        held.remove()
        return theirs

    def _make_temporary(self, data: Optional[bytes], for_programs: bool) -> Held:
        self._sweep()
        causes = []
        for place in folders.temporary_places():
            try:
                if for_programs and not folders.allows_programs(place):
                    raise OSError("mounted noexec")
                held = folders.make_temporary(place) if data is None else _unpacked_in(place, data)
            except OSError as error:
                causes.append(f"{place}: {error.strerror or describe(error)}")
            else:
                self._temporary.append(held)
                return held
        raise Failure(
            f"no temporary folder can take Ruby code ({'; '.join(causes) or 'none is writable'}). "
            "Make room, or set TMPDIR on the target."
        )

    def _sweep(self) -> None:
        if not self._has_swept:
            self._has_swept = True
            for place in (self._folder, *folders.temporary_places()):
                folders.sweep(place)

    def _prune(self) -> None:
        if state.is_private(self._folder):
            self._remove_old(_RUNTIME, _MOST_RUNTIMES)
            self._remove_old("", _MOST_OTHERS)

    def _remove_old(self, prefix: str, most: int) -> None:
        used = {}
        for name in folders.names_in(self._folder):
            if name.startswith(prefix) and len(name) == len(prefix) + 64:
                with contextlib.suppress(OSError):
                    used[name] = os.lstat(os.path.join(self._folder, name)).st_mtime
        for rank, name in enumerate(sorted(used, key=lambda name: -used[name])):
            if rank >= most or used[name] < time.time() - _KEPT_SECONDS:
                remove_entry(os.path.join(self._folder, name))


def remove_entry(path: str) -> bool:
    """False if a runner is using it."""
    held = folders.hold(path, alone=True)
    if held is None:
        return False
    # Renamed first, so that half of it is never found under its name.
    with contextlib.suppress(OSError):
        aside = folders.temporary_name(os.path.dirname(path))
        os.rename(path, aside)
        held.path = aside
    held.remove()
    return True


def _unpacked_in(parent: str, data: bytes) -> Held:
    held = folders.make_temporary(parent)
    try:
        archives.unpack(data, held.path)
    except BaseException:
        held.remove()
        raise
    return held
