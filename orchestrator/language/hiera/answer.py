"""A lookup on its own, outside a manifest, and its explanation."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from orchestrator.errors import Position
from orchestrator.language.compiled import CompileMessage
from orchestrator.secrecy import Secrets


class Consulted(NamedTuple):
    """A file, URI or backend that was consulted. It holds no value."""

    key: str
    merge: str
    layer: str
    level: str
    position: Position
    outcome: str  # "found", "no key" or "no file"
    # What a backend had to say.
    notes: tuple[str, ...] = ()

    def without(self, secrets: Secrets) -> "Consulted":
        position = self.position._replace(file=secrets.content(self.position.file))
        return self._replace(position=position, notes=tuple(map(secrets.text, self.notes)))


@dataclass(frozen=True)
class Answer:
    # UNSET if no level has the key.
    value: Any
    consulted: list[Consulted]
    messages: list[CompileMessage]
