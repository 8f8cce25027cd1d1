import os
from typing import Iterable, List, Optional, Tuple

from ..errors import Failure, Unusable
from ..formats import key_files
from ..provider import Change, Provider


def keys_in(text: str) -> List[Tuple[str, str]]:
    """The first name and the type of each host key."""
    rows = (line.split() for line in text.split("\n"))
    return [(row[0].split(",")[0], row[1]) for row in rows if row[2:] and row[0][0] not in "#@"]


class HostKey(Provider):
    def changes(self) -> Iterable[Change]:
        path = self.resource["target"]
        present = self.resource["ensure"] == "present"
        folder = os.path.dirname(path)
        if present and not os.path.isdir(folder):
            raise Unusable(f"the directory {folder} does not exist")
        render = self._render if present else None
        name = self.resource["name"]
        change = key_files.edit_entry(self.host, path, name, self._is_mine, render, mode=0o644)
        return [change] if change else []

    def _is_mine(self, line: str) -> bool:
        fields = line.split()
        return (
            len(fields) >= 3
            and fields[0].split(",")[0] == self.resource["name"]
            and self.resource.get("type") in (None, fields[1])
        )

    def _render(self, line: Optional[str]) -> str:
        old = line.split(None, 3) if line else []
        key = self.resource.get("key", old[2] if old else None)
        if not key:
            raise Failure("a new host key needs a 'key'")
        aliases = self.resource.get("host_aliases", old[0].split(",")[1:] if old else [])
        # The key may bring a comment, in place of the line's own.
        rest = key.split(None, 1) if len(key.split()) > 1 else [key, *old[3:]]
        new = [",".join([self.resource["name"], *aliases]), self.resource["type"], *rest]
        return line if line and new == old else " ".join(new)


provider = HostKey
