"""An inventory that has no file: the text of `$BOLT_INVENTORY`, or of a pipe.

A pipe can be read only once, and its path says nothing of whose hosts these are. So a session
keeps the text, and the store knows the fleet by what the text says.
"""

import os
from pathlib import Path
from typing import Any, NamedTuple

from orchestrator.errors import InputError
from orchestrator.textfiles import read_text
from orchestrator.uri import without_password
from orchestrator.yamlfiles import parse_yaml

VARIABLE = "$BOLT_INVENTORY"
# These change while the fleet stays the same, and a digest must not confirm a guess at them.
_LOGIN_SECRETS = ("password", "sudo-password", "key-data")
_IN_ANY_ORDER = ("targets", "groups")


class GivenText(NamedTuple):
    source: str
    text: str

    def fleet_name(self) -> str:
        try:
            digest = _digest(parse_yaml(self.text, self.source), "", {}).hex()
        except (InputError, RecursionError):
            digest = "unreadable"  # Loading it says why.
        return f"text:{digest[:16]}"


def given_text(path: Path | None) -> GivenText | None:
    if text := os.environ.get("BOLT_INVENTORY"):
        return GivenText(VARIABLE, text)
    if path is None or not os.path.exists(path) or os.path.isdir(path):
        return None
    # A shell's here-document may be a file that has been deleted.
    is_file = os.path.isfile(os.path.realpath(path))
    return None if is_file else GivenText(str(path), read_text(path))


def _digest(value: Any, key: object, done: dict[tuple[int, object], bytes]) -> bytes:
    """The same for every layout. `done` keeps YAML's aliases from multiplying the work."""
    import hashlib

    if not isinstance(value, dict | list):
        is_address = key in ("targets", "uri", "name") and isinstance(value, str)
        return hashlib.sha256(
            ascii(without_password(value) if is_address else value).encode()
        ).digest()
    if (id(value), key) not in done:
        if isinstance(value, dict):
            parts = sorted(
                _digest(name, "", done) + _digest(item, name, done)
                for name, item in value.items()
                if not (name in _LOGIN_SECRETS and key in ("ssh", "winrm", "local", "private-key"))
            )
        else:
            parts = [_digest(item, key, done) for item in value]
            parts = sorted(parts) if key in _IN_ANY_ORDER else parts
        done[id(value), key] = hashlib.sha256(b"".join(parts)).digest()
    return done[id(value), key]
