"""Applying a manifest to one target: facts, compile, steps, and the reports that come back."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import trio

from orchestrator.actions.apply.report import RunReport
from orchestrator.actions.apply.way_in import describe_login
from orchestrator.actions.facts import ask_for_facts
from orchestrator.actions.identity import identify
from orchestrator.actions.runner.protocol import Done, Need, Notice, Owed, ProtocolError, StepDone
from orchestrator.actions.runner.session import RunnerSession, open_runner
from orchestrator.catalog.facts.external import read_module_facts
from orchestrator.catalog.graph import is_container
from orchestrator.catalog.sharing import SharedCatalogs
from orchestrator.catalog.site import Site
from orchestrator.catalog.spec import Platform
from orchestrator.catalog.steps import Steps
from orchestrator.catalog.tags import TagFilter
from orchestrator.errors import OrchError
from orchestrator.fleet.action import Action, Visit
from orchestrator.fleet.events import EventKind
from orchestrator.inventory.target import Target
from orchestrator.language.compiled import Catalog

RESOURCE_FAILURE = "bolt/resource-failure"

CatalogSource = Callable[[dict[str, Any], Target], Catalog]
"""Compiles a target's catalog from its gathered facts. It is called in a thread, one at a time."""


@dataclass(frozen=True, kw_only=True)
class ApplySettings:
    noop: bool
    diff: bool
    tags: TagFilter
    lock_timeout: float
    backup_limit: int
    allow_lockout: bool = False
    show_sensitive: bool = False
    optional_facts: tuple[str, ...] = ()
    list_unchanged: bool = False
    bolt_fact: bool = False
    """Whether the code sees `$facts['bolt']`."""


class Apply(Action):
    name = "run"

    def __init__(
        self,
        site: Site,
        manifest: str | None,
        settings: ApplySettings,
        catalog_for: CatalogSource | None = None,
    ) -> None:
        """The catalog is that of the site's manifest, unless `catalog_for` supplies one."""
        self._catalog_for = catalog_for
        self._shared = SharedCatalogs(site, settings.tags)
        self.object = manifest
        self.is_preview = settings.noop
        self._site = site
        self._module_facts = read_module_facts(site.environment.module_folders())
        self._settings = settings
        # Compiling is all CPU. One thread keeps the event loop free, and more would only contend.
        self._compiler = trio.CapacityLimiter(1)
        self._said: set[str] = set()
        self._seen_tags: set[str] | None = None
        self.without_resources: list[str] = []
        """The targets whose catalog holds nothing to manage, whatever the tags."""

    @property
    def unmatched_tags(self) -> list[str]:
        """The tags that were asked for and that no compiled catalog has."""
        asked = self._settings.tags.wanted | self._settings.tags.skipped
        return [] if self._seen_tags is None else sorted(asked - self._seen_tags)

    async def perform(self, visit: Visit) -> None:
        visit.value["noop"] = self._settings.noop
        async with open_runner(visit.shell, visit.target) as runner:
            facts = await ask_for_facts(
                runner, visit, self._module_facts, self._settings.optional_facts
            )
            catalog, steps = await trio.to_thread.run_sync(
                self._compile,
                visit,
                facts,
                runner.platform,
                limiter=self._compiler,
                abandon_on_cancel=True,
            )
            if all(map(is_container, catalog.resources)):
                self.without_resources.append(visit.target.name)
            self._log_compiler_messages(visit, catalog)
            report = RunReport(
                visit.value,
                steps,
                list_unchanged=self._settings.list_unchanged,
                show_sensitive=self._settings.show_sensitive,
            )
            try:
                await self._apply(visit, runner, steps, report)
            except OrchError as error:
                if error.kind == "orch/locked":
                    visit.changed_nothing()
                raise OrchError(steps.secrets.text(error.message), kind=error.kind) from None
            finally:
                for event in report.close():
                    visit.emit(*event)
        summary = visit.value["summary"]
        if not (summary["changed"] or summary["failed"]):
            visit.changed_nothing()
        if summary["failed"]:
            failed = [each for each in visit.value["resources"] if each["status"] == "failed"]
            lines = [f"{each['resource']}: {each.get('message')}" for each in failed]
            raise OrchError("\n".join(lines), kind=RESOURCE_FAILURE)

    def _compile(
        self, visit: Visit, facts: dict[str, Any], platform: Platform
    ) -> tuple[Catalog, Steps]:
        if self._settings.bolt_fact:
            facts = facts | {"bolt": True}
        target, tags = visit.target, self._settings.tags
        if self._catalog_for is None:
            catalog, steps = self._shared.prepare(
                target.certname, facts, target.vars, platform, identify(target, facts)
            )
        else:
            catalog = self._catalog_for(facts, target)
            steps = self._site.steps(self._site.check(catalog, platform, tags))
        if tags.wanted or tags.skipped:
            self._seen_tags = (self._seen_tags or set()).union(
                *(resource.tags for resource in catalog.resources)
            )
        return catalog, steps

    def _log_compiler_messages(self, visit: Visit, catalog: Catalog) -> None:
        logs = visit.value["logs"] = []
        for level, text, position in catalog.messages:
            logs.append({"level": level, "message": text})
            if position:
                logs[-1] |= {"file": position.file, "line": position.line}
            # Most come from the code and not from the host, so once is enough on the screen.
            said = text if level == "notice" or not position else f"{position}: {text}"
            if level == "notice":
                visit.emit(EventKind.NOTICE, said)
            elif level not in ("debug", "info") and said not in self._said:
                self._said.add(said)
                visit.emit(EventKind.WARNING, said)

    async def _apply(
        self, visit: Visit, runner: RunnerSession, steps: Steps, report: RunReport
    ) -> None:
        settings = self._settings
        if not settings.noop:
            visit.may_change()
        await runner.send_with_code(
            {
                "op": "apply",
                "steps": steps.steps,
                "contents": steps.payload.expected,
                "noop": settings.noop,
                "diff": settings.diff,
                "show_sensitive": settings.show_sensitive,
                "private_paths": steps.private_paths,
                "lock_timeout": settings.lock_timeout,
                "backup_limit": settings.backup_limit,
                "login": describe_login(visit, settings.allow_lockout, steps.steps),
            },
            steps,
        )
        # A sound runner asks and warns a few times at most for each thing that it was given.
        allowance = 100 + 8 * (len(steps.steps) + len(steps.payload.expected))
        for _ in range(allowance):
            match await runner.receive():
                case StepDone() as done:
                    for event in report.add(done):
                        visit.emit(*event)
                case Need(contents=digests):
                    if not all(digest in steps.payload for digest in digests):
                        raise ProtocolError("the target asked for a file outside its catalog")
                    await runner.send_contents(map(steps.payload.chunks, dict.fromkeys(digests)))
                case Notice(message=message):
                    visit.emit(EventKind.WARNING, steps.secrets.text(message))
                case Owed() as debts:
                    report.note_debts(debts)
                case Done() if not report.unreported:
                    return
                case _:
                    raise ProtocolError("the target sent a message out of turn")
        raise ProtocolError("the target keeps talking without finishing its run")
