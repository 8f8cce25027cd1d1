"""Gathering a target's facts."""

from collections.abc import Sequence
from typing import Any

from orchestrator.actions.runner.session import open_runner
from orchestrator.catalog.legacy_facts import with_legacy_facts
from orchestrator.fleet.action import Action, Visit


class GatherFacts(Action):
    name = "facts"

    def __init__(self, names: Sequence[str] = ()) -> None:
        """With `names`, which may be dotted paths, the result holds only those."""
        self._names = names

    async def perform(self, visit: Visit) -> None:
        async with open_runner(visit.shell, visit.target) as runner:
            facts = with_legacy_facts(await runner.facts())
        visit.value.update({name: _dig(facts, name) for name in self._names} or facts)


def _dig(value: Any, path: str) -> Any:
    if isinstance(value, dict) and path in value:
        return value[path]
    first, dot, rest = path.partition(".")
    if isinstance(value, list) and first.isdecimal() and int(first) < len(value):
        return _dig(value[int(first)], rest) if dot else value[int(first)]
    return _dig(value.get(first), rest) if dot and isinstance(value, dict) else None
