"""Gathering a target's facts."""

from collections.abc import Sequence
from typing import Any

from orchestrator.actions.runner.protocol import Facts, Notice, ProtocolError
from orchestrator.actions.runner.session import RunnerSession, open_runner
from orchestrator.catalog.facts.external import ModuleFacts, parse_external
from orchestrator.catalog.facts.files import VERSION_FACTS
from orchestrator.catalog.facts.legacy import with_legacy_facts
from orchestrator.fleet.action import Action, Visit
from orchestrator.fleet.events import EventKind
from orchestrator.inventory.target_data import deep_merge

_MOST_WARNINGS = 1000


class GatherFacts(Action):
    name = "facts"

    def __init__(self, modules: ModuleFacts, names: Sequence[str] = ()) -> None:
        """With `names`, which may be dotted paths, the result holds only those."""
        self._modules = modules
        self._names = names

    async def perform(self, visit: Visit) -> None:
        async with open_runner(visit.shell, visit.target) as runner:
            facts = with_legacy_facts(await ask_for_facts(runner, visit, self._modules))
        visit.value.update({name: _dig(facts, name) for name in self._names} or facts)


async def ask_for_facts(
    runner: RunnerSession, visit: Visit, modules: ModuleFacts
) -> dict[str, Any]:
    """External facts win over the host's own, and those over the inventory's."""

    def warn(message: str) -> None:
        visit.emit(EventKind.WARNING, message)

    programs = modules.programs[runner.platform]
    await runner.send({"op": "facts", "programs": programs, "slow": modules.slow})
    for _ in range(_MOST_WARNINGS):
        match await runner.receive():
            case Notice(message=message):
                warn(message)
            case Facts(facts=gathered, external=texts):
                known: dict[str, Any] = VERSION_FACTS | deep_merge(
                    dict(visit.target.facts), gathered
                )
                facts = known | parse_external([*modules.texts, *texts], warn)
                # Hierarchies pick a node's own data by it, so it is not the target's to choose.
                if "clientcert" in facts:
                    facts["clientcert"] = visit.target.facts.get("clientcert", visit.target.name)
                return facts
            case _:
                break
    raise ProtocolError("the target did not answer with its facts")


def _dig(value: Any, path: str) -> Any:
    if isinstance(value, dict) and path in value:
        return value[path]
    first, dot, rest = path.partition(".")
    if isinstance(value, list) and first.isdecimal() and int(first) < len(value):
        return _dig(value[int(first)], rest) if dot else value[int(first)]
    return _dig(value.get(first), rest) if dot and isinstance(value, dict) else None
