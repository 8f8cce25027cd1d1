"""Editing files of SSH keys, which often lie in folders that their user controls."""

import os
import re
from typing import Any, Callable, List, Match, Optional, Set

from .. import accounts
from ..errors import Failure
from ..files.paths import locate
from ..files.textfile import as_text, decoded
from ..host import Host
from ..provider import Change

_AUTHORIZED = re.compile(
    r'\s*(?![\s#])(?:(?P<options>(?:[^\s"]|"(?:\\"|\\(?!")|[^"\\])*")+)\s+)??'
    r"(?P<type>(?:ssh|ecdsa|sk|rsa|webauthn)-[\w@.-]+)\s+(?P<key>\S+)\s*(?P<name>.*)"
)


def authorized_key(line: str) -> Optional[Match[str]]:
    """The `options`, `type`, `key` and `name` of a line of authorized_keys, if it holds a key."""
    return _AUTHORIZED.fullmatch(line.rstrip())


def default_file(home: str) -> str:
    return os.path.join(home, ".ssh", "authorized_keys")


def lines_of(data: Optional[bytes]) -> List[str]:
    return _lines(decoded(data))


def _lines(text: str) -> List[str]:
    lines = text.split("\n")
    return lines if lines[-1] else lines[:-1]


def refuse_planted_links(path: str) -> None:
    # `locate` closes the race: at worst it is led to something that the link's owner owns.
    while os.geteuid() == 0 and path != os.path.dirname(path):
        owner = os.lstat(path).st_uid if os.path.islink(path) else 0
        if owner:
            raise Failure(
                f"refusing to follow the symlink {path}: it belongs to {accounts.user_name(owner)}"
            )
        path = os.path.dirname(path)


def edit_entry(
    host: Host,
    path: str,
    is_entry: Callable[[str], bool],
    render: Optional[Callable[[Optional[str]], str]],
    **new_file: Any,
) -> Optional[Change]:
    """Leave one line for an entry, which `render` makes from the old one; without it, none."""

    def edit(text: str) -> str:
        old = _lines(text)
        first = next((number for number, line in enumerate(old) if is_entry(line)), None)
        new = [line for line in old if not is_entry(line)]
        if render and first is None:
            new.append(render(None))
        elif render and first is not None:
            new.insert(first, render(old[first]))
        return text if new == old else _joined(new)

    transform = as_text(path, edit)
    data = host.files.read(path)
    options = new_file if data is None else {}
    if render and any(map(is_entry, lines_of(data))):
        return host.files.edit(path, transform, "key", note="updated")
    before, after = ("absent", "present") if render else ("present", "absent")
    return host.files.edit(path, transform, "ensure", before, after, **options)


def purge(host: Host, path: str, managed: Set[str]) -> Optional[Change]:
    def edit(text: str) -> str:
        old = _lines(text)
        keys = zip(old, map(authorized_key, old))
        new = [line for line, key in keys if key is None or key.group("name") in managed]
        return text if new == old else _joined(new)

    refuse_planted_links(path)
    return host.files.edit(
        path, as_text(path, edit), "purge_ssh_keys", note="unmanaged keys removed"
    )


def make_folder(path: str, mode: int, uid: int, gid: int) -> None:
    with locate(path, follow=False) as place:
        os.mkdir(place.name, 0o700, dir_fd=place.folder)
        folder = place.open(os.O_RDONLY | os.O_DIRECTORY)
        try:
            os.fchown(folder, uid, gid)
            os.fchmod(folder, mode)
        finally:
            os.close(folder)


def _joined(lines: List[str]) -> str:
    return "".join(line + "\n" for line in lines)
