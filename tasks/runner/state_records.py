"""A JSON file in the state folder that holds one table under a format version."""

import json
import os
from typing import Any, Dict, Optional

from .errors import Failure, describe
from .files import staging
from .files.paths import locate


class StateRecord:
    """`{"version": VERSION, KEY: TABLE}`, read when it is first needed."""

    def __init__(self, folder: str, name: str, version: int, key: str, holds: str) -> None:
        """`holds` completes "it lists ...", for errors."""
        self._path = os.path.join(folder, name)
        self._version = version
        self._key = key
        self._holds = holds
        self._table: Optional[Dict[str, Any]] = None
        self._is_saved = True

    @property
    def table(self) -> Dict[str, Any]:
        if self._table is None:
            self._table = self._load()
        return self._table

    def put(self, key: str, value: Any) -> None:
        """None removes the entry. Nothing is written until `save`."""
        if self.table.get(key) != value:
            self._is_saved = False
            if value is None:
                del self.table[key]
            else:
                self.table[key] = value

    def save(self) -> None:
        if self._is_saved:
            return
        text = json.dumps({"version": self._version, self._key: self.table}) + "\n"
        try:
            with locate(self._path) as place:
                staging.replace(place, [text.encode("ascii")], mode=0o600)
        except OSError as error:
            raise Failure(f"cannot record {self._holds}: {describe(error)}") from None
        self._is_saved = True

    def _load(self) -> Dict[str, Any]:
        try:
            with open(self._path, encoding="utf-8") as file:
                record = json.load(file)
            if record["version"] != self._version:
                raise Failure(f"{self._path} was written by a newer orch: upgrade this one")
            return dict(record[self._key])
        except FileNotFoundError:
            return {}
        except (ValueError, KeyError, TypeError):
            raise Failure(
                f"{self._path} is damaged. It lists {self._holds}: remove it to start afresh."
            ) from None


def key_of(step: Dict[str, Any]) -> str:
    """How a record names a resource. A title that holds a secret is not written down."""
    ref: str = step["ref"]
    return fingerprint(ref) if step.get("secret_title") else ref


def fingerprint(text: str) -> str:
    import hashlib

    return "{sha256}" + hashlib.sha256(text.encode("utf-8", "surrogatepass")).hexdigest()
