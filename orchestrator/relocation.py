"""Paths on a cluster's worker, which has the controller's files in a copy below one folder.

On the controller nothing here changes a path.
"""

import functools
import os

from orchestrator.errors import InputError

VARIABLE = "ORCH_WORKER_COPY"
# In that folder: the copy of `/`, and the list of the paths below which it is complete.
ROOT, SENT = "root", "sent"

_folder = os.environ.get(VARIABLE)
_root = os.path.join(_folder, ROOT) if _folder else ""


def is_copy() -> bool:
    return bool(_folder)


def in_copy(path: str) -> str:
    return _root + original(path) if path.startswith("/") else path


def original(text: str) -> str:
    """With each path in it as the controller would spell it."""
    return text.replace(_root, "") if _root else text


def to_read(path: str) -> str:
    """Where to read what the code names. Raises if the copy cannot tell whether that exists."""
    if not _folder or os.path.exists(copied := in_copy(path)):
        return in_copy(path)
    listing = os.path.join(_folder, SENT)
    wanted = os.path.normpath(original(path))
    if not f"{wanted}/".startswith(_sent(listing, os.path.getsize(listing))):
        raise InputError(
            f"{wanted} is not among the files that a cluster's workers are sent",
            hint="Move it into a module or Hiera's data folder, or run without --cluster.",
            kind="orch/cluster-error",
        )
    return copied


@functools.lru_cache(maxsize=1)
def _sent(listing: str, _size: int) -> tuple[str, ...]:
    with open(listing, "rb") as file:
        return tuple({f"{os.fsdecode(each)}/" for each in file.read().split(b"\0")[:-1]})
