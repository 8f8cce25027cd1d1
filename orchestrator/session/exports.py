"""What all hosts export, for those that collect. None of this runs until one does.

The selected hosts' exports are compiled afresh, and the others' come from the store. A host of
which neither tells stops the collector, since leaving it out could empty a pool. A real PuppetDB
comes before the store, and also tells of nodes that the inventory lacks.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from typing import TYPE_CHECKING, Any

import trio

from orchestrator.actions.exporting import Exchange
from orchestrator.compile.pool import CompilePool
from orchestrator.errors import OrchError
from orchestrator.fleet.action import first_line
from orchestrator.fleet.learned import OWN_MANIFEST
from orchestrator.fleet.result import Result
from orchestrator.folding import fold_names
from orchestrator.inventory.inventory import Inventory
from orchestrator.inventory.target import Target
from orchestrator.language.compiled import Import, Resource
from orchestrator.session.code import Code, code_named
from orchestrator.session.core import in_thread
from orchestrator.session.environments import ProjectView
from orchestrator.session.export_survey import ExportSurvey, Finding
from orchestrator.session.operation import Operation
from orchestrator.store.database import using_store
from orchestrator.store.hosts import Hosts, StoredExports, StoredHost

if TYPE_CHECKING:
    from orchestrator.store.puppetdb.exports import NodeExports

_MOST_CAUSES = 5


class ExportExchange(Exchange):
    def __init__(
        self,
        operation: Operation,
        pool: CompilePool,
        view: ProjectView,
        inventory: Callable[[], Inventory],
        code: Code,
        selected: Sequence[Target],
        *,
        may_contact: bool = True,
        earlier: Sequence[Target] = (),
    ) -> None:
        """`earlier` are the targets of a plan's other blocks, which the inventory may lack."""
        self.source = code.source
        self.imports = {}
        self._operation = operation
        self._pool = pool
        self.view = view
        self._inventory = inventory
        self.code = code
        self.selected = {target.name: target for target in selected}
        self._known = {target.name: target for target in earlier} | self.selected
        self.may_contact = may_contact
        self._fresh: dict[str, Finding] = {}
        self._under_way: dict[str, trio.Event] = {}
        self._surveys: dict[str, ExportSurvey] = {}
        self._refusals: dict[str, str] = {}
        self._passed_over: str | None = None
        self._fetching = trio.Lock()

    def for_trial(self, pool: CompilePool, code: Code) -> "ExportExchange":
        """Another for the same hosts, which waits for none of this one's."""
        selected = list(self.selected.values())
        return ExportExchange(self._operation, pool, self.view, self._inventory, code, selected)

    def pass_over(self, certname: str) -> None:
        """For the only host that will collect, which knows its own exports."""
        self._passed_over = certname

    def started(self, target: Target) -> None:
        if target.name not in self._fresh and may_export(target.vars):
            self._under_way[target.name] = trio.Event()

    def finished(self, result: Result) -> None:
        if result.error and result.target.name not in self._fresh:
            self._settle(result.target.name, OrchError(first_line(result.error.message)))

    def publish(self, target: Target, exports: Sequence[Resource]) -> None:
        self._settle(target.name, exports)

    def _settle(self, name: str, finding: Finding) -> None:
        self._fresh[name] = finding
        if name in self._under_way:
            self._under_way.pop(name).set()

    async def fetch(self, types: Collection[str]) -> None:
        async with self._fetching:
            for name in sorted(types):
                if name not in self.imports and name not in self._refusals:
                    await self._compile_selected()
                    await self._gather(name)
                if name in self._refusals:
                    raise OrchError(self._refusals[name], kind="orch/missing-input")

    async def _compile_selected(self) -> None:
        """Those that wait for their turn, as behind a canary, cannot be waited for."""
        begun = self._fresh.keys() | self._under_way.keys()
        survey = ExportSurvey(self._operation, self._pool, self.view, self.code)
        await survey.ask(
            [it for name, it in self.selected.items() if name not in begun and may_export(it.vars)]
        )
        for name, finding in survey.found.items():
            if not isinstance(finding, OrchError) or name not in self._under_way:
                self._settle(name, self._fresh.get(name, finding))
        while self._under_way:
            await next(iter(self._under_way.values())).wait()

    async def _gather(self, type_name: str) -> None:
        certnames = await in_thread(self._possible_exporters)
        stored, rows = await in_thread(lambda: self._read_store(type_name))
        site = await in_thread(self._site)
        try:
            shared, outsiders = await in_thread(lambda: self._read_puppetdb(type_name))
        except OrchError as error:
            self._refusals[type_name] = f"Exported {type_name} resources cannot be had: {error}"
            return
        found: dict[str, Finding] = {}
        # By source, the hosts that must be compiled. Of the strangers the store knows no run.
        to_compile: dict[str, list[str]] = defaultdict(list)
        strangers = []
        for name in certnames:
            fresh, row = self._fresh.get(name), rows.get(name)
            is_fresh = fresh is not None and not isinstance(fresh, OrchError)
            applied = {*(stored[name].sources if name in stored else ())}
            applied |= {self.source} if is_fresh else set()
            if fresh is not None and _of_type(fresh, type_name):
                found[name] = fresh
            elif (
                (known := shared.get(certnames[name]))
                and not (is_fresh and site == self.source)
                # Exports of a snippet or a plan's block are never submitted.
                and not (row and row.source != OWN_MANIFEST and not known.resources)
                and known.time >= ((name in stored and stored[name].own_run_time) or 0)
            ):
                found[name] = known.resources
            elif row and not (is_fresh and row.source == self.source):
                if row.resources is None:
                    to_compile[row.source].append(name)
                else:
                    found[name] = list(map(stored_resource, row.resources))
            elif (site not in applied) if site else not applied:
                to_compile[site or self.source].append(name)
                strangers += [] if applied else [name]
        for source, names in to_compile.items():
            found |= await self._compile_others(source, names, stored)
        if site == OWN_MANIFEST:
            await self._add_displaced(type_name, found, stored, rows)

        causes = {name: str(it) for name, it in found.items() if isinstance(it, OrchError)}
        compiled = [*self._fresh.values(), *(found[n] for ns in to_compile.values() for n in ns)]
        if site != self.source and not any(_of_type(each, type_name) for each in compiled):
            # The code at hand exports none, so those hosts may well run other code that does.
            causes = dict.fromkeys(strangers, "the store has no run of it") | causes
        if causes:
            self._refusals[type_name] = _refusal(type_name, causes)
            return
        imports = [
            Import(certnames[name], export)
            for name, finding in found.items()
            for export in _of_type(finding, type_name)
        ]
        imports += [Import(name, export) for name in outsiders for export in shared[name].resources]
        imports.sort(key=lambda each: each.certname)
        self.imports = {**self.imports, type_name: imports}

    async def _add_displaced(
        self,
        type_name: str,
        found: dict[str, Finding],
        stored: dict[str, StoredHost],
        rows: dict[str, StoredExports],
    ) -> None:
        """Other code's exports come on top of the project's own, whose place they have taken."""

        def is_displaced(name: str) -> bool:
            fresh = self._fresh.get(name, _NO_FACTS)
            if self.source == OWN_MANIFEST and not isinstance(fresh, OrchError):
                return False
            is_other = name in rows and rows[name].source != OWN_MANIFEST
            has_own = name in stored and OWN_MANIFEST in stored[name].sources
            return has_own and (is_other or bool(_of_type(fresh, type_name)))

        names = [n for n, it in found.items() if not isinstance(it, OrchError) and is_displaced(n)]
        compiled = await self._compile_others(OWN_MANIFEST, names, stored) if names else {}
        for name, own in compiled.items():
            both = {it.title: it for each in (own, found[name]) for it in _of_type(each, type_name)}
            found[name] = own if isinstance(own, OrchError) else list(both.values())

    def _possible_exporters(self) -> dict[str, str]:
        """Their certnames, by the targets' names."""
        inventory = self._inventory()
        variables = {name: inventory.data(it).vars for name, it in inventory.tree.members.items()}
        if not variables:  # No host can have left an inventory that lists none.
            with using_store() as database:
                stored = Hosts(database, self.view.project.fleet).exporters()
            variables = {name: {} for name in stored}
        variables |= {name: target.vars for name, target in self._known.items()}
        return {
            name: each.get("node_certname", name)
            for name, each in variables.items()
            if may_export(each) and each.get("node_certname", name) != self._passed_over
        }

    def _read_store(self, type_name: str) -> tuple[dict[str, StoredHost], dict[str, StoredExports]]:
        with using_store() as database:
            hosts = Hosts(database, self.view.project.fleet)
            return hosts.all(), hosts.exports(type_name)

    def _read_puppetdb(self, type_name: str) -> "tuple[dict[str, NodeExports], set[str]]":
        """By certname, and the certnames that are no target's."""
        if (server := self._operation.open_queries().server()) is None:
            return {}, set()
        from orchestrator.store.puppetdb.exports import exports_of

        shared, inventory = exports_of(server, type_name), self._inventory()
        targets = {target.certname for target in self.selected.values()}
        for name, member in inventory.tree.members.items():
            targets.add(inventory.data(member).vars.get("node_certname", name))
        return shared, shared.keys() - targets

    def _site(self) -> str | None:
        """The source of the code that says what every host is, if there is such code."""
        if self.source == OWN_MANIFEST:
            return self.source
        project = self.view.in_environment()
        recipe = self.code.recipe(project)
        if recipe.block is None and any(self._pool.load(recipe.paths).codebase.node_names()):
            return self.source
        return OWN_MANIFEST if code_named(project, OWN_MANIFEST) else None

    async def _compile_others(
        self, source: str, names: list[str], stored: dict[str, StoredHost]
    ) -> dict[str, Finding]:
        """From their stored facts if those will do, or else from new ones."""
        if source not in self._surveys:
            # --environment is for the selected hosts. The others stay in their own.
            view = self.view.without_choice()
            code = self.code.other(view.project, source)
            if code is None:
                cause = (
                    "its exports hold content or secrets, and came from code that is not at hand"
                )
                return dict.fromkeys(names, OrchError(cause))
            self._surveys[source] = ExportSurvey(self._operation, self._pool, view, code)
        survey = self._surveys[source]
        targets = await in_thread(lambda: self._targets(set(names) - survey.found.keys()))
        await survey.recall(targets, stored)
        lacking = [
            it for it in targets if isinstance(survey.found.get(it.name, _NO_FACTS), OrchError)
        ]
        failed = {name: it for name, it in self._fresh.items() if isinstance(it, OrchError)}
        if self.may_contact:
            await survey.ask([target for target in lacking if target.name not in failed])
        return {name: survey.found.get(name, failed.get(name, _NO_FACTS)) for name in names}

    def _targets(self, names: Collection[str]) -> list[Target]:
        inventory = self._inventory()
        members = inventory.tree.members
        return [
            self._known.get(name)
            or inventory.target(members.get(name) or inventory.members([name], ())[0])
            for name in sorted(names)
        ]


