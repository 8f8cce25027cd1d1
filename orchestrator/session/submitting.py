"""Sending a run's facts, catalogs and reports to a real PuppetDB. Trouble never stops the run."""

import contextlib
import threading
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait

from orchestrator.errors import OrchError
from orchestrator.fleet.learned import OWN_MANIFEST, Learned
from orchestrator.folding import fold_names
from orchestrator.inventory.target import Target
from orchestrator.project.settings import Project
from orchestrator.store.database import StoreError, using_store
from orchestrator.store.hosts import Hosts, Report, StoredFacts
from orchestrator.store.nodes import Node, NodeFacts
from orchestrator.store.puppetdb.client import Client, UnreachableError
from orchestrator.store.puppetdb.payloads import PRODUCER, Payloads, SecretExportError

_AT_ONCE = 4


class Submitter:
    """It sends in the background, while the run goes on."""

    def __init__(
        self,
        project: Project,
        find_server: Callable[[], Client | None],
        warn: Callable[[str], None],
    ) -> None:
        self._project = project
        self._find_server = find_server
        self._warn = warn
        self._threads = ThreadPoolExecutor(_AT_ONCE, "orch puppetdb")
        self._jobs: dict[Future[None], str] = {}
        self._problems: dict[str, set[str]] = defaultdict(set)
        self._unreachable: str | None = None
        self._of_agents: set[str] | None = None
        self._lock = threading.Lock()

    def take(self, target: Target, learned: Learned, report: Report | None) -> None:
        applied = report and report.environment
        environment = applied or target.vars.get("node_environment", self._project.environment.name)
        # Made here, since PuppetDB orders a node's commands by the time that they carry.
        payloads = Payloads(target.certname, environment, learned)
        self._jobs[self._threads.submit(self._try, target, learned, report, payloads)] = target.name

    def wait(self) -> None:
        wait(list(self._jobs))

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for job, name in self._jobs.items():
            if job.cancelled() or not job.done():
                self._problems["the run was stopped"].add(name)
            elif error := job.exception():
                self._problems[f"an unexpected {type(error).__name__}"].add(name)
        for problem, names in list(self._problems.items()):
            self._warn(f"PuppetDB lacks news of {', '.join(fold_names(sorted(names)))}: {problem}")

    def _try(self, target: Target, learned: Learned, report: Report | None, made: Payloads) -> None:
        try:
            if self._unreachable:  # Every further host would wait for its own timeout.
                raise UnreachableError(self._unreachable)
            self._submit(target, learned, report, made)
        except OrchError as error:
            if isinstance(error, UnreachableError):
                self._unreachable = str(error)
            self._problems[learned.secrets.text(str(error))].add(target.name)

    def _submit(
        self, target: Target, learned: Learned, report: Report | None, payloads: Payloads
    ) -> None:
        if (server := self._find_server()) is None:
            raise OrchError("'puppetdb-submit' is set, but 'puppetdb' names no server")
        wanted = self._project.puppetdb_submit
        is_whole = bool(
            report and not report.noop and learned.catalog and learned.source == OWN_MANIFEST
        )
        # An agent submits more facts than orch, so only a run that takes its place replaces them.
        has_facts = "facts" in wanted and learned.facts is not None
        if has_facts and (is_whole or target.certname not in self._agents(server)):
            server.command("replace facts", 5, payloads.facts(self._facts(target, learned)))
        if "catalogs" in wanted and report and is_whole:
            try:
                server.command("replace catalog", 9, payloads.catalog(report))
            except SecretExportError as error:
                problem = f"its catalog is not submitted, since an exported {error} holds a secret"
                self._problems[problem].add(target.name)
        if "reports" in wanted and report:
            server.command("store report", 8, payloads.report(report, self._project.puppet_version))

    def _agents(self, server: Client) -> set[str]:
        with self._lock:
            if self._of_agents is None:
                rows = server.query("factsets[certname, producer] {}")
                self._of_agents = {it["certname"] for it in rows if it["producer"] != PRODUCER}
            return self._of_agents

    def _facts(self, target: Target, learned: Learned) -> dict[str, object]:
        earlier = None
        with contextlib.suppress(StoreError), using_store() as database:
            earlier = Hosts(database, self._project.fleet).module_facts(target.name)
        facts = StoredFacts(learned.facts or {}, (earlier or {}) | learned.module_facts)
        node = Node(target.name, None, True, target.vars, target.stated_facts)
        return NodeFacts(node, facts, None).all
