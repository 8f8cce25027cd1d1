"""The secrets of one compile, task or upgrade, and keeping them out of all that is shown.

On the controller a secret is followed: text that is computed from one is a `SecretText`, which
knows how it may be shown. What comes back from a target or from a program has lost that mark, so
`Secrets` also keeps each spelling that it has seen, and looks for those.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import quote, unquote

from orchestrator.errors import InputError, OrchError

REDACTED = "[redacted]"
# Shorter text turns up by chance inside other words, and hiding it there would give it away.
_SHORTEST_ANYWHERE = 4
# A title that merely spells a short password, such as Package[postgres], is no secret.
_SHORTEST_IN_LABELS = 12
_NO_WORD = re.compile(r"(?=.{6})(?![A-Za-z][a-z_-]*$)")
# A password, or a token that stands in place of the user's name.
_LOGIN_IN_URL = re.compile(r"""(://[^/\s:@'"]*:)([^/\s'"]+)(?=@)|(https?://)([\w.~%-]{20,})(?=@)""")


class SecretText(str):
    """Text that is secret in whole or in part. It equals the plain text, and behaves as that."""

    shown: str = REDACTED


def partly_secret(text: str, shown: str) -> SecretText:
    marked = SecretText(text)
    marked.shown = shown
    return marked


def concatenated(pieces: list[str]) -> str:
    """The pieces joined, of which only the secret ones will be hidden."""
    text = "".join(pieces)
    for piece in pieces:
        if isinstance(piece, SecretText):
            return partly_secret(text, "".join(getattr(each, "shown", each) for each in pieces))
    return text


class Secrets:
    def __init__(self, secrets: Iterable[str] = ()) -> None:
        # Each spelling, with what is shown in its place.
        self._whole: dict[str, str] = {}
        # Hidden only as whole words, and only in what a program or an error says.
        self._parts: set[str] = set()
        self._added: set[str] = set()
        # Plain text that is probably secret. It is shown, and only the store does without it.
        self.suspects: set[str] = set()
        self._patterns: dict[str, re.Pattern[str] | None] = {}
        for secret in secrets:
            self.add(secret)

    def __bool__(self) -> bool:
        return bool(self._added or self._parts)

    def add(self, secret: str) -> None:
        if secret in self._added:
            return
        self._added.add(secret)
        self._patterns = {}
        shown = getattr(secret, "shown", REDACTED).strip()
        secret = secret.strip()
        if shown != REDACTED:  # Its secret parts have been added on their own.
            if "\n" not in secret and len(secret) >= _SHORTEST_ANYWHERE:
                self._whole.setdefault(secret, shown)
        elif len(secret) >= _SHORTEST_ANYWHERE:
            self._whole.update(dict.fromkeys(_spellings(secret), REDACTED))
            # A program quotes one line of a file, and a template may have indented a key's lines.
            for line in map(str.strip, secret.splitlines()):
                if len(line) >= _SHORTEST_ANYWHERE and not line.startswith("-----"):
                    self.add_part(line)
        else:
            self.add_part(secret)

    def add_part(self, part: str) -> None:
        if re.search(r"\w", part):
            self._parts.update(_spellings(part))
            self._patterns = {}

    def add_logins(self, text: str) -> None:
        """The passwords in the URLs of a text, which a program may repeat without the URL."""
        for login in _LOGIN_IN_URL.finditer(text) if "@" in text else ():
            password = login[2] or login[4]
            self.add_part(password)
            self.add_part(unquote(password))

    def update(self, other: "Secrets") -> None:
        self._whole |= other._whole
        self._parts |= other._parts
        self._added |= other._added
        self.suspects |= other.suspects
        self._patterns = {}

    def fingerprint(self) -> str:
        """Two that have the same one give the same `content` and `label` for every text."""
        return repr(sorted(self._whole.items()))

    def text(self, text: str) -> str:
        """What a program or an error says, which may quote any part of a secret."""
        return self._hide("text", text, _SHORTEST_ANYWHERE, with_parts=True)

    def content(self, text: str) -> str:
        """A diff or a value that was not computed from a secret, but may hold one."""
        return self._hide("content", text, _SHORTEST_ANYWHERE)

    def label(self, text: str) -> str:
        """Text that has not left the controller, and so still has its mark."""
        return self._hide("label", text, _SHORTEST_IN_LABELS)

    def stored_label(self, text: str) -> str:
        """Also without short secrets that are no mere word, and in any case, as tags have them."""
        if "stored" not in self._patterns:
            unlike_words = (
                it for it in self._whole if len(it) >= _SHORTEST_IN_LABELS or _NO_WORD.match(it)
            )
            options = "|".join(map(re.escape, sorted(unlike_words, key=len, reverse=True)))
            self._patterns["stored"] = re.compile(options, re.IGNORECASE) if options else None
        pattern, text = self._patterns["stored"], self.label(text)
        return pattern.sub(REDACTED, text) if pattern else text

    def data(self, value: Any, hide: Callable[[str], str] | None = None) -> Any:
        """JSON data with each string passed through `hide`, which is `text` unless given."""
        if isinstance(value, str):
            return (hide or self.text)(value)
        if isinstance(value, list):
            return [self.data(item, hide) for item in value]
        if isinstance(value, dict):
            return {key: self.data(item, hide) for key, item in value.items()}
        return value

    @contextmanager
    def hidden_in_errors(self) -> Iterator[None]:
        try:
            yield
        except OrchError as error:
            error.message = self.text(error.message)
            error.args = (error.message,)
            if isinstance(error, InputError) and error.hint:
                error.hint = self.text(error.hint)
            raise

    def _hide(self, name: str, text: str, shortest: int, *, with_parts: bool = False) -> str:
        text = getattr(text, "shown", text)
        if name not in self._patterns:
            self._patterns[name] = self._pattern(shortest, with_parts)
        if pattern := self._patterns[name]:
            text = pattern.sub(lambda found: self._whole.get(found[0], REDACTED), text)
        if "@" in text:
            text = _LOGIN_IN_URL.sub(lambda login: (login[1] or login[3]) + REDACTED, text)
        return text

    def _pattern(self, shortest: int, with_parts: bool) -> re.Pattern[str] | None:
        # Hiding twice must not find a short secret in the word "redacted".
        options = {each: re.escape(each) for each in self._whole if len(each) >= shortest}
        for part in self._parts - options.keys() if with_parts else ():
            options[part] = rf"(?<![^\W_]){re.escape(part)}(?![^\W_])"
        if not options:
            return None
        options[REDACTED] = re.escape(REDACTED)
        return re.compile(
            "|".join(options[each] for each in sorted(options, key=len, reverse=True))
        )


def _spellings(secret: str) -> set[str]:
    """As it is, and as it looks inside a string of JSON, Puppet or a shell, and inside a URL."""
    if secret.isascii() and secret.isalnum():
        return {secret}
    return {
        secret,
        *(json.dumps(secret, ensure_ascii=escape)[1:-1] for escape in (True, False)),
        json.dumps(secret, ensure_ascii=False)[1:-1].replace("$", "\\$"),
        *(secret.replace("'", quoted) for quoted in ("\\'", "'\\''", "'\"'\"'", "''")),
        quote(secret, safe="", errors="replace"),
    }
