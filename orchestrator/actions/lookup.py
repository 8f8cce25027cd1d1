"""Looking a Hiera key up with a target's facts."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from orchestrator.actions.facts import ask_for_facts
from orchestrator.actions.identity import identify
from orchestrator.actions.runner.session import open_runner
from orchestrator.catalog.facts.external import ModuleFacts
from orchestrator.catalog.facts.legacy import with_legacy_facts
from orchestrator.errors import OrchError
from orchestrator.fleet.action import Action, Visit
from orchestrator.fleet.events import EventKind
from orchestrator.language.catalog_json import value_to_data
from orchestrator.language.compiler.host import Host
from orchestrator.language.environment import Environment
from orchestrator.language.hiera.keys import NOT_FOUND
from orchestrator.language.identity import Identity
from orchestrator.language.secret_flow import masked


class KeyNotFoundError(OrchError):
    kind = "orch/key-not-found"


@dataclass(frozen=True)
class Question:
    environment: Environment
    key: str
    merge: Any
    explain: bool
    show_sensitive: bool

    def answer(
        self,
        node: str,
        facts: dict[str, Any],
        variables: Mapping[str, Any],
        identity: Identity | None,
        result: dict[str, Any],
        warn: Callable[[str], None],
    ) -> None:
        """Fills in `result`, which has its explanation even when KeyNotFoundError is raised."""
        host = Host(node, with_legacy_facts(facts), variables, identity)
        answer = self.environment.lookup(self.key, self.merge, host)
        for message in answer.messages:
            warn(message.text)
        if self.explain:
            result["explanation"] = [
                {
                    "key": step.key,
                    "merge": step.merge,
                    "layer": step.layer,
                    "level": step.level,
                    "file": step.position.file,
                    "line": step.position.line,
                    "outcome": step.outcome,
                }
                for step in answer.steps
            ]
        if answer.value is NOT_FOUND:
            raise KeyNotFoundError(f"no value was found for '{self.key}'")
        # To print the value is the point of a plain lookup, so only an explanation hides eyaml's.
        value = masked(answer.value) if self.explain and not self.show_sensitive else answer.value
        result["value"] = value_to_data(value, self.show_sensitive)


class LookUp(Action):
    name = "lookup"

    def __init__(self, question: Question, modules: ModuleFacts, node: str | None) -> None:
        self.object = question.key
        self._question = question
        self._modules = modules
        self._node = node

    async def perform(self, visit: Visit) -> None:
        async with open_runner(visit.shell, visit.target) as runner:
            facts = await ask_for_facts(runner, visit, self._modules)
        self._question.answer(
            self._node or visit.target.certname,
            facts,
            visit.target.vars,
            identify(visit.target, facts, self._node),
            visit.value,
            lambda text: visit.emit(EventKind.WARNING, text),
        )
