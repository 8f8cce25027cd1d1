"""`AsyncSession`: a method for each command. Each imports what it needs, to start quickly."""

import contextlib
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Unpack

from orchestrator.actions.results import (
    CommandResult,
    RunResult,
    TaskResult,
    TransferResult,
    UpgradeResult,
)
from orchestrator.errors import InputError
from orchestrator.fleet.action import Action
from orchestrator.fleet.result import Result
from orchestrator.inventory.target import Target
from orchestrator.session import programs
from orchestrator.session.arguments import with_checked_arguments
from orchestrator.session.core import SessionCore, in_thread
from orchestrator.session.flags import (
    Flags,
    PathLike,
    RunFlags,
    UpgradeFlags,
    checked_flags,
    selects_targets,
    split_flags,
)
from orchestrator.session.operation import Operation
from orchestrator.session.results import PlanResult, Results
from orchestrator.session.sources import find_upload

if TYPE_CHECKING:
    from orchestrator.compile.result import CompileResult
    from orchestrator.project.settings import Project

Words = str | Sequence[str]
SavedFacts = PathLike | Mapping[str, Any]


@with_checked_arguments
class AsyncSession(SessionCore):
    """A project and the connections to its targets, for `async with` under trio."""

    async def command(
        self,
        command: str,
        *,
        env_var: Mapping[str, str] | None = None,
        max_output: int | None = None,
        **flags: Unpack[Flags],
    ) -> Results[CommandResult]:
        """Run a shell command."""
        from orchestrator.actions.command import Command

        text, env = programs.command_text(command), programs.variables(env_var)

        def make(operation: Operation, targets: list[Target]) -> Action:
            limit, live = programs.capturing(max_output, operation, targets)
            return Command(text, env, limit=limit, live=live)

        return await self._perform(flags, make)

    async def script(
        self,
        script: PathLike,
        arguments: Sequence[str] = (),
        *,
        env_var: Mapping[str, str] | None = None,
        max_output: int | None = None,
        **flags: Unpack[Flags],
    ) -> Results[CommandResult]:
        """Send a script, run it and remove it."""
        from orchestrator.actions.project_code import project_modules
        from orchestrator.actions.script import RunScript, find_script

        words, env = list(arguments), programs.variables(env_var)

        def make(operation: Operation, targets: list[Target]) -> Action:
            modules = project_modules(self.project_for(operation.flags))
            path = find_script(modules, os.fspath(script), relative_to=Path.cwd())
            limit, live = programs.capturing(max_output, operation, targets)
            return RunScript(path, words, env, limit=limit, live=live)

        return await self._perform(flags, make)

    async def task(
        self,
        name: str,
        params: Mapping[str, Any] | None = None,
        *,
        noop: bool = False,
        max_output: int | None = None,
        **flags: Unpack[Flags],
    ) -> Results[TaskResult]:
        """Run a task."""
        from orchestrator.session import tasks

        def make(operation: Operation, targets: list[Target]) -> Action:
            task = tasks.find(self.project_for(operation.flags), name, self.warn)
            limit, live = programs.capturing(max_output, operation, targets)
            return tasks.task_action(task, params or {}, noop=noop, limit=limit, live=live)

        return await self._perform(flags, make)

    async def plan(
        self,
        name: str,
        params: Mapping[str, Any] | None = None,
        *,
        noop: bool = False,
        diff: bool | None = None,
        allow_lockout: bool = False,
        allow_reboot: bool = False,
        show_sensitive: bool = False,
        **flags: Unpack[Flags],
    ) -> PlanResult:
        """Run a plan. `targets` fills its parameter `$targets`."""
        from orchestrator.session.plan_runs import PlanRun

        def load(flags: Flags) -> PlanRun:
            is_selecting, sharded = selects_targets(flags), "shard" in flags
            if sharded and not is_selecting:
                raise InputError(
                    "--shard splits only what --targets, --query or --rerun selects",
                    hint="Give the plan its targets with --targets, not as a parameter.",
                )
            targets = self.select_from_words((), flags, for_plan=True) if is_selecting else None
            inventory = self.open_inventory(flags, to_change=True)
            project = replace(self.project_for(flags), stream=bool(flags.get("stream")))
            project = project if diff is None else replace(project, show_diff=diff)
            return PlanRun(
                project, inventory, name, params or {}, targets, sharded=sharded, warn=self.warn
            )

        with self._operation(flags, is_plan=True) as operation:
            run = await in_thread(lambda: load(operation.flags))
            run.runtime.allow_lockout, run.runtime.show_sensitive = allow_lockout, show_sensitive
            if noop:
                run.runtime.only_preview()
            run.runtime.allow_reboot = allow_reboot
            return await run.run(
                operation,
                self._ask,
                self.view(operation.flags),
                lambda: self.open_inventory(operation.flags),
            )

    async def run(
        self,
        manifest: PathLike | None = None,
        *,
        code: str | None = None,
        **flags: Unpack[RunFlags],
    ) -> Results[RunResult]:
        """Apply Puppet code: `code`, a manifest, or else the project's own."""
        return await self._apply(manifest, code, flags, as_bolt=False)

    async def apply(
        self,
        manifest: PathLike | None = None,
        *,
        code: str | None = None,
        **flags: Unpack[RunFlags],
    ) -> Results[RunResult]:
        """As `run`, but each `value` is Bolt's report."""
        return await self._apply(manifest, code, flags, as_bolt=True)

    async def facts(
        self, *names: str, ruby: bool = False, cloud_facts: bool = False, **flags: Unpack[Flags]
    ) -> Results[Result]:
        """A host's facts, or only those named, such as `os.release.major`.

        Those that modules define in Ruby are resolved if they are named, and all with `ruby`.
        """
        from orchestrator.actions.facts import GatherFacts
        from orchestrator.actions.project_code import all_module_facts, ruby_facts

        def gather(project: "Project") -> Action:
            project = replace(project, cloud_facts=project.cloud_facts or cloud_facts)
            resolver = ruby_facts(project) if names or ruby else None
            return GatherFacts(
                all_module_facts(project), names, resolver, "*" if ruby else (), is_shown=True
            )

        def make(operation: Operation, targets: list[Target]) -> Action:
            return self.view(operation.flags).classified(targets, gather)

        return await self._perform(flags, make)

    async def lookup(
        self,
        key: str,
        variables: Mapping[str, Any] | None = None,
        *,
        plan_hierarchy: bool = False,
        facts: SavedFacts | None = None,
        node: str | None = None,
        merge: Literal["first", "unique", "hash", "deep"] | None = None,
        explain: bool = False,
        show_sensitive: bool = False,
        **flags: Unpack[Flags],
    ) -> Results[Result]:
        """A key's value in Hiera, for each target, for saved facts or for a plan."""
        from orchestrator.actions.lookup import HieraQuery, LookUp
        from orchestrator.actions.project_code import all_module_facts, code_paths, ruby_facts
        from orchestrator.session.catalogs import classified_profile, saved_profile

        self._refuse_cluster("lookup", flags)
        is_offline = facts is not None or plan_hierarchy
        given = checked_flags(flags) if is_offline else self._with_defaults(flags)
        is_selecting = selects_targets(given)
        if is_selecting + (facts is not None) + plan_hierarchy != 1:
            raise InputError("give either --targets or --facts, or else --plan-hierarchy")
        if "shard" in given and not is_selecting:
            other = "--plan-hierarchy" if plan_hierarchy else "--facts"
            raise InputError(f"--shard splits --targets, and cannot go with {other}")
        values = variables or {}
        view = self.view(flags)
        with contextlib.ExitStack() as queries:

            def query(project: "Project") -> HieraQuery:
                made = HieraQuery(code_paths(project), key, merge, explain, show_sensitive, values)
                return queries.enter_context(made)

            def look_up(project: "Project") -> Action:
                return LookUp(query(project), all_module_facts(project), ruby_facts(project), node)

            if plan_hierarchy:
                asked = await in_thread(lambda: query(view.in_environment(None)))
                return Results([await in_thread(lambda: asked.result_for(None, self.warn))])
            if facts is None:
                return await self._perform(
                    flags, lambda _, targets: view.classified(targets, look_up, node=node)
                )
            saved = saved_profile(facts, node, self.warn)
            host, name = await classified_profile(view.classifier(), saved)
            asked = await in_thread(lambda: query(view.in_environment(name)))
            return Results([await in_thread(lambda: asked.result_for(host, self.warn))])

    async def upload(
        self, source: PathLike, destination: str, **flags: Unpack[Flags]
    ) -> Results[TransferResult]:
        """Copy a file or folder to the targets."""
        from orchestrator.actions.transfer.upload import Upload

        self._refuse_cluster("upload", flags)

        def make(*_: object) -> Action:
            text = os.fspath(source)
            contents_only = text.rpartition("/")[2] == "."
            return Upload(find_upload(self.project, text), destination, contents_only=contents_only)

        return await self._perform(flags, make)

    async def download(
        self, source: str, destination: PathLike, **flags: Unpack[Flags]
    ) -> Results[TransferResult]:
        """Copy a file or folder from each target, into a folder of its name."""
        from orchestrator.actions.transfer.download import Download

        self._refuse_cluster("download", flags)
        return await self._perform(flags, lambda *_: Download(source, Path(destination)))

    async def upgrade_agent(self, **flags: Unpack[UpgradeFlags]) -> Results[UpgradeResult]:
        """Upgrade Puppet, OpenVox, gitlab-runner or another agent."""
        from orchestrator.session.upgrades import prepare_upgrade

        return await self._perform(*prepare_upgrade(self.project, flags, self.warn))

    async def doctor(self, *, skip_ruby: bool = False, **flags: Unpack[Flags]) -> Results[Result]:
        """Try what orch needs of each target. Each `value` has `checks`, with what to change."""
        from tempfile import TemporaryDirectory

        from orchestrator.actions.doctor.action import Doctor

        self._refuse_cluster("doctor", flags)

        def make(operation: Operation, _: list[Target]) -> Action:
            folder = operation.resources.enter_context(TemporaryDirectory(prefix="orch-"))
            return Doctor(Path(folder), skip_ruby=skip_ruby)

        return await self._perform(flags, make)

    async def runtime_clean(self, **flags: Unpack[Flags]) -> Results[Result]:
        """Remove portable runtimes and modules' Ruby code from the targets."""
        from orchestrator.actions.runtime_cleaning import CleanRuntime

        self._refuse_cluster("runtime clean", flags)
        return await self._perform(flags, lambda *_: CleanRuntime())

    async def compile(
        self,
        manifest: PathLike | None = None,
        *,
        code: str | None = None,
        facts: SavedFacts | None = None,
        node: str | None = None,
        show_sensitive: bool = False,
        **flags: Unpack[Flags],
    ) -> dict[str, Any]:
        """One host's catalog, in Puppet's JSON format."""
        self._refuse_cluster("compile", flags)
        product = "CATALOG_WITH_SECRETS" if show_sensitive else "CATALOG"
        (result,) = (await self._compile(product, manifest, code, facts, node, flags)).values()
        return result.catalog

    async def diff(
        self,
        ref: str = "HEAD",
        *,
        manifest: PathLike | None = None,
        max_fact_age: float = 7,
        **flags: Unpack[Flags],
    ) -> dict[str, Any]:
        """What `orch diff --format json` prints. By default it has all targets."""
        from orchestrator.session.diff.call import DiffCall

        self._refuse_cluster("diff", flags)

        async def work() -> dict[str, Any]:
            given = operation.flags
            is_selecting = selects_targets(given)
            selection = given if is_selecting else given | Flags(targets="all")
            targets = await in_thread(lambda: self.select_from_words((), selection, for_plan=True))
            inventory, file = self.open_inventory(given), self._inventory_file
            call = DiffCall(
                operation, self.view(given), inventory, file, self._ask, ref, manifest, max_fact_age
            )
            return await call.run(targets)

        with self._operation(flags) as operation:
            return await operation.run(work)

    async def validate(
        self,
        manifest: PathLike | None = None,
        *,
        code: str | None = None,
        facts: SavedFacts | None = None,
        node: str | None = None,
        for_puppet_8: bool = False,
        **flags: Unpack[Flags],
    ) -> dict[str, Any]:
        """Raise InputError for what `run` would refuse, or else count each node's resources.

        In a folder, every file is checked. `for_puppet_8` lists what only Puppet 7 lets pass.
        """
        from orchestrator.session.catalogs import saved_profile
        from orchestrator.session.validating import validate

        self._refuse_cluster("validate", flags)

        def known_variables() -> set[str]:
            try:
                targets = self.open_inventory(flags).variable_names()
            except InputError as error:  # Its plugins may need servers; the code does not.
                self.warn(f"The inventory's variables count as unknown. {error}")
                targets = set()
            return targets | set(saved_profile(facts, node, self.warn).facts if facts else ())

        if for_puppet_8:
            flags["puppet_version"] = 7
        project = await in_thread(lambda: self.project_for(self._with_defaults(flags)))
        return await validate(
            project,
            manifest
            if manifest is not None or code is not None or not for_puppet_8
            else project.environment.folder,
            lambda entry: self._compile("STEPS", entry, code, facts, node, flags),
            known_variables if for_puppet_8 else None,
        )

    async def graph(
        self,
        manifest: PathLike | None = None,
        *,
        code: str | None = None,
        facts: SavedFacts | None = None,
        node: str | None = None,
        syntax: Literal["dot", "mermaid"] = "dot",
        **flags: Unpack[Flags],
    ) -> str:
        """A catalog's order and refresh edges."""
        self._refuse_cluster("graph", flags)
        (result,) = (await self._compile("GRAPH", manifest, code, facts, node, flags)).values()
        return result.drawing.dot if syntax == "dot" else result.drawing.mermaid

    async def _apply(
        self, manifest: PathLike | None, code: str | None, flags: RunFlags, *, as_bolt: bool
    ) -> Results[RunResult]:
        from orchestrator.session.runs import prepare_run

        return await self._perform(
            *prepare_run(
                self.view(split_flags(flags, RunFlags)[0]),
                self.open_inventory,
                manifest,
                code,
                flags,
                as_bolt=as_bolt,
            )
        )

    async def _compile(
        self,
        product: str,
        manifest: PathLike | None,
        code: str | None,
        facts: SavedFacts | None,
        node: str | None,
        flags: Flags,
    ) -> dict[str, "CompileResult"]:
        from orchestrator.compile.request import Product
        from orchestrator.session.catalogs import OfflineCompile

        async def work() -> dict[str, "CompileResult"]:
            # Saved facts take the place of the session's default targets.
            given = operation.flags if facts is None else checked_flags(flags)
            subject = await in_thread(lambda: self._subject(given, facts))
            if subject is None and product.startswith("CATALOG"):
                hint = "Give --facts FILE or --targets TARGET."
                raise InputError("a catalog needs facts", hint=hint)
            view = self.view(operation.flags)
            offline = OfflineCompile(operation, view, Product[product], manifest, code)
            return await offline.run(subject, node, lambda: self.open_inventory(operation.flags))

        with self._operation(flags) as operation:
            return await operation.run(work)

    def _subject(self, flags: Flags, facts: SavedFacts | None) -> Target | SavedFacts | None:
        if "shard" in flags:
            raise InputError("this takes one target, so --shard has nothing to split")
        if not selects_targets(flags):
            return facts
        if facts is not None:
            raise InputError("give either --facts or --targets, not both")
        targets = self.select(**flags)
        if len(targets) != 1:
            raise InputError(f"this takes one target, and --targets selects {len(targets)}")
        return targets[0]
