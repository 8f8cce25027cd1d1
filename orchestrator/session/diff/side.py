"""Compiling hosts from their stored facts in one of a diff's two trees."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import trio

from orchestrator.compile.pool import CompilePool
from orchestrator.compile.request import CompileRequest, Product, Recipe
from orchestrator.compile.result import CompileResult
from orchestrator.errors import OrchError
from orchestrator.inventory.inventory import Inventory
from orchestrator.inventory.target import Target
from orchestrator.language.compiled import Imports
from orchestrator.project.environments import in_environment
from orchestrator.project.settings import Project
from orchestrator.session.code import given_code
from orchestrator.session.core import in_thread
from orchestrator.session.environments import ProjectView
from orchestrator.session.stored_hosts import classified, stored_profile
from orchestrator.store.hosts import StoredFacts, StoredHost


class Side:
    def __init__(
        self,
        view: ProjectView,
        inventory: Inventory,
        manifest: Path | None,
        pool: CompilePool,
        on_environment: Callable[[str | None, Project], None],
    ) -> None:
        self.inventory = inventory
        self._view = view
        self._pool = pool
        self._on_environment = on_environment
        self.code = given_code(view.project, manifest, None)
        self._classifier = view.classifier(runs_own_manifest=manifest is None)
        self._recipes: dict[str | None, Recipe | OrchError] = {}
        self._preparing = trio.Lock()

    def target(self, name: str) -> Target | None:
        member = self.inventory.tree.members.get(name)
        return self.inventory.target(member, needs_host=False) if member else None

    async def compile(
        self,
        target: Target,
        host: StoredHost,
        facts: StoredFacts,
        product: Product,
        imports: Imports,
    ) -> CompileResult:
        return await self.answer(await self.request(target, host, facts, product), imports)

    async def request(
        self, target: Target, host: StoredHost, facts: StoredFacts, product: Product
    ) -> CompileRequest:
        target, environment = await classified(self._classifier, target)
        recipe = await self._recipe(self._view.chosen or environment)
        modules = self._pool.load(recipe.paths).codebase.modules
        profile = stored_profile(target, host, facts, self._view.project.puppet_version, modules)
        return CompileRequest(replace(recipe, product=product), profile)

    async def answer(self, request: CompileRequest, imports: Imports) -> CompileResult:
        host = replace(request.host, imports=imports)
        return await self._pool.compile(CompileRequest(request.recipe, host))

    async def _recipe(self, environment: str | None) -> Recipe:
        if environment not in self._recipes:
            async with self._preparing:
                if environment not in self._recipes:
                    self._recipes[environment] = await in_thread(partial(self._make, environment))
        if isinstance(found := self._recipes[environment], OrchError):
            raise found.with_traceback(None)
        return found

    def _make(self, environment: str | None) -> Recipe | OrchError:
        try:
            project = in_environment(self._view.project, environment, lambda _: None, None)
            self._on_environment(environment, project)
            recipe = self.code.recipe(project)
            self._pool.load(recipe.paths)
        except OrchError as error:
            return error
        return recipe
