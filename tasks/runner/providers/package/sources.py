"""Which changes of a run can alter what a package manager's repositories offer."""

import os
from typing import Optional, Sequence

from ...provider import Change, Resource

_HARMLESS_TYPES = ("notify", "service", "user", "group", "cron", "ssh_authorized_key")


def path_of(resource: Resource, change: Change) -> Optional[str]:
    path = change.path or resource.get("path")
    return path if resource.type != "exec" and isinstance(path, str) else None


def touches(resource: Resource, change: Change, places: Sequence[str]) -> bool:
    """Whether it changes a file at or below one of `places`, which are real paths."""
    path = path_of(resource, change)
    if path is None:
        return False
    link = os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))
    return any(
        (spelling + "/").startswith(place + "/")
        for spelling in (link, os.path.realpath(path))
        for place in places
    )


def is_opaque(resource: Resource, change: Change) -> bool:
    """Whether there is no telling what it changes, as with an `exec`."""
    return resource.type not in _HARMLESS_TYPES and path_of(resource, change) is None
