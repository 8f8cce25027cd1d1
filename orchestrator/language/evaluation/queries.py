"""What code may ask about other hosts. Questions and answers can be sent between processes."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from orchestrator.errors import OrchError


class Question(NamedTuple):
    # PQL, or the AST form.
    query: str | list[Any]
    # A name in `puppetdb-instances`.
    instance: str | None = None


class Answer(NamedTuple):
    rows: list[dict[str, Any]]
    # Why the rows may be wrong, each with its way forward.
    doubts: tuple[tuple[str, str], ...] = ()
    # Whether `[redacted]` may stand for values in the rows.
    is_from_store: bool = False
    # Whether the user has said to go on in spite of doubts.
    may_be_partial: bool = False
    # For the store's whole sets of facts, by certname: the target, and the Ruby facts asked of it.
    resolved: Mapping[str, tuple[str, frozenset[str]]] = {}


AskQuery = Callable[[Question], Answer]


def refuse_queries(_: Question) -> Answer:
    raise OrchError("this command cannot answer queries")
