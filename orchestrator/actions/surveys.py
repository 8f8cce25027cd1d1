"""Visits that find out what queries and collectors need to know of a host, and change nothing."""

from collections.abc import Callable, Mapping, Sequence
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
from orchestrator.inventory.target import Target
from orchestrator.language.compiled import Resource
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


class _CompilingSurvey(Action):
    is_preview = True

    def __init__(self, pool: CompilePool, recipe: Recipe, project: Project) -> None:
        modules = pool.load(recipe.paths).codebase.modules
        self._pool = pool
        self._recipe = recipe
        self._module_facts = read_module_facts(modules.paths.values(), project.puppet_version)
        self._optional_facts = project.optional_facts
        self._ruby = ruby_facts(project)

    async def _compile(self, visit: Visit, exchange: Exchange | None) -> CompileResult:
        """Without an exchange, the host is given no other host's exports."""

        async def attempt(host: HostProfile) -> CompileResult:
            return await self._pool.compile(CompileRequest(self._recipe, host), visit.clock_stopped)

        async with open_runner(visit) as runner:
            facts = await ask_for_facts(runner, visit, self._module_facts, self._optional_facts)
            host = profile_of(visit.target, facts, runner.platform)
            settle = partial(self._ruby.settle, runner, visit, attempt=attempt)
            if exchange is None:
                _, result = await settle(replace(host, imports={}))
            else:
                _, result = await with_imports(exchange, visit, host, settle)
        return result


class SurveyExports(_CompilingSurvey):
    """Compiles a host only for what it exports."""

    name = "exports"

    def __init__(
        self,
        pool: CompilePool,
        recipe: Recipe,
        project: Project,
        publish: Callable[[Target, Sequence[Resource]], None],
    ) -> None:
        super().__init__(pool, recipe, project)
        self._publish = publish

    async def perform(self, visit: Visit) -> None:
        result = await self._compile(visit, None)
        self._publish(visit.target, result.exports)


class SurveyCatalog(_CompilingSurvey):
    name = "catalog"

    def __init__(
        self,
        pool: CompilePool,
        recipe: Recipe,
        project: Project,
        exchange: Exchange,
        publish: Callable[[str, Keepsake], None],
    ) -> None:
        super().__init__(pool, replace(recipe, product=Product.STEPS), project)
        self._exchange = exchange
        self._publish = publish

    async def perform(self, visit: Visit) -> None:
        result = await self._compile(visit, self._exchange)
        assert result.keepsake
        visit.learned.secrets.update(result.keepsake.secrets)
        self._publish(visit.target.name, result.keepsake)
