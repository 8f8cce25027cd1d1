"""What the store does without: secrets, what merely looks like one, and the content of files.

Much code passes a password as plain text, so names count as well as marks.
"""

import math
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from orchestrator.secrecy import REDACTED, Secrets
from orchestrator.suspects import without_shapes

_SECRET_NAME = re.compile(
    r"pass(w|phrase|$|[^a-z])|pwd?($|[^a-z])|secret|token|credential|psk|cookie|community|salt$"
    r"|(private|api|access|auth|licen[cs]e)[^a-z]?key|user[^a-z]?data|(^|[^a-z])dsn",
    re.IGNORECASE,
)
_NAME_OF_PLACE = re.compile(r"(file|path|dir)$", re.IGNORECASE)
_LONGEST_TEXT = 2048


@lru_cache(maxsize=8192)
def names_secret(name: str) -> bool:
    return bool(_SECRET_NAME.search(name)) and not _NAME_OF_PLACE.search(name)


def named_secrets(value: Any, *, is_secret: bool = False) -> Iterator[str]:
    """The texts that stand, at any depth, under a name such as `password`."""
    if isinstance(value, dict):
        for name, item in value.items():
            if is_secret or names_secret(str(name)):
                yield from named_secrets(item, is_secret=True)
            elif isinstance(item, dict | list):
                yield from named_secrets(item)
    elif isinstance(value, list):
        for item in value:
            yield from named_secrets(item, is_secret=is_secret)
    elif is_secret and isinstance(value, str):
        yield value


class Withholder:
    """Makes plain JSON of values, with `[redacted]` for each part that may not be kept."""

    def __init__(self, secrets: Secrets, *, keeps_content: bool = False) -> None:
        self._keeps_content = keeps_content
        self._secrets = secrets
        self.count = 0
        # Tags and file names repeat throughout a catalog.
        self._harmless: set[str] = set()

    def withhold(self) -> str:
        self.count += 1
        return REDACTED

    def named(self, name: str, value: Any) -> Any:
        tells_nothing = value is None or isinstance(value, bool)
        return self.withhold() if names_secret(name) and not tells_nothing else self.value(value)

    def value(self, value: Any) -> Any:
        if hasattr(value, "shown") or (isinstance(value, str) and value == REDACTED):
            return self.withhold()
        if type(value) is str:
            is_long = len(value) > _LONGEST_TEXT or "\n" in value
            is_content = (is_long and not self._keeps_content) or not _is_unicode(value)
            if is_content or self._secrets.content(value) != value:
                return self.withhold()
            return value if without_shapes(value, REDACTED) == value else self.withhold()
        if isinstance(value, list):
            return [self.value(item) for item in value]
        if isinstance(value, dict):
            if not all(self.value(name) is name and type(name) is str for name in value):
                return self.withhold()
            return {name: self.named(name, item) for name, item in value.items()}
        is_number = isinstance(value, int) or (isinstance(value, float) and math.isfinite(value))
        return value if is_number or value is None else self.withhold()

    def label(self, text: str, *, is_command: bool = False) -> str:
        """A title or tag, of which the rest is worth keeping. An exec's may be its command."""
        if type(text) is str and text in self._harmless and not is_command:
            return text
        shown = self._secrets.stored_label(self._secrets.content(text) if is_command else text)
        shown = without_shapes(str(shown)[:_LONGEST_TEXT], REDACTED)
        shown = shown.encode(errors="backslashreplace").decode()
        if shown == text:
            self._harmless.add(shown)
        else:
            self.count += 1
        return shown


def _is_unicode(text: str) -> bool:
    return text.isascii() or text.encode(errors="replace").decode() == text
