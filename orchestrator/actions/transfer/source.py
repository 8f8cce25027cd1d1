"""What an upload sends. It is read and hashed once, however many targets it goes to."""

import os
import stat
from dataclasses import dataclass, field
from pathlib import Path

from orchestrator.errors import InputError, Position
from transports.content import Content
from transports.errors import FileError


@dataclass
class LocalTree:
    """Entries go by their path under the source, whose own is empty. Parents come first."""

    files: dict[str, Content] = field(default_factory=dict)
    folders: list[str] = field(default_factory=list)
    links: dict[str, str] = field(default_factory=dict)
    modes: dict[str, int] = field(default_factory=dict)

    @property
    def names(self) -> list[str]:
        return [*self.folders, *self.files, *self.links]


def read_source(root: Path) -> LocalTree:
    source = LocalTree()
    waiting = [""]
    while waiting:
        name = waiting.pop()
        path = root / name
        try:
            mode = path.stat(follow_symlinks=not name).st_mode
            source.modes[name] = mode & 0o777
            if stat.S_ISLNK(mode):
                source.links[name] = os.readlink(path)
            elif stat.S_ISDIR(mode):
                source.folders.append(name)
                children = sorted(os.listdir(path), reverse=True)
                waiting += [f"{name}/{child}" if name else child for child in children]
            else:
                source.files[name] = Content.of_file(path)
        except OSError as error:
            raise InputError(
                f"cannot upload this: {error.strerror}", Position(str(path)), kind="bolt/file-error"
            ) from None
        except FileError as error:
            raise InputError(str(error), kind="bolt/file-error") from None
    return source
