"""What code may ask about other hosts. Questions and answers can be sent between processes."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from orchestrator.errors import OrchError


class Question(NamedTuple):
    # PQL, or the AST form.
    query: str | list[Any]
    # A name in `puppetdb-instances`.
    instance: str | None = None


class Unresolved(NamedTuple):
    """The Ruby facts that no run has resolved on a target."""

    target: str
    # In a name, `*` stands for a part that Ruby computes.
    names: frozenset[str]
    # Those that the target is known not to have, which such a name may fit too.
    absent: frozenset[str]


class Answer(NamedTuple):
    rows: list[dict[str, Any]]
    # Why the rows may be wrong, each with its way forward.
    doubts: tuple[tuple[str, str], ...] = ()
    # Whether `[redacted]` may stand for values in the rows.
    is_from_store: bool = False
    # Whether the user has said to go on in spite of doubts.
    may_be_partial: bool = False
    # By certname, for each whole set of facts from the store that lacks some.
    unresolved: Mapping[str, Unresolved] = {}


AskQuery = Callable[[Question], Answer]


def refuse_queries(_: Question) -> Answer:
    raise OrchError("this command cannot answer queries")
