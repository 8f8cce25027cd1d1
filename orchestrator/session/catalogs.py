"""Compiling without applying: the hosts to compile for, and the compiles themselves."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import trio

from orchestrator.actions.compiling import CompileForTarget
from orchestrator.actions.project_code import all_module_facts, evaluation_settings, ruby_facts
from orchestrator.compile.request import CompileRequest, HostProfile, Product, Recipe
from orchestrator.compile.result import CompileResult
from orchestrator.errors import InputError, OrchError
from orchestrator.facts.saved import STAND_IN_FACTS, node_name, read_facts
from orchestrator.inventory.target import Target
from orchestrator.language.codebase import Codebase, CodePaths
from orchestrator.platforms import platform_of
from orchestrator.project.settings import Project
from orchestrator.session.events import Message
from orchestrator.session.flags import PathLike
from orchestrator.session.operation import Operation

SavedFacts = PathLike | Mapping[str, Any]


async def compile_offline(
    operation: Operation,
    project: Project,
    paths: CodePaths,
    product: Product,
    subject: Target | SavedFacts | None,
    node: str | None,
) -> dict[str, CompileResult]:
    """By node. Without a subject an invented host is used, under each name that the code knows."""
    pool = operation.open_compile_pool()
    compiler = await trio.to_thread.run_sync(pool.load, paths, abandon_on_cancel=True)
    settings = evaluation_settings(project, to_apply=False)
    recipe = Recipe(paths, product, settings, cloud_facts=project.cloud_facts)
    results = {}

    def keep(name: str, result: CompileResult) -> None:
        results[name] = result
        for level, text, position, _ in result.messages:
            said = f"{position}: {text}" if position else text
            if level not in ("debug", "info"):
                operation.emit(Message("notice" if level == "notice" else "warn", said))

    if isinstance(subject, Target):
        ruby = ruby_facts(project)
        action = CompileForTarget(pool, recipe, all_module_facts(project), ruby, node)
        (visited,) = await operation.step(action, [subject])
        if visited.error:
            raise OrchError(f"{subject.name}: {visited.error.message}", kind=visited.error.kind)
        if isinstance(action.outcome, InputError):
            raise action.outcome
        keep(*action.outcome)
        return results
    if subject is not None:
        hosts = [saved_profile(subject, node, operation.warn)]
    else:
        names = [node] if node else _node_names(compiler.codebase, operation.warn)
        hosts = [HostProfile(name, STAND_IN_FACTS) for name in names]
    for host in hosts[:1] if product is Product.GRAPH else hosts:
        keep(host.certname, await pool.compile(CompileRequest(recipe, host)))
    return results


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
