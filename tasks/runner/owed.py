"""The refreshes that this host is owed, kept on disk so that no failure or crash loses one.

Format 1: `owed.json` is `{"version": 1, "owed": {RECEIVER: CAUSE}}`, both resource references.
"""

import contextlib
import json
import os
from typing import Callable, Dict, Iterable, List

from . import staging
from .errors import Failure, describe
from .paths import locate

FORMAT_VERSION = 1


class OwedRefreshes:
    def __init__(
        self, state_folder: str, tell: Callable[[Dict[str, str], List[str]], None]
    ) -> None:
        """`tell` hears of debts that are new and of those that are settled."""
        self._tell = tell
        self._path = os.path.join(state_folder, "owed.json")
        self.causes: Dict[str, str] = self._load()
        tell(self.causes, [])

    def _load(self) -> Dict[str, str]:
        try:
            with open(self._path, encoding="utf-8") as file:
                record = json.load(file)
            if record["version"] != FORMAT_VERSION:
                raise Failure(f"{self._path} was written by a newer orch: upgrade this one")
            return dict(record["owed"])
        except FileNotFoundError:
            return {}
        except (ValueError, KeyError, TypeError):
            raise Failure(
                f"{self._path} is damaged. It lists refreshes that are still owed: "
                "make them by hand, then remove it."
            ) from None

    def record(self, receivers: List[str], cause: str) -> None:
        if receivers:
            added = {ref: cause for ref in receivers if ref not in self.causes}
            self._save({**self.causes, **dict.fromkeys(receivers, cause)})
            self._tell(added, [])

    def settle(self, receivers: Iterable[str]) -> None:
        settled = [ref for ref in dict.fromkeys(receivers) if ref in self.causes]
        if settled:
            rest = self.causes.copy()
            for ref in settled:
                del rest[ref]
            self._save(rest)
            self._tell({}, settled)

    def _save(self, causes: Dict[str, str]) -> None:
        try:
            if causes:
                data = json.dumps({"version": FORMAT_VERSION, "owed": causes}).encode("ascii")
                with locate(self._path) as place:
                    staging.replace(place, [data, b"\n"], mode=0o600)
            else:
                with contextlib.suppress(FileNotFoundError):
                    os.unlink(self._path)
        except OSError as error:
            raise Failure(f"cannot record which refreshes are owed: {describe(error)}") from None
        self.causes = causes