_NO_FACTS = OrchError("the store lacks its facts")


def may_export(variables: dict[str, Any]) -> bool:
    return bool(variables.get("node_exports", True))


def _of_type(finding: Finding, type_name: str) -> list[Resource]:
    return [] if isinstance(finding, OrchError) else [it for it in finding if it.type == type_name]


def stored_resource(stored: dict[str, Any]) -> Resource:
    fields = (stored[name] for name in ("type", "title", "parameters", "tags"))
    type_name, title, parameters, tags = fields
    return Resource(type_name, title, parameters, tags, "unknown", exported=True)


def _refusal(type_name: str, causes: dict[str, str]) -> str:
    by_cause = defaultdict(list)
    for name, cause in causes.items():
        by_cause[cause].append(name)
    lines = [f"  {_folded(names)}: {cause}" for cause, names in by_cause.items()]
    return "\n".join(
        [
            f"The code collects exported {type_name} resources, "
            f"and orch cannot tell what {_folded(causes)} would export:",
            *lines[:_MOST_CAUSES],
            "Run those hosts first, or in the same run. For a host that exports nothing, set the "
            "inventory variable node_exports to false. If none exports this type, add "
            f"'{type_name.lower()}' to 'assume-no-exports' under 'orch' in bolt-project.yaml.",
        ]
    )


def _folded(names: Collection[str]) -> str:
    return ", ".join(fold_names(names))
