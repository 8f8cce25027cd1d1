"""Backends that are functions, in Ruby or in the Puppet language, as one host sees them."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import msgspec

from orchestrator.errors import suggest
from orchestrator.language import types
from orchestrator.language.evaluation.calls import CallSite
from orchestrator.language.evaluation.lookup_context import BackendMemory, LookupContext, NotFound
from orchestrator.language.evaluation.scope import UNSET
from orchestrator.language.hiera.config import Level
from orchestrator.language.hiera.keys import Segments
from orchestrator.language.secret_flow import leaves, remember
from orchestrator.language.values import PuppetError, ValueIterator, fingerprint, hash_key
from orchestrator.language.values.marks import is_marked, marked
from orchestrator.secrecy import Secrets

# Options have no schema, so their names are all there is to go by.
_CREDENTIAL = re.compile(
    r"(token|pass|password|passwd|passphrase|secret|secret_id|credentials?|authorization|cookie"
    r"|(api|access|secret|auth)[-_]?key)$",
    re.IGNORECASE,
)
_MOST_SKIPPED_ITEMS = 1_000_000


class Question(msgspec.Struct, frozen=True):
    """A key, and the lookup's means of expanding and explaining its value."""

    key: str
    segments: Segments
    site: CallSite
    module: str | None
    interpolate: Callable[[Any], Any]
    explain: Callable[[str], None] | None
    delegate: Callable[[str, dict[str, Any], str | None], Any]


@dataclass
class _Source:
    """One location of a level, with one set of options."""

    memory: BackendMemory = field(default_factory=BackendMemory)
    # By the key, or None for a whole hash. A miss is asked again, as in Puppet.
    answers: dict[Any, Any] = field(default_factory=dict)
    # The secrets that it had interpolated. They lose their mark in Ruby's cache.
    secrets: set[str] = field(default_factory=set)


class Backends:
    def __init__(self) -> None:
        self._sources: dict[tuple[Level, Any], _Source] = {}

    def value(self, level: Level, options: dict[str, Any], question: Question) -> Any:
        """The value of the key's first segment, or UNSET. `options` include the location."""
        identity = (level, fingerprint(options))
        if identity not in self._sources:
            _check_exists(level, question.site)
            _hide_credentials(options, question.site.secrets)
            self._sources[identity] = _Source()
        source, key = self._sources[identity], question.key
        asked = {"data_hash": None, "lookup_key": key, "data_dig": (key, *question.segments)}
        subject = asked[level.kind]
        if subject not in source.answers:
            try:
                source.answers[subject] = _call(level, subject, options, source, question)
            except NotFound:
                return UNSET
        answer = source.answers[subject]
        if level.kind == "data_hash":
            return answer.get(key, UNSET)
        return _buried(answer, question.segments) if level.kind == "data_dig" else answer


def _call(
    level: Level, subject: Any, options: dict[str, Any], source: _Source, question: Question
) -> Any:
    site = question.site

    def noting_secrets(value: Any) -> Any:
        found = (each for each in leaves(value) if is_marked(each) and isinstance(each, str))
        source.secrets.update(filter(None, found))
        return value

    is_ruby = site.evaluator.loader.function(level.function) is None
    context = LookupContext(
        source.memory,
        question.module,
        options.get("path"),
        is_ruby,
        lambda value: noting_secrets(question.interpolate(value)),
        question.explain,
        lambda *arguments: noting_secrets(question.delegate(*arguments)),
    )
    first = [] if subject is None else [list(subject) if level.kind == "data_dig" else subject]
    value = site.call(
        level.function, *([*first, options, context] if level.takes_arguments else [])
    )
    if level.kind == "data_hash" and not isinstance(value, dict):
        raise PuppetError(f"'{level.function}' must return a Hash, not {types.label(value)}")
    if any(isinstance(each, LookupContext) for each in leaves(value)) or isinstance(
        value, ValueIterator
    ):
        raise PuppetError(f"'{level.function}' must return data, not a context or an iterator")
    if is_ruby and source.secrets:
        value = _marked_again(value, source.secrets)
    remember(value, site.secrets)
    return value


def _check_exists(level: Level, site: CallSite) -> None:
    if not site.evaluator.has_function(level.function):
        close = suggest(level.function, ["yaml_data", "json_data", "eyaml_lookup_key"])
        hint = close or "Is the module that has it installed?"
        raise PuppetError(f"There is no function '{level.function}' for '{level.kind}'. {hint}")


def _hide_credentials(options: dict[str, Any], secrets: Secrets) -> None:
    """They are not marked, or all that the backend returns would count as made from a secret."""
    for name, text in _named_texts(options, ""):
        secrets.add_logins(text)
        if _CREDENTIAL.search(name):
            secrets.add(text)
            if name.lower() == "authorization":
                secrets.add(text.rpartition(" ")[2])  # What follows `Bearer`.


def _named_texts(value: Any, name: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _named_texts(item, str(key))
    elif isinstance(value, list):
        # No credential is a list: in `mounts: {secret: [common]}`, the name is a folder's.
        for item in value:
            yield from _named_texts(item, "")
    elif isinstance(value, str) and value:
        yield name, value
        if "://" in value:
            yield from re.findall(r"[?&]([\w-]+)=([^&#]+)", value)


def _marked_again(value: Any, secrets: set[str]) -> Any:
    if isinstance(value, list):
        return [_marked_again(item, secrets) for item in value]
    if isinstance(value, dict):
        return {key: _marked_again(item, secrets) for key, item in value.items()}
    if isinstance(value, str) and not is_marked(value) and any(each in value for each in secrets):
        return marked(value)
    return value


def _buried(value: Any, segments: Segments) -> Any:
    """What holds `value` at the end of `segments`, so that it merges with other levels' data."""
    for segment in reversed(segments):
        if isinstance(segment, str):
            value = {hash_key(segment): value}
        elif 0 <= segment <= _MOST_SKIPPED_ITEMS:
            value = [*[None] * segment, value]
        else:
            raise PuppetError(f"The index {segment} is out of range")
    return value
