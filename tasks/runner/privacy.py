"""Which old content a report must not show: what others may not read, and what was a secret.

Format 1: `secret-files.json` is `{"version": 1, "paths": [...], "attributes": [...]}`. It lists the
files, and the attributes as `Type[title].attribute`, that orch has put a secret into. It holds
neither the secrets nor anything computed from them.
"""

import json
import os
import stat
from typing import Iterable, Optional, Set

from .errors import Failure, describe
from .files import staging
from .files.paths import locate

FORMAT_VERSION = 1


class SecretPlaces:
    def __init__(self, state_folder: str) -> None:
        self._path = os.path.join(state_folder, "secret-files.json")
        self.paths: Set[str] = set()
        self.attributes: Set[str] = set()
        try:
            with open(self._path, encoding="utf-8") as file:
                record = json.load(file)
            if record["version"] != FORMAT_VERSION:
                raise Failure(f"{self._path} was written by a newer orch: upgrade this one")
            self.paths, self.attributes = set(record["paths"]), set(record["attributes"])
        except FileNotFoundError:
            pass
        except (ValueError, KeyError, TypeError):
            raise Failure(
                f"{self._path} is damaged. It lists the files whose old content --diff hides: "
                "remove it, and run once without --diff."
            ) from None

    def add(self, paths: Iterable[str], attributes: Iterable[str]) -> None:
        self._store(self.paths.union(paths), self.attributes.union(attributes))

    def forget(self, paths: Iterable[str], attributes: Iterable[str]) -> None:
        self._store(self.paths.difference(paths), self.attributes.difference(attributes))

    def _store(self, paths: Set[str], attributes: Set[str]) -> None:
        if (paths, attributes) == (self.paths, self.attributes):
            return
        record = {
            "version": FORMAT_VERSION,
            "paths": sorted(paths),
            "attributes": sorted(attributes),
        }
        try:
            with locate(self._path) as place:
                staging.replace(place, [json.dumps(record).encode("ascii"), b"\n"], mode=0o600)
        except OSError as error:
            raise Failure(f"cannot record which files hold secrets: {describe(error)}") from None
        self.paths, self.attributes = paths, attributes


def is_closed_to_others(path: Optional[str]) -> bool:
    """Whether there is a file that its mode, or that of a folder above it, keeps others from."""
    if path is None:
        return False
    path = os.path.realpath(path)
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            return False
        if not status.st_mode & stat.S_IROTH:
            return True
        while path != "/":
            path = os.path.dirname(path)
            if not os.stat(path).st_mode & stat.S_IXOTH:
                return True
    except OSError as error:
        return isinstance(error, PermissionError)
    return False
