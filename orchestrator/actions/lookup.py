"""Looking a Hiera key up with a target's facts."""

import contextlib
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, Self

from orchestrator.actions.facts import ask_for_facts
from orchestrator.actions.identity import profile_of
from orchestrator.actions.ruby_facts import RubyFacts
from orchestrator.actions.runner.session import open_runner
from orchestrator.compile.request import HostProfile
from orchestrator.compile.result import CompileResult
from orchestrator.errors import InputError, OrchError
from orchestrator.facts.external import ModuleFacts
from orchestrator.fleet.action import Action, Visit
from orchestrator.fleet.events import OutputKind
from orchestrator.fleet.failures import explain
from orchestrator.fleet.result import Result
from orchestrator.inventory.target import Target
from orchestrator.language.catalog_json import value_to_data
from orchestrator.language.codebase import Codebase, CodePaths
from orchestrator.language.evaluation.scope import UNSET
from orchestrator.language.host.gaps import wanted_facts
from orchestrator.language.host.inputs import HostInputs
from orchestrator.language.secret_flow import masked
from orchestrator.runtime.own_ruby import find_ruby
from transports.options import LocalOptions


class KeyNotFoundError(OrchError):
    kind = "orch/key-not-found"


class HieraQuery:
    def __init__(
        self,
        paths: CodePaths,
        key: str,
        merge: Any,
        explain: bool,
        show_sensitive: bool,
        variables: Mapping[str, Any],
    ) -> None:
        """`variables` stand for a plan's, and win over a target's own."""
        self._variables = variables
        self.key = key
        self._codebase = Codebase(paths, find_ruby=find_ruby)
        self._merge = merge
        self._explain = explain
        self._show_sensitive = show_sensitive

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._codebase.close()

    def result_for(self, host: HostProfile | None, warn: Callable[[str], None]) -> Result:
        """For a host that is known only by its saved facts, or without one for a plan."""
        target = Target(host.certname if host else "localhost", "local", LocalOptions())
        result = Result(target, LookUp.name, self.key, {})
        try:
            self.answer(host, result.data, warn)
        except KeyNotFoundError as error:
            return replace(result, error=explain(error))
        return result

    def wanted_facts(self, host: HostProfile, *, cloud: bool) -> CompileResult:
        """A trial, whose result names the Ruby facts that the hierarchy or the data read."""
        inputs = self._inputs(host)
        with contextlib.suppress(InputError):
            self._codebase.lookup(self.key, self._merge, inputs)
        wanted = wanted_facts(inputs, self._codebase.modules, cloud=cloud)
        names = wanted.names if wanted and host.can_be_asked else frozenset()
        return CompileResult([], None, wanted_facts=names)

    def _inputs(self, host: HostProfile | None) -> HostInputs:
        server = self._codebase.server
        if host is None:
            return HostInputs("localhost", None, self._variables, server=server)
        return replace(host, variables={**host.variables, **self._variables}).inputs(server)

    def answer(
        self, host: HostProfile | None, result: dict[str, Any], warn: Callable[[str], None]
    ) -> None:
        """Fills in `result`, which has its explanation even when KeyNotFoundError is raised."""
        answer = self._codebase.lookup(self.key, self._merge, self._inputs(host), in_plan=not host)
        for message in answer.messages:
            warn(message.text)
        if self._explain:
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
                | ({"notes": list(step.notes)} if step.notes else {})
                for step in answer.consulted
            ]
        if answer.value is UNSET:
            raise KeyNotFoundError(f"no value was found for '{self.key}'")
        # To print the value is the point of a plain lookup, so only an explanation hides eyaml's.
        value = masked(answer.value) if self._explain and not self._show_sensitive else answer.value
        result["value"] = value_to_data(value, self._show_sensitive)


class LookUp(Action):
    name = "lookup"

    def __init__(
        self, query: HieraQuery, modules: ModuleFacts, ruby: RubyFacts, node: str | None
    ) -> None:
        self.object = query.key
        self._query = query
        self._modules = modules
        self._ruby = ruby
        self._node = node

    async def perform(self, visit: Visit) -> None:
        async def attempt(host: HostProfile) -> CompileResult:
            return self._query.wanted_facts(host, cloud=self._ruby.settings.cloud_facts)

        async with open_runner(visit) as runner:
            facts = await ask_for_facts(runner, visit, self._modules)
            host = profile_of(visit.target, facts, runner.platform, self._node)
            host, _ = await self._ruby.settle(runner, visit, host, attempt)
        self._query.answer(host, visit.value, partial(visit.emit, OutputKind.WARNING))
