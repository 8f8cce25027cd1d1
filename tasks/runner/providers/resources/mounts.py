"""The lines of fstab and, as in Puppet, what is mounted without one."""

import contextlib
import os
import sys
from typing import Iterable, Iterator, List, Optional

from ... import accounts, state
from ...errors import Unusable
from ...files.textfile import decoded
from ...provider import Change
from ..mount import Mount, fstab, mounted
from . import CATALOG_NEEDS_IT, ORCH_NEEDS_IT, Purge

# The kernel and the init system mount these and what is below them, and cannot do without.
_SYSTEM_TREES = ("/proc", "/sys", "/dev", "/run")
_NEEDED_BY_A_RUN = ("/etc/ssh", "/etc/passwd", "/usr/lib", "/tmp", "/var/tmp")


class Mounts(Purge):
    def removals(self) -> Iterator[Optional[Change]]:
        target, own = self.resource["target"], self._own_paths()
        listed = set(fstab.names_in(decoded(self.host.files.read(target))))
        managed = {os.path.realpath(name) for name in self.managed if name.startswith("/")}
        # What is inside a mount goes before it.
        for name in sorted({*listed, *mounted.table()} - self.managed, reverse=True):
            point = os.path.realpath(name) if name in listed and name.startswith("/") else name
            if point in managed:
                continue
            if _holds_any(point, own) or any(_holds_any(top, [point]) for top in _SYSTEM_TREES):
                self.spare(name, ORCH_NEEDS_IT, "notice" if name in listed else "info")
            elif _holds_any(point, managed):
                self.spare(name, CATALOG_NEEDS_IT)
            elif name in listed or point not in map(os.path.realpath, listed):
                yield self.removal(Mount, name, target=target)

    def _own_paths(self) -> List[str]:
        paths = [*_NEEDED_BY_A_RUN, sys.executable, state.state_folder()]
        paths += self.host.way_in.programs()
        for user in (self.host.way_in.user or os.geteuid(), os.geteuid()):
            with contextlib.suppress(Unusable):
                paths.append(os.path.join(accounts.user(user).pw_dir, ".ssh/authorized_keys"))
        return [*paths, *map(os.path.realpath, paths)]


def _holds_any(folder: str, paths: Iterable[str]) -> bool:
    return any((path + "/").startswith(folder.rstrip("/") + "/") for path in paths)


provider = Mounts
