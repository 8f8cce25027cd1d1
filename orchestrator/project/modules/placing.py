"""Changing a folder of modules by renames alone, so that no module is ever there in part."""

import contextlib
import hashlib
import os
import shutil
import tempfile
import time
from pathlib import Path

_REPLACED = ".orch-replaced"


class Workbench:
    """A hidden folder beside the modules, which is therefore on their file system."""

    def __init__(self, project: Path) -> None:
        # Projects can share a folder of modules, and each has its own lock.
        self._name = f".orch-work-{hashlib.sha256(bytes(project.resolve())).hexdigest()[:8]}"

    def staging(self, folder: Path) -> Path:
        """Where the next version of the module in `folder` is put together."""
        bench = folder.parent / self._name
        bench.mkdir(parents=True, exist_ok=True)
        return Path(tempfile.mkdtemp(dir=bench)) / folder.name

    def replace(self, folder: Path, staged: Path | None, *, keep_old: bool) -> Path | None:
        """Without `staged`, the module is removed. Says where the old one was kept."""
        old = None
        if os.path.lexists(folder):
            old = place_to_keep(folder) if keep_old else self.staging(folder)
            folder.rename(old)
        try:
            if staged:
                staged.rename(folder)
        except OSError:
            if old:
                old.rename(folder)
            raise
        return old if keep_old else None

    def clear(self, parent: Path) -> None:
        """Also removes what a killed installation left."""
        bench = parent / self._name
        # A fetch that is still under way cannot write to a folder that has another name.
        with contextlib.suppress(OSError):
            if bench.exists():
                bench.rename(tempfile.mkdtemp(prefix=f"{self._name}-", dir=parent))
        for folder in parent.glob(f"{self._name}*"):
            shutil.rmtree(folder, ignore_errors=True)


def place_to_keep(path: Path) -> Path:
    """For something of the user's that has to make way. orch never deletes it."""
    store = path.parent / _REPLACED
    store.mkdir(exist_ok=True)
    return Path(tempfile.mkdtemp(prefix=time.strftime("%Y%m%d-%H%M%S-"), dir=store)) / path.name
