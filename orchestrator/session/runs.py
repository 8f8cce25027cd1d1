"""From the flags of `run` and `apply` to their action."""

import contextlib
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from orchestrator.actions.apply import defaults
from orchestrator.actions.apply.action import Apply, ApplySettings
from orchestrator.actions.apply.remarks import Remarks
from orchestrator.actions.project_code import code_paths, evaluation_settings
from orchestrator.catalog.tags import TagFilter
from orchestrator.compile.request import Recipe
from orchestrator.fleet.action import Action
from orchestrator.inventory.inventory import Inventory
from orchestrator.inventory.target import Target
from orchestrator.project.server import config_version
from orchestrator.project.settings import Project
from orchestrator.session.code import given_code
from orchestrator.session.core import MakeAction
from orchestrator.session.environments import ProjectView
from orchestrator.session.exports import ExportExchange
from orchestrator.session.flags import Flags, PathLike, RunFlags, split_flags
from orchestrator.session.operation import Operation
from orchestrator.session.sources import find_manifest
from orchestrator.store.database import StoreError, using_store
from orchestrator.store.hosts import Hosts


def prepare_run(
    view: ProjectView,
    inventory: Callable[[Flags], Inventory],
    manifest: PathLike | None,
    code: str | None,
    given: RunFlags,
    *,
    as_bolt: bool,
) -> tuple[Flags, MakeAction]:
    flags, own = split_flags(given, RunFlags)
    project = view.project
    wanted, skipped = (own.get(name, ()) for name in ("tags", "skip_tags"))
    tags = TagFilter.parse(
        *([each] if isinstance(each, str) else each for each in (wanted, skipped))
    )
    settings = ApplySettings(
        noop=own.get("noop", False),
        diff=own.get("diff", project.show_diff),
        lock_timeout=own.get("lock_timeout", defaults.LOCK_TIMEOUT),
        backup_limit=own.get("backup_limit", defaults.BACKUP_MIB) << 20,
        allow_lockout=own.get("allow_lockout", False),
        allow_reboot=own.get("allow_reboot", False),
        show_sensitive=own.get("show_sensitive", False),
        optional_facts=project.optional_facts,
        ruby_timeout=own.get("ruby_timeout", project.ruby_timeout),
        as_bolt=as_bolt,
    )

    def make(operation: Operation, targets: list[Target]) -> Action:
        pool, remarks = operation.open_compile_pool(), Remarks(tags)
        applied = given_code(view.in_environment(loads_code=False), manifest, code)
        everyone = partial(inventory, operation.flags)
        exchange = ExportExchange(operation, pool, view, everyone, applied, targets)

        def apply(project: Project) -> Action:
            if own.get("assume_no_exports"):
                project = replace(project, not_exported=frozenset("*"))
            recipe = Recipe(
                code_paths(project, find_manifest(project, manifest, code), code),
                settings=evaluation_settings(project, to_apply=True),
                tags=tags,
                cloud_facts=own.get("cloud_facts") or project.cloud_facts,
            )
            version = config_version(project, operation.warn)
            last = partial(_last_facts, project)
            return Apply(pool, recipe, settings, exchange, None, remarks, version, last)

        return view.classified(targets, apply, runs_own_manifest=manifest is None and code is None)

    return flags, make


def _last_facts(project: Project, target: str) -> dict[str, Any]:
    with contextlib.suppress(StoreError), using_store() as database:
        return Hosts(database, project.fleet).module_facts(target) or {}
    return {}
