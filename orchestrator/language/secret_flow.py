"""Following secrets through evaluation: what is computed from a secret is one too."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from orchestrator.language.formats.text import to_string
from orchestrator.language.values import Deferred, Sensitive, ValueIterator
from orchestrator.language.values.marks import Markable, is_marked, marked
from orchestrator.secrecy import REDACTED, Secrets, partly_secret

_WORD = re.compile(r"""[^\s'"`=:;,(){}\[\]<>]+""")


def leaves(value: Any) -> Iterator[Any]:
    """All that is not a container in a value, keys included."""
    pending, seen = [value], set()
    while pending:
        value = pending.pop()
        if isinstance(value, str):
            yield value
        elif isinstance(value, Sensitive):
            pending.append(value.value)
        elif isinstance(value, Deferred):
            pending.append(value.arguments)
        elif isinstance(value, ValueIterator) and isinstance(value.items, list):
            pending.append(value.items)
        elif not isinstance(value, list | dict):
            yield value
        elif id(value) not in seen:
            seen.add(id(value))
            pending += [*value, *value.values()] if isinstance(value, dict) else value


def holds_secret(value: Any) -> bool:
    return any(map(is_marked, leaves(value)))


def remember(value: Any, secrets: Secrets) -> None:
    """Have the secrets in a value hidden wherever they come back. Keys are too common for that."""
    pending, seen = [value], set()
    while pending:
        value = pending.pop()
        if is_marked(value):
            secrets.add(value if isinstance(value, str) else to_string(value))
        elif isinstance(value, Sensitive):
            pending.append(value.value)
        elif isinstance(value, list | dict) and id(value) not in seen:
            seen.add(id(value))
            pending += value.values() if isinstance(value, dict) else value


def masked(value: Any) -> Any:
    """The value as it may be shown. A Sensitive hides itself."""
    if is_marked(value):
        return value.shown
    if isinstance(value, list):
        return [masked(item) for item in value]
    if isinstance(value, dict):
        return {_masked_key(key): masked(item) for key, item in value.items()}
    if isinstance(value, Deferred):
        return Deferred(value.name, masked(value.arguments))
    return value


def _masked_key(key: Any) -> Any:
    return key.shown if is_marked(key) else key


def followed_text(value: Any, render: Callable[[Any], str] = to_string) -> str:
    """The value as text, in which only its secrets will be hidden."""
    text = render(value)
    if isinstance(value, str) or not holds_secret(value):
        return text
    shown = render(masked(value))
    return text if shown == text else partly_secret(text, shown)


def shown_text(value: Any) -> str:
    text = followed_text(value)
    return getattr(text, "shown", text)


class Derivation:
    """One computation that orch cannot look into: a function's, or a piece of Ruby's.

    Once it has been given a secret, all that it makes is secret, unless it was given that too.
    """

    def __init__(self, secrets: Secrets, *inputs: Any) -> None:
        self._secrets = secrets
        self._inputs: list[Any] = []
        self.has_secret = False
        # Counting or numbering a collection's items tells nothing of a secret among them.
        self._numbers_tell = False
        self._given: dict[Any, Any] | None = None
        for value in inputs:
            self.give(value)

    def give(self, value: Any, *, is_opaque: bool = False) -> None:
        self._inputs.append(value)
        self._given = None
        if (self._secrets or type(value) is Sensitive) and holds_secret(value):
            remember(value, self._secrets)
            self.has_secret = True
            self._numbers_tell |= is_opaque or not isinstance(value, list | dict)

    def made(self, value: Any) -> Any:
        if not self.has_secret:
            return value
        if isinstance(value, list):
            return [self.made(item) for item in value]
        if isinstance(value, dict):
            return {
                self._leaf(key, is_key=True) if isinstance(key, str) else key: self.made(item)
                for key, item in value.items()
            }
        if isinstance(value, Sensitive):
            self.made_text(to_string(value.value) if isinstance(value.value, str) else "")
            remember(value, self._secrets)
            return value
        if isinstance(value, ValueIterator) and isinstance(value.items, list):
            return ValueIterator(self.made(value.items))
        return self._leaf(value)

    def made_text(self, text: str) -> None:
        """Remember the words that the computation has brought in: a program may quote just one."""
        if words := set(_WORD.findall(text)):
            public = (each for each in self._known().values() if not is_marked(each))
            texts = (each if isinstance(each, str) else to_string(each) for each in public)
            for word in words.difference(*map(_WORD.findall, texts)):
                self._secrets.add_part(word)

    def _leaf(self, value: Any, *, is_key: bool = False) -> Any:
        is_number = isinstance(value, int | float) and not isinstance(value, bool)
        if is_marked(value) or not (is_number or isinstance(value, str | Markable)):
            return value
        given = self._known().get((is_number, value))
        if given is not None:
            if not is_marked(given):
                return value
            shown = given.shown
            return partly_secret(value, shown) if shown != REDACTED else marked(value)
        if value == "" or (is_number and not self._numbers_tell):
            return value
        secret = marked(value)
        if not (is_key or is_number):
            remember(secret, self._secrets)
            self.made_text(to_string(value))
        return secret

    def _known(self) -> dict[Any, Any]:
        """What it was given. Of a secret and a plain value that are equal, the secret counts."""
        if self._given is None:
            found: Iterable[Any] = sorted(leaves(self._inputs), key=is_marked)
            self._given = {
                (isinstance(each, int | float), each): each
                for each in found
                if isinstance(each, str | int | float | Markable) and not isinstance(each, bool)
            }
        return self._given
