"""Which changes of a run can alter what a package manager's repositories offer."""

import os
from typing import Callable, List, Optional, Sequence

from ...host import Host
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


def files_in(places: Sequence[str]) -> List[str]:
    below = [
        os.path.join(folder, name)
        for place in places
        for folder, _, names in os.walk(place)
        for name in names
    ]
    return sorted(filter(os.path.isfile, [*places, *below]))


def once_per_state(
    host: Host, key: str, places: Sequence[str], refresh: Callable[[], Optional[str]]
) -> Optional[str]:
    """Call `refresh`, unless this run has and nothing that matters has changed since.

    If it failed, its error is given again without a retry: a dead server costs only one wait.
    """

    def state() -> object:
        stats = [(path, os.stat(path)) for path in files_in(places)]
        # A command may have published packages, or mended the way to a server.
        commands = sum(made[0].type != "package" and is_opaque(*made) for made in host.made)
        return commands, [(path, stat.st_ctime_ns, stat.st_size) for path, stat in stats]

    known, complaint = host.notes.get(key, (None, None))
    if known != host.cached(key, state):
        complaint = refresh()
        host.notes[key] = state(), complaint
    return str(complaint) if complaint else None


def options_among(
    resource: Resource, valued: Sequence[str], flags: Sequence[str] = ()
) -> List[str]:
    """Those of its install options, with their values, that belong in queries too."""
    chosen = []
    short = tuple(name for name in valued if len(name) == 2)
    options = iter(resource.get("install_options", []))
    for option in options:
        if option in valued:
            chosen += [option, next(options, "")]
        elif option in flags or option.partition("=")[0] in valued or option.startswith(short):
            chosen.append(option)
    return chosen
