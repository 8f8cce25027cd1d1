"""Applying a manifest to one target: facts, compile, steps, and the reports that come back."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import msgspec

from orchestrator.actions.apply.bolt_report import BoltApplyResult
from orchestrator.actions.apply.remarks import Remarks
from orchestrator.actions.apply.report import RunReport
from orchestrator.actions.apply.way_in import describe_login
from orchestrator.actions.expected_facts import ExpectedFacts, LastFacts
from orchestrator.actions.exporting import Exchange, with_imports
from orchestrator.actions.facts import ask_for_facts
from orchestrator.actions.identity import profile_of
from orchestrator.actions.results import RESOURCE_FAILURE, RunResult
from orchestrator.actions.ruby_facts import RubyFacts, RubySettings
from orchestrator.actions.runner.protocol import (
    Done,
    Need,
    Notice,
    Owed,
    ProtocolError,
    RubyStarted,
    StepDone,
)
from orchestrator.actions.runner.session import RunnerSession, open_runner
from orchestrator.bundled import with_advice_on_type
from orchestrator.catalog.steps import Steps
from orchestrator.compile.pool import CompilePool
from orchestrator.compile.request import CompileRequest, HostProfile, Recipe
from orchestrator.compile.result import CompileResult
from orchestrator.errors import OrchError
from orchestrator.facts.external import read_module_facts
from orchestrator.fleet.action import Action, Visit
from orchestrator.fleet.events import OutputKind
from orchestrator.language.compiled import CompileMessage
from orchestrator.mappings import deep_merge


class ApplySettings(msgspec.Struct, frozen=True, kw_only=True):
    noop: bool
    diff: bool
    lock_timeout: float
    backup_limit: int
    allow_lockout: bool = False
    allow_reboot: bool = False
    show_sensitive: bool = False
    optional_facts: tuple[str, ...] = ()
    ruby_timeout: float | None = None
    as_bolt: bool = False
    """Whether the code sees `$facts['bolt']`, and the result is Bolt's report."""


class Apply(Action):
    name = "run"

    def __init__(
        self,
        compiles: CompilePool,
        recipe: Recipe,
        settings: ApplySettings,
        exchange: Exchange,
        added_facts: Mapping[str, dict[str, Any]] | None = None,
        remarks: Remarks | None = None,
        config_version: str | None = None,
        last_facts: LastFacts | None = None,
    ) -> None:
        """This parses the manifest. `added_facts` are a plan's, by target, and win over all."""
        codebase = compiles.load(recipe.paths).codebase
        codebase.start_ruby_early()
        modules = codebase.modules
        self.object = str(recipe.paths.manifest) if recipe.paths.manifest else None
        self.is_preview = settings.noop
        self.result_type = BoltApplyResult if settings.as_bolt else RunResult
        self.watcher = self._exchange = exchange
        self._compiles = compiles
        self._installed = modules.paths
        self._recipe = recipe
        self._settings = settings
        self._added_facts = added_facts or {}
        self._module_facts = read_module_facts(
            modules.paths.values(), recipe.paths.server.major_version
        )
        self._ruby = RubySettings(
            keep=not settings.noop, cloud_facts=recipe.cloud_facts, timeout=settings.ruby_timeout
        )
        code = recipe.fingerprint(codebase)
        self._ruby_facts = ExpectedFacts(RubyFacts(modules, self._ruby), code, last_facts)
        self._remarks = remarks or Remarks(recipe.tags)
        self._config_version = config_version

    def closing_warnings(self) -> list[str]:
        return self._remarks.warnings()

    async def perform(self, visit: Visit) -> None:
        settings = self._settings
        visit.learned.source = self._exchange.source
        visit.value["noop"] = settings.noop
        visit.value["environment"] = self._recipe.paths.server.environment
        if self._config_version is not None:
            visit.value["config_version"] = self._config_version
        async with open_runner(visit) as runner:
            facts = await ask_for_facts(runner, visit, self._module_facts, settings.optional_facts)
            facts, steps = await self._compile(visit, runner, facts)
            report = RunReport(
                visit.value,
                steps,
                list_unchanged=settings.as_bolt,
                show_sensitive=settings.show_sensitive,
            )
            try:
                await self._apply(visit, runner, facts, steps, report)
            except OrchError as error:
                if error.kind in ("orch/locked", "orch/invalid-catalog"):
                    visit.changed_nothing()
                message = with_advice_on_type(error.message, self._installed)
                raise OrchError(steps.secrets.text(message), kind=error.kind) from None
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

    async def _compile(
        self, visit: Visit, runner: RunnerSession, facts: dict[str, Any]
    ) -> tuple[dict[str, Any], Steps]:
        async def attempt(host: HostProfile) -> CompileResult:
            request = CompileRequest(self._recipe, host)
            return await self._compiles.compile(request, visit.clock_stopped)

        facts = deep_merge(facts, self._added_facts.get(visit.target.name, {}))
        facts["clientnoop"] = self._settings.noop
        if self._settings.as_bolt:
            facts["bolt"] = True
        host = profile_of(visit.target, facts, runner.platform)
        settle = partial(self._ruby_facts.settle, runner, visit, attempt=attempt)
        host, result = await with_imports(self._exchange, visit, host, settle)
        learned = visit.learned
        learned.catalog, learned.exports = result.keepsake, result.exports
        if result.keepsake:
            learned.secrets.update(result.keepsake.secrets)
        self._remarks.note_tags(result.tags)
        if not result.resource_count and self._recipe.block is None:
            self._remarks.note_empty(visit.target.name)
        self._log_compiler_messages(visit, result.messages)
        return host.facts, result.steps

    def _log_compiler_messages(self, visit: Visit, messages: list[CompileMessage]) -> None:
        logs = visit.value["logs"] = []
        for level, text, position, _ in messages:
            logs.append({"level": level, "message": text})
            if position:
                logs[-1] |= {"file": position.file, "line": position.line}
            # Most come from the code and not from the host, so once is enough on the screen.
            said = text if level == "notice" or not position else f"{position}: {text}"
            if level == "notice":
                visit.emit(OutputKind.NOTICE, said)
            elif level not in ("debug", "info"):
                self._remarks.warn_once(visit, said)

    async def _apply(
        self,
        visit: Visit,
        runner: RunnerSession,
        facts: dict[str, Any],
        steps: Steps,
        report: RunReport,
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
                "allow_reboot": settings.allow_reboot,
                "login": describe_login(visit, settings.allow_lockout, steps.steps),
                "ruby": steps.ruby and steps.ruby | self._ruby.for_runner(facts),
            },
            steps.providers,
            steps.single_files,
        )
        # A sound runner asks and warns a few times at most for each thing that it was given.
        allowance = 100 + 8 * (len(steps.steps) + len(steps.payload.expected))
        for _ in range(allowance):
            match await runner.receive():
                case StepDone() as done:
                    for event in report.add(done):
                        visit.emit(*event)
                case Need(contents=digests):
                    await runner.send_from(steps.payload, digests)
                case RubyStarted(runtime=runtime):
                    report.note_runtime(runtime)
                case Notice(message=message):
                    visit.emit(OutputKind.WARNING, steps.secrets.text(message))
                case Owed() as debts:
                    report.note_debts(debts)
                case Done() if not report.unreported:
                    return
                case _:
                    raise ProtocolError("the target sent a message out of turn")
        raise ProtocolError("the target keeps talking without finishing its run")
