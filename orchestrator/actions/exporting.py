"""An action's side of exported resources: telling its host's, and getting those of the others."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import replace

from orchestrator.actions.facts import ask_for_facts
from orchestrator.actions.identity import profile_of
from orchestrator.actions.project_code import ruby_facts
from orchestrator.actions.runner.session import open_runner
from orchestrator.compile.pool import CompilePool
from orchestrator.compile.request import CompileRequest, HostProfile, Recipe
from orchestrator.compile.result import CompileResult
from orchestrator.facts.external import read_module_facts
from orchestrator.fleet.action import Action, Visit
from orchestrator.fleet.events import Observer
from orchestrator.inventory.target import Target
from orchestrator.language.compiled import Imports, Resource
from orchestrator.project.settings import Project

Publish = Callable[[Target, Sequence[Resource]], None]


class Exchange(Observer, ABC):
    """It serves one fan-out, which it watches to know whose exports are on their way."""

    # Names the code that is being applied.
    source: str
    # Those of the types that have been fetched so far.
    imports: Imports

    @abstractmethod
    def publish(self, target: Target, exports: Sequence[Resource]) -> None: ...

    @abstractmethod
    async def fetch(self, types: Collection[str]) -> None:
        """Add them to `imports`, or raise OrchError if any host's exports cannot be had."""


async def with_imports(
    exchange: Exchange,
    visit: Visit,
    host: HostProfile,
    compile_for: Callable[[HostProfile], Awaitable[tuple[HostProfile, CompileResult]]],
) -> tuple[HostProfile, CompileResult]:
    """Repeat `compile_for` until it has the exports of every type that it collects."""
    while True:
        host, result = await compile_for(replace(host, imports=exchange.imports))
        exchange.publish(visit.target, result.exports)
        if not result.wanted_exports:
            return host, result
        with visit.clock_stopped():
            await exchange.fetch(result.wanted_exports)


class SurveyExports(Action):
    """Compiles a host only for what it exports, and leaves it as it is."""

    name = "exports"
    is_preview = True

    def __init__(
        self, pool: CompilePool, recipe: Recipe, project: Project, publish: Publish
    ) -> None:
        modules = pool.load(recipe.paths).codebase.modules
        self._pool = pool
        self._recipe = recipe
        self._module_facts = read_module_facts(modules.paths.values(), project.puppet_version)
        self._optional_facts = project.optional_facts
        self._ruby = ruby_facts(project)
        self._publish = publish

    async def perform(self, visit: Visit) -> None:
        async def attempt(host: HostProfile) -> CompileResult:
            return await self._pool.compile(CompileRequest(self._recipe, host), visit.clock_stopped)

        async with open_runner(visit) as runner:
            facts = await ask_for_facts(runner, visit, self._module_facts, self._optional_facts)
            host = replace(profile_of(visit.target, facts, runner.platform), imports={})
            _, result = await self._ruby.settle(runner, visit, host, attempt)
        self._publish(visit.target, result.exports)
