"""Changes of several steps that were begun on this host and have not been seen through.

After half of such a change the host can look converged, so a provider notes it before the first
step and clears the note after the last. A later run that finds the note finishes the work.

Format 1: `unfinished.json` is `{"version": 1, "work": {KEY: DETAILS}}`. A key names what is
changed, as in `User[app]`, and its details are an object that holds no secret.
"""

import json
import os
from typing import Any, Dict, Optional

from .errors import Failure, describe
from .files import staging
from .files.paths import locate

FORMAT_VERSION = 1

Details = Dict[str, Any]


class UnfinishedWork:
    def __init__(self, state_folder: str) -> None:
        self._path = os.path.join(state_folder, "unfinished.json")
        self._work = self._load()

    def get(self, key: str) -> Optional[Details]:
        return self._work.get(key)

    def begin(self, key: str, details: Details) -> None:
        self._store({**self._work, key: details})

    def finish(self, key: str) -> None:
        if key in self._work:
            self._store({other: kept for other, kept in self._work.items() if other != key})

    def _load(self) -> Dict[str, Details]:
        try:
            with open(self._path, encoding="utf-8") as file:
                record = json.load(file)
            if record["version"] != FORMAT_VERSION:
                raise Failure(f"{self._path} was written by a newer orch: upgrade this one")
            return dict(record["work"])
        except FileNotFoundError:
            return {}
        except (ValueError, KeyError, TypeError):
            raise Failure(
                f"{self._path} is damaged. It lists changes that were cut short: "
                "check them by hand, then remove it."
            ) from None

    def _store(self, work: Dict[str, Details]) -> None:
        try:
            if work:
                text = json.dumps({"version": FORMAT_VERSION, "work": work}) + "\n"
                with locate(self._path) as place:
                    staging.replace(place, [text.encode("ascii")], mode=0o600)
            else:
                os.unlink(self._path)
        except OSError as error:
            raise Failure(f"cannot record unfinished work: {describe(error)}") from None
        self._work = work
