"""`orch runtime clean` on a target."""

import contextlib
import os
import re

from .. import state
from ..channel import Channel
from ..errors import Failure
from . import folders
from .cache import remove_entry


def clean(channel: Channel) -> None:
    """Remove runtimes and modules' code, in any format's folder, except what a run is using."""
    removed = in_use = 0
    top = state.state_folder()
    with contextlib.suppress(OSError):
        os.unlink(state.ruby_mark())
    for place in folders.temporary_places():
        folders.sweep(place)
    for name in folders.names_in(top):
        cache = os.path.join(top, name)
        if re.fullmatch(r"ruby-\d+", name) and not os.path.islink(cache):
            for entry in (os.path.join(cache, each) for each in folders.names_in(cache)):
                size = _size_of(entry)
                if remove_entry(entry):
                    removed += size
                else:
                    in_use += 1
            left = folders.names_in(cache)
            if len(left) > in_use:
                raise Failure(f"{cache} could not be emptied")
            with contextlib.suppress(OSError):
                os.rmdir(cache)
    channel.send({"event": "cleaned", "removed_bytes": removed, "in_use": in_use})


def _size_of(folder: str) -> int:
    size = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with contextlib.suppress(OSError):
                size += os.lstat(os.path.join(parent, name)).st_size
    return size
