"""Finding out what some code exports for hosts that are not applying it just now."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import trio

from orchestrator.actions.surveys import SurveyExports
from orchestrator.compile.pool import CompilePool
from orchestrator.compile.request import CompileRequest, Recipe
from orchestrator.errors import OrchError
from orchestrator.fleet.action import Action, first_line
from orchestrator.folding import fold_names
from orchestrator.inventory.target import Target
from orchestrator.language.compiled import Resource
from orchestrator.project.settings import Project
from orchestrator.session.code import Code
from orchestrator.session.core import in_thread
from orchestrator.session.environments import ProjectView
from orchestrator.session.events import Message
from orchestrator.session.operation import Operation
from orchestrator.session.stored_hosts import classified, stored_profile
from orchestrator.store.database import using_store
from orchestrator.store.hosts import Hosts, StoredHost

# A host's exports, or why they cannot be had.
Finding = Sequence[Resource] | OrchError
_COMPILES_AT_ONCE = 32


class ExportSurvey:
    def __init__(
        self, operation: Operation, pool: CompilePool, view: ProjectView, code: Code
    ) -> None:
        self._operation = operation
        self._pool = pool
        self._view = view
        self._code = code
        self._recipes: dict[str | None, tuple[Project, Recipe]] = {}
        self._preparing = trio.Lock()
        self.found: dict[str, Finding] = {}

    async def ask(self, targets: Sequence[Target]) -> None:
        """Gather these hosts' facts, and compile them."""

        def publish(target: Target, exports: Sequence[Resource]) -> None:
            self.found[target.name] = exports

        def make(project: Project) -> Action:
            return SurveyExports(self._pool, self._code.recipe(project), project, publish)

        if not targets:
            return
        names = ", ".join(fold_names(each.name for each in targets))
        self._operation.emit(Message("verbose", f"Asking {names} for facts, to compile exports"))
        own = self._code.takes_classes
        action = await in_thread(
            lambda: self._view.classified(targets, make, runs_own_manifest=own)
        )
        for result in await self._operation.survey(action, targets):
            if result.error:
                self.found[result.target.name] = OrchError(first_line(result.error.message))

    async def recall(self, targets: Sequence[Target], stored: dict[str, StoredHost]) -> None:
        """Compile those of the hosts whose facts the store has in full."""
        classifier = self._view.classifier(runs_own_manifest=self._code.takes_classes)
        waiting = (
            (target, host)
            for target in targets
            if (host := stored.get(target.name)) and not host.withholds_facts
        )

        async def work(hosts: Hosts) -> None:
            for target, host in waiting:
                if facts := hosts.facts(host):
                    try:
                        target, environment = await classified(classifier, target)
                        project, recipe = await self._recipe(environment)
                        modules = self._pool.load(recipe.paths).codebase.modules
                        profile = stored_profile(
                            target, host, facts, project.puppet_version, modules
                        )
                        request = CompileRequest(recipe, replace(profile, imports={}))
                        self.found[target.name] = (await self._pool.compile(request)).exports
                    except OrchError as error:
                        self.found[target.name] = OrchError(first_line(str(error)))

        with using_store() as database:
            async with trio.open_nursery() as nursery:
                for _ in range(min(len(targets), _COMPILES_AT_ONCE)):
                    nursery.start_soon(work, Hosts(database, self._view.project.fleet))

    async def _recipe(self, environment: str | None) -> tuple[Project, Recipe]:
        async with self._preparing:
            if environment not in self._recipes:
                project = await in_thread(partial(self._view.in_environment, environment))
                recipe = await in_thread(partial(self._code.recipe, project))
                self._recipes[environment] = project, recipe
        return self._recipes[environment]
