"""A lookup on its own, outside a manifest."""

from dataclasses import dataclass
from typing import Any

from orchestrator.language.compiled import Message
from orchestrator.language.hiera.search import Step


@dataclass(frozen=True)
class Answer:
    # NOT_FOUND if no level has the key.
    value: Any
    steps: list[Step]
    messages: list[Message]
