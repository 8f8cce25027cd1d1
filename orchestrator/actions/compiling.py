"""Compiling for a target without applying anything."""

from orchestrator.actions.facts import ask_for_facts
from orchestrator.actions.identity import profile_of
from orchestrator.actions.ruby_facts import RubyFacts
from orchestrator.actions.runner.session import open_runner
from orchestrator.compile.pool import CompilePool
from orchestrator.compile.request import CompileRequest, HostProfile, Recipe
from orchestrator.compile.result import CompileResult
from orchestrator.errors import InputError
from orchestrator.facts.external import ModuleFacts
from orchestrator.fleet.action import Action, Visit


class CompileForTarget(Action):
    """For one target. It leaves the request with its result, or the error in the code."""

    name = "facts"
    outcome: tuple[CompileRequest, CompileResult] | InputError | None = None

    def __init__(
        self,
        pool: CompilePool,
        recipe: Recipe,
        modules: ModuleFacts,
        ruby: RubyFacts,
        node: str | None,
    ) -> None:
        self._pool = pool
        self._recipe = recipe
        self._modules = modules
        self._ruby = ruby
        self._node = node

    async def perform(self, visit: Visit) -> None:
        async def attempt(host: HostProfile) -> CompileResult:
            return await self._pool.compile(CompileRequest(self._recipe, host), visit.clock_stopped)

        async with open_runner(visit) as runner:
            facts = await ask_for_facts(runner, visit, self._modules)
            host = profile_of(visit.target, facts, runner.platform, self._node)
            try:
                host, result = await self._ruby.settle(runner, visit, host, attempt)
                self.outcome = CompileRequest(self._recipe, host), result
            except InputError as error:
                self.outcome = error
