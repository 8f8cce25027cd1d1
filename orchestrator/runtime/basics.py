"""What all parts of a build share."""

import os
import re
import secrets
from collections.abc import Callable
from pathlib import Path

from orchestrator.errors import OrchError

# Content by path, with forward slashes.
Files = dict[str, bytes]
# Hears what is being done, and how many of its bytes are done. The total is 0 if it is not known.
Progress = Callable[[str, int, int], object]


class NoRuntimeError(OrchError):
    kind = "orch/no-runtime"


def without_credentials(text: str) -> str:
    """A mirror's address may hold a password or a token, and errors quote addresses."""
    return re.sub(r"/t/[\w-]+/", "/t/.../", re.sub(r"(?<=://)[^/\s]*@", "", text))


def write_whole(path: Path, data: bytes) -> None:
    """A reader finds the old content or the new, also after a crash."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f"draft-{secrets.token_hex(8)}")
    try:
        with draft.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
