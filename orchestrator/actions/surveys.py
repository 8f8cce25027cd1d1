"""Visits that find out what a query needs to know of a host, and leave the host as it is."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

from orchestrator.actions.exporting import Exchange, with_imports
from orchestrator.actions.facts import ask_for_facts
from orchestrator.actions.identity import profile_of
from orchestrator.actions.project_code import all_module_facts, ruby_facts
from orchestrator.actions.runner.session import open_runner
from orchestrator.catalog.keeping import Keepsake
from orchestrator.compile.pool import CompilePool
from orchestrator.compile.request import CompileRequest, HostProfile, Product, Recipe
from orchestrator.compile.result import CompileResult
from orchestrator.facts.external import read_module_facts
from orchestrator.fleet.action import Action, Visit
from orchestrator.project.settings import Project


class SurveyFacts(Action):
    name = "facts"
    is_preview = True

    def __init__(self, project: Project, ruby_names: Mapping[str, set[str]]) -> None:
        """`ruby_names` are the Ruby facts to resolve too, by target."""
        self._module_facts = all_module_facts(project)
        self._optional_facts = project.optional_facts
        self._ruby = ruby_facts(project)
        self._ruby_names = ruby_names

    async def perform(self, visit: Visit) -> None:
        async with open_runner(visit) as runner:
            facts = await ask_for_facts(runner, visit, self._module_facts, self._optional_facts)
            if names := self._ruby_names[visit.target.name] - runner.facts_of_others:
                await self._ruby.add(runner, visit, facts, names)


class SurveyCatalog(Action):
    name = "catalog"
    is_preview = True

    def __init__(
        self,
        pool: CompilePool,
        recipe: Recipe,
        project: Project,
        exchange: Exchange,
        publish: Callable[[str, Keepsake], None],
    ) -> None:
        modules = pool.load(recipe.paths).codebase.modules
        self._pool = pool
        self._recipe = replace(recipe, product=Product.STEPS)
        self._module_facts = read_module_facts(modules.paths.values(), project.puppet_version)
        self._optional_facts = project.optional_facts
        self._ruby = ruby_facts(project)
        self._exchange = exchange
        self._publish = publish

    async def perform(self, visit: Visit) -> None:
        async def attempt(host: HostProfile) -> CompileResult:
            return await self._pool.compile(CompileRequest(self._recipe, host), visit.clock_stopped)

        async with open_runner(visit) as runner:
            facts = await ask_for_facts(runner, visit, self._module_facts, self._optional_facts)
            host = profile_of(visit.target, facts, runner.platform)
            settle = partial(self._ruby.settle, runner, visit, attempt=attempt)
            _, result = await with_imports(self._exchange, visit, host, settle)
        assert result.keepsake
        visit.learned.secrets.update(result.keepsake.secrets)
        self._publish(visit.target.name, result.keepsake)
