"""Editing files of SSH keys, which often lie in folders that their user controls."""

import os
import stat
from typing import Any, Callable, List, Optional, Set

from ..files.paths import locate
from ..files.textfile import as_text, decoded
from ..host import Host
from ..provider import Change
from .key_lines import authorized_key


def default_file(home: str) -> str:
    return os.path.join(home, ".ssh", "authorized_keys")


def lines_of(data: Optional[bytes]) -> List[str]:
    return _lines(decoded(data))


def _lines(text: str) -> List[str]:
    lines = text.split("\n")
    return lines if lines[-1] else lines[:-1]


def edit_entry(
    host: Host,
    path: str,
    is_entry: Callable[[str], bool],
    render: Optional[Callable[[Optional[str]], str]],
    private: bool = False,
    **new_file: Any,
) -> Optional[Change]:
    """Leave one line for an entry, which `render` makes from the old one; without it, none.

    A `private` file stops being writable by others when it is changed, or sshd would ignore it.
    """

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
    if data is not None and private and render and os.stat(path).st_mode & 0o022:
        options = {"mode": stat.S_IMODE(os.stat(path).st_mode) & ~0o022}
    if render and any(map(is_entry, lines_of(data))):
        return host.files.edit(path, transform, "key", note="updated", **options)
    before, after = ("absent", "present") if render else ("present", "absent")
    return host.files.edit(path, transform, "ensure", before, after, **options)


def purge(host: Host, path: str, managed: Set[str]) -> Optional[Change]:
    def edit(text: str) -> str:
        old = _lines(text)
        keys = zip(old, map(authorized_key, old))
        new = [line for line, key in keys if key is None or key.group("name") in managed]
        return text if new == old else _joined(new)

    return host.files.edit(
        path, as_text(path, edit), "purge_ssh_keys", note="unmanaged keys removed"
    )


def make_folder(path: str, mode: int = 0o755, uid: int = -1, gid: int = -1) -> None:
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
