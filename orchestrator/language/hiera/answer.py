"""A lookup on its own, outside a manifest."""

from dataclasses import dataclass
from typing import Any

from orchestrator.language.compiled import CompileMessage
from orchestrator.language.hiera.search import Consulted


@dataclass(frozen=True)
class Answer:
    # UNSET if no level has the key.
    value: Any
    consulted: list[Consulted]
    messages: list[CompileMessage]
