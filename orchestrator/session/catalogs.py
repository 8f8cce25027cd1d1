"""Compiling without applying: the hosts to compile for, and the compiles themselves."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from orchestrator.actions.classification import Classifier
from orchestrator.actions.compiling import CompileForTarget
from orchestrator.actions.project_code import (
    all_module_facts,
    code_paths,
    evaluation_settings,
    ruby_facts,
)
from orchestrator.compile.request import CompileRequest, HostProfile, Product, Recipe
from orchestrator.compile.result import CompileResult
from orchestrator.errors import InputError, OrchError
from orchestrator.facts.saved import STAND_IN_FACTS, node_name, read_facts
from orchestrator.fleet.action import Action
from orchestrator.inventory.inventory import Inventory
from orchestrator.inventory.target import Target
from orchestrator.language import diagnostics
from orchestrator.language.codebase import Codebase
from orchestrator.language.version import version_facts
from orchestrator.platforms import platform_of
from orchestrator.project.settings import Project
from orchestrator.session.code import given_code
from orchestrator.session.core import in_thread
from orchestrator.session.environments import ProjectView
from orchestrator.session.events import Message
from orchestrator.session.exports import ExportExchange
from orchestrator.session.flags import PathLike
from orchestrator.session.operation import Operation
from orchestrator.session.sources import find_manifest
from transports.options import LocalOptions

SavedFacts = PathLike | Mapping[str, Any]


class OfflineCompile:
    def __init__(
        self,
        operation: Operation,
        view: ProjectView,
        product: Product,
        manifest: PathLike | None,
        code: str | None,
    ) -> None:
        self._operation = operation
        self._view = view
        self._product = product
        self._manifest = manifest
        self._code = code
        self._is_own = manifest is None and code is None
        self._pool = operation.open_compile_pool()
        self._results: dict[str, CompileResult] = {}

    async def run(
        self,
        subject: Target | SavedFacts | None,
        node: str | None,
        inventory: Callable[[], Inventory],
    ) -> dict[str, CompileResult]:
        """By node. Without a subject an invented host is used, under each name in the code."""
        self._inventory = inventory
        if isinstance(subject, Target):
            await self._for_target(subject, node)
            return self._results
        warn = self._operation.warn
        if subject is not None:
            hosts = [saved_profile(subject, node, warn)]
        else:
            project = await in_thread(self._view.in_environment)
            codebase = await in_thread(
                lambda: self._pool.load(self._recipe(project).paths).codebase
            )
            facts = STAND_IN_FACTS | version_facts(project.puppet_version)
            hosts = [
                HostProfile(name, facts)
                for name in ([node] if node else _node_names(codebase, warn))
            ]
        # A classifier knows nothing of an invented host, unless that has been given a name.
        asks = subject is not None or node is not None
        classifier = self._view.classifier(runs_own_manifest=self._is_own) if asks else None
        for host in hosts[:1] if self._product is Product.GRAPH else hosts:
            host, environment = await classified_profile(classifier, host)
            project = await in_thread(partial(self._view.in_environment, environment))
            request = CompileRequest(self._recipe(project), host)
            result = await self._pool.compile(request)
            self._keep(host.certname, await self._with_imports(request, result) if asks else result)
        return self._results

    async def _for_target(self, target: Target, node: str | None) -> None:
        made: list[CompileForTarget] = []

        def make(project: Project) -> Action:
            recipe = self._recipe(project)
            self._pool.load(recipe.paths)
            facts, ruby = all_module_facts(project), ruby_facts(project)
            made.append(CompileForTarget(self._pool, recipe, facts, ruby, node))
            return made[-1]

        action = await in_thread(
            lambda: self._view.classified([target], make, runs_own_manifest=self._is_own, node=node)
        )
        (visited,) = await self._operation.step(action, [target])
        if visited.error:
            raise OrchError(f"{target.name}: {visited.error.message}", kind=visited.error.kind)
        (outcome,) = (each.outcome for each in made if each.outcome)
        if isinstance(outcome, InputError):
            raise outcome
        request, result = outcome
        self._keep(request.host.certname, await self._with_imports(request, result))

    async def _with_imports(self, request: CompileRequest, result: CompileResult) -> CompileResult:
        """The result with other hosts' exports, if the store tells them all. None is contacted."""
        if all(each.code is not diagnostics.Code.MISSING_EXPORTS for each in result.messages):
            return result
        code = given_code(self._view.in_environment(), self._manifest, self._code)
        host = replace(request.host, can_be_asked=False)
        exchange = ExportExchange(
            self._operation, self._pool, self._view, self._inventory, code, [], may_contact=False
        )
        exchange.pass_over(host.certname)
        while True:
            host = replace(host, imports=exchange.imports)
            fuller = await self._pool.compile(replace(request, host=host))
            if not fuller.wanted_exports:
                return fuller
            try:
                await exchange.fetch(fuller.wanted_exports)
            except OrchError:
                return result

    def _recipe(self, project: Project) -> Recipe:
        paths = code_paths(project, find_manifest(project, self._manifest, self._code), self._code)
        settings = evaluation_settings(project, to_apply=False)
        return Recipe(paths, self._product, settings, cloud_facts=project.cloud_facts)

    def _keep(self, name: str, result: CompileResult) -> None:
        self._results[name] = result
        for level, text, position, _ in result.messages:
            said = f"{position}: {text}" if position else text
            if level not in ("debug", "info"):
                self._operation.emit(Message("notice" if level == "notice" else "warn", said))


async def classified_profile(
    classifier: Classifier | None, host: HostProfile
) -> tuple[HostProfile, str | None]:
    """A host that is known only by its facts, with what is said of it, and its environment."""
    if classifier is None or not classifier.asks_anything:
        return host, None
    target, environment = await classifier.classify(Target(host.certname, "local", LocalOptions()))
    identity = replace(host.identity, external=target.trusted_external, classes=target.classes)
    return replace(host, variables=target.vars, identity=identity), environment


def saved_profile(saved: SavedFacts, node: str | None, warn: Callable[[str], None]) -> HostProfile:
    if isinstance(saved, Mapping):
        facts, name = dict(saved), node_name(dict(saved))
    else:
        facts, name = read_facts(Path(saved), warn)
    return HostProfile(node or name, facts, platform=platform_of(facts))


def _node_names(codebase: Codebase, warn: Callable[[str], None]) -> list[str]:
    names, patterns = codebase.node_names()
    for pattern in patterns:
        warn(f"node /{pattern}/ is left out: name a host for it with --node")
    if patterns and not names:
        raise InputError("there is no node to compile", hint="Name one with --node.")
    return names or [node_name(STAND_IN_FACTS)]
