"""A scratch likeness of the folders around a repository, made of links until a part is replaced.

Each path has the same spelling below the scratch folder, so that `../modules` and the names of
folders mean in it what they mean outside.
"""

import os
from pathlib import Path

# As from environments/production up to a server's code folder, and one more.
_LEVELS_ABOVE = 3


class Mirror:
    def __init__(self, scratch: Path, top: Path) -> None:
        self.scratch = scratch
        self._base = top.parents[min(_LEVELS_ABOVE, len(top.parents)) - 1] if top.parents else top
        self.of(self._base).parent.mkdir(parents=True, exist_ok=True)
        self.of(self._base).symlink_to(self._base)

    def of(self, path: Path) -> Path:
        return self.scratch / path.relative_to("/")

    def original(self, path: Path) -> Path:
        return "/" / path.relative_to(self.scratch)

    def holds(self, path: Path) -> bool:
        return Path(os.path.normpath(path)).is_relative_to(self.of(self._base))

    def open(self, folder: Path) -> None:
        """Make a folder of the mirror a real one, so that nothing written in it reaches outside."""
        if folder != self.of(self._base):
            self.open(folder.parent)
        if folder.is_symlink():
            target = folder.resolve()
            folder.unlink()
            folder.mkdir()
            for name in os.listdir(target) if os.access(target, os.R_OK) else ():
                (folder / name).symlink_to(target / name)
        folder.mkdir(exist_ok=True)

    def vacate(self, path: Path) -> None:
        """Take away the link at this place, if there is one."""
        self.open(path.parent)
        if path.is_symlink():
            path.unlink()
