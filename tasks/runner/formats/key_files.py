"""Editing files of SSH keys, which often lie in folders that their user controls."""

import os
import stat
from typing import Any, Callable, List, Optional, Set

from ..files.paths import locate
from ..files.textfile import as_text, decoded
from ..host import Host
from ..provider import Change
from . import records
from .key_lines import authorized_key


def default_file(home: str) -> str:
    return os.path.join(home, ".ssh", "authorized_keys")


def _lines(text: str) -> List[str]:
    lines = text.split("\n")
    return lines if lines[-1] else lines[:-1]


def edit_entry(
    host: Host,
    path: str,
    name: str,
    is_entry: Callable[[str], bool],
    render: Optional[Callable[[Optional[str]], str]],
    private: bool = False,
    **new_file: Any,
) -> Optional[Change]:
    """Leave one line for an entry, which `render` makes from the old one; without it, none.

    `is_entry` is asked only about the lines that hold `name`.
    A `private` file stops being writable by others when it is changed, or sshd would ignore it.
    """

    def entries(text: str) -> List[records.Span]:
        spans = records.lines_with(text, name)
        return [(start, end) for start, end in spans if is_entry(text[start:end].rstrip("\n"))]

    def edit(text: str) -> str:
        whole = text + "\n" if text and not text.endswith("\n") else text
        spans = entries(whole)
        start, end = spans[0] if spans else (len(whole), len(whole))
        line = render(whole[start : end - 1] if spans else None) + "\n" if render else ""
        new = whole[:start] + line + records.without(whole, spans)[start:]
        return text if new == whole else new

    transform = as_text(path, edit)
    data = host.files.read(path)
    options = new_file if data is None else {}
    if data is not None and private and render and os.stat(path).st_mode & 0o022:
        options = {"mode": stat.S_IMODE(os.stat(path).st_mode) & ~0o022}
    if render and entries(decoded(data)):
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
