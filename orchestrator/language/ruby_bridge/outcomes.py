"""What a template or function gave before, for a host that gives it the same values and answers.

It is kept only if `repeatable.rb` passes the code, and running it did nothing but read.
"""

import marshal
from collections.abc import Hashable
from typing import Any, NamedTuple

from orchestrator.language.evaluation.calls import CallSite
from orchestrator.language.evaluation.scope import UNSET
from orchestrator.language.memo import exact_bytes
from orchestrator.language.ruby_bridge.conversation import Conversation
from orchestrator.language.ruby_bridge.questions import Questions
from orchestrator.language.values import PuppetError


class _Reading(NamedTuple):
    """A question of Ruby's that changes nothing, so that it can be asked twice."""

    kind: str
    name: str
    at_top: bool = False
    legacy: bool = False

    def answer(self, site: CallSite) -> Hashable | None:
        """None if equal answers would not be enough for an equal outcome."""
        if self.kind == "call":
            return site.needs_only_arguments(self.name, legacy=self.legacy) or None
        site.host.reader = site.token
        try:
            value = (site.evaluator.top if self.at_top else site.scope).lookup(self.name)
        except PuppetError:
            return None
        if self.kind == "exists":
            return value is not UNSET
        # Ruby may change its copy of an array unseen, for later templates to find.
        return None if isinstance(value, (list, dict)) else exact_bytes(value)


class Outcome(NamedTuple):
    packed_value: bytes
    readings: tuple[tuple[_Reading, Hashable], ...]

    @property
    def value(self) -> Any:
        return marshal.loads(self.packed_value)

    def holds_at(self, site: CallSite) -> bool:
        """This asks no more than Ruby would: up to the first answer that differs."""
        return all(reading.answer(site) == answer for reading, answer in self.readings)


def recall(inputs: bytes | None, conversation: Conversation, site: CallSite) -> Outcome | None:
    known: Outcome | None = conversation.process.outcomes.get(inputs) if inputs else None
    return known if known and known.holds_at(site) else None


class RecordedQuestions(Questions):
    def __init__(self, conversation: Conversation, site: CallSite, code: str) -> None:
        super().__init__(conversation, site, code)
        # None once Ruby has asked for anything else.
        self._readings: dict[_Reading, Hashable] | None = {}

    def keep(self, inputs: bytes, value: Any) -> None:
        if self._readings is not None and (packed := exact_bytes(value)):
            outcome = Outcome(packed, tuple(self._readings.items()))
            self.conversation.process.outcomes.keep(inputs, outcome, len(inputs) + len(packed))

    def _answer(self, name: str, arguments: list[Any]) -> Any:
        readings, self._readings = self._readings, None
        reply = super()._answer(name, arguments)
        reading = None if readings is None else self._reading(name, arguments)
        answer = reading.answer(self._site) if reading else None
        if readings is not None and reading and answer is not None:
            self._readings = readings | {reading: answer}
        return reply

    def _reading(self, kind: str, arguments: list[Any]) -> _Reading | None:
        match kind, arguments:
            case "variable" | "exists", [scope, name] if scope in (self.scope, None):
                return _Reading(kind, name, at_top=scope is None)
            case "call", [_, name, _, None, legacy]:
                return _Reading(kind, name, legacy=legacy)
        return None
