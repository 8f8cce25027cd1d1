"""Values as JSON, for one host. ruby/wire.rb is the other end.

What JSON lacks is an object with the key TAG. What Ruby has no class for stays here, and Ruby gets
its number and its text.
"""

import base64
from collections import Counter
from collections.abc import Iterable
from typing import Any

from orchestrator.language import types
from orchestrator.language.compiler.resources import reference_to
from orchestrator.language.evaluation.lookup_context import LookupContext
from orchestrator.language.formats.text import to_string
from orchestrator.language.values import (
    DEFAULT,
    MAX_INTEGER,
    MIN_INTEGER,
    Binary,
    Deferred,
    ObjectValue,
    PuppetError,
    Regexp,
    Sensitive,
    Type,
    ValueIterator,
    hash_key,
)
from orchestrator.language.values.times import Duration
from orchestrator.language.values.watched import WatchedHash

TAG = "__orch__"


class Wire:
    def __init__(self) -> None:
        self._held: list[Any] = []
        self._shared: dict[int, int] = {}
        # How often each was handed to code that may have changed Ruby's copy of it.
        self._lent: Counter[int] = Counter()

    def hold(self, thing: Any) -> int:
        self._held.append(thing)
        return len(self._held) - 1

    def held(self, number: int) -> Any:
        return self._held[number]

    def share(self, value: Any) -> Any:
        """Encodes a variable's value. An array or hash, such as the facts, is sent only once."""
        if not isinstance(value, (list, dict)):
            return self.encode(value)
        self._lent[id(value)] += 1
        if id(value) in self._shared:
            return {TAG: ["shared", self._shared[id(value)]]}
        number = self._shared[id(value)] = self.hold(value)
        return {TAG: ["share", number, self.encode(value)]}

    def note_unchanged(self, values: Iterable[Any]) -> None:
        """The code that these were shared with has ended, and has left them as they were."""
        self._lent.subtract(id(value) for value in values if isinstance(value, (list, dict)))

    def may_differ(self, identity: int) -> bool:
        """Whether Ruby's copy of the array or hash with this `id` may no longer equal it."""
        return self._lent.get(identity, 0) > 0

    def encode(self, value: Any) -> Any:
        if value is None or isinstance(value, (str, int, float)):
            return value
        if isinstance(value, (list, ValueIterator)):
            return [self.encode(item) for item in value]
        if type(value) is WatchedHash:
            return {TAG: ["watched", self.hold(value), self.encode(dict(value)), value.guessed]}
        if isinstance(value, dict) and TAG not in value and all(isinstance(k, str) for k in value):
            return {key: self.encode(item) for key, item in value.items()}
        return {TAG: self._tagged(value)}

    def _tagged(self, value: Any) -> list[Any]:
        match value:
            case dict():
                return ["hash", [self.encode(list(pair)) for pair in value.items()]]
            case Sensitive():
                return ["sensitive", self.encode(value.value)]
            case Regexp():
                return ["regexp", value.source]
            case Binary():
                return ["binary", str(value)]
            case Deferred():
                return ["deferred", value.name, self.encode(value.arguments)]
            case types.ResourceType() | types.ClassType():
                return ["reference", self.hold(value), str(value), value.ref]
            case Type():
                return ["type", self.hold(value), str(value)]
            case LookupContext():
                # Holding the context keeps the id of its memory from being used again.
                traits = [value.module_name, value.explain is not None, value.is_for_ruby]
                return ["context", self.hold(value), id(value.memory), *traits]
            case ObjectValue():
                return ["object", self.hold(value), str(value), value.own_type().name]
            case Duration():
                return ["time", self.hold(value), str(value), value.nanoseconds]
        return ["default"] if value is DEFAULT else ["held", self.hold(value), to_string(value)]

    def decode(self, data: Any) -> Any:
        if isinstance(data, list):
            return [self.decode(item) for item in data]
        if isinstance(data, int) and not MIN_INTEGER <= data <= MAX_INTEGER:
            raise PuppetError(f"Ruby gave {data}, which is outside the range of an Integer")
        if not isinstance(data, dict):
            return data
        if TAG not in data:
            return {key: self.decode(item) for key, item in data.items()}
        kind, *parts = data[TAG]
        match kind:
            case "hash":
                return {hash_key(key): item for key, item in self.decode(parts[0])}
            case "sensitive":
                return Sensitive(self.decode(parts[0]))
            case "regexp":
                return Regexp(parts[0])
            case "binary":
                return Binary(base64.b64decode(parts[0]))
            case "deferred":
                return Deferred(parts[0], self.decode(parts[1]))
            case "reference":
                return reference_to(*parts)
        return DEFAULT if kind == "default" else self._held[parts[0]]
