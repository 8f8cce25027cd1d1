"""Who answers a query: a real PuppetDB if one is set, and otherwise the store."""

import json
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any

from orchestrator.errors import InputError, OrchError
from orchestrator.folding import fold_names
from orchestrator.inventory.inventory import Inventory
from orchestrator.inventory.plugins.resolver import Resolver
from orchestrator.language.evaluation.queries import Answer, Question
from orchestrator.project.settings import Project
from orchestrator.session.flags import Flags

if TYPE_CHECKING:
    from orchestrator.catalog.keeping import Keepsake
    from orchestrator.session.query_supply import RunSupply
    from orchestrator.store.nodes import Node
    from orchestrator.store.pql.values import Unknown
    from orchestrator.store.puppetdb.client import Client
    from orchestrator.store.rows import Rows

_MOST_RANGES = 20
_GO_ON = "To go on with what the store has, add --partial-answers."


class Queries:
    """Safe in any thread. It gives one answer to each question, so make a new one to ask anew."""

    def __init__(
        self,
        project: Project,
        flags: Flags,
        open_inventory: Callable[[], Inventory | None],
        servers: "Servers",
        warn: Callable[[str], None],
    ) -> None:
        self._project = project
        self._flags = flags
        self._open_inventory = open_inventory
        self._servers = servers
        self._warn = warn
        self._answers: dict[str, Answer | OrchError] = {}
        # Set for an operation. It gives a way to ask the hosts, if they are applying code.
        self.open_supply: Callable[[], RunSupply | None] = lambda: None
        # By target, those that the supply has compiled.
        self.catalogs: Mapping[str, Keepsake] = {}
        self._is_trial = False
        self._lock = threading.RLock()

    def server(self, instance: str | None = None) -> "Client | None":
        return self._servers.find(instance or self._flags.get("puppetdb"))

    def __call__(self, question: Question) -> Answer:
        with self._lock:
            if (key := json.dumps(question)) not in self._answers:
                try:
                    self._answers[key] = self._answer(question)
                except OrchError as error:
                    self._answers[key] = error
        if isinstance(answer := self._answers[key], OrchError):
            raise answer.with_traceback(None)
        return answer

    def trial(self, catalogs: "Mapping[str, Keepsake]") -> "Queries":
        """One that goes by these catalogs, and lets code go on in spite of doubts."""
        other = Queries(self._project, self._flags, self._open_inventory, self._servers, self._warn)
        other.open_supply, other.catalogs, other._is_trial = lambda: self._supply, catalogs, True
        return other

    @property
    def answers(self) -> list[tuple[Question, Answer]]:
        """Those that have been given."""
        given = self._answers.items()
        return [(Question(*json.loads(key)), it) for key, it in given if isinstance(it, Answer)]

    def repeats(self, answers: Iterable[tuple[Question, Answer]]) -> bool:
        return all(self._answer(question) == answer for question, answer in answers)

    def without_catalog(self) -> set[str]:
        with self._rows() as rows:
            return {node.name for node in rows.nodes.values() if rows.lacks_catalog(node)}

    @cached_property
    def _supply(self) -> "RunSupply | None":
        return self.open_supply()

    def to_act_on(self, question: Question) -> list[dict[str, Any]]:
        """The rows, unless they may be wrong."""
        answer = self(question)
        if answer.doubts and not answer.may_be_partial:
            causes, ways = zip(*answer.doubts, strict=True)
            problem = f"the query's answer may be wrong: {'; '.join(causes)}"
            hint = "\n".join(dict.fromkeys(ways))
            raise InputError(problem, hint=hint, kind="orch/missing-input")
        return self._with_warnings(answer)

    def to_show(self, question: Question) -> list[dict[str, Any]]:
        answer = self(question)
        lacking = _explained(self.nodes[name].without_ruby_facts for name in answer.unresolved)
        return self._with_warnings(answer._replace(doubts=answer.doubts + lacking))

    def _with_warnings(self, answer: Answer) -> list[dict[str, Any]]:
        for cause, way_forward in answer.doubts:
            self._warn(
                f"The answer is partial: {cause}. {way_forward.removesuffix(_GO_ON)}".strip()
            )
        return answer.rows

    @cached_property
    def nodes(self) -> "dict[str, Node]":
        """The store's, by certname."""
        from orchestrator.store.database import using_store
        from orchestrator.store.hosts import Hosts
        from orchestrator.store.nodes import Node, nodes_of

        inventory = self._open_inventory()
        if inventory and not {"targets", "groups"} & inventory.tree.root.data.keys():
            inventory = None  # Its users name their hosts on the command line.
        with using_store() as database:
            nodes = nodes_of(inventory, Hosts(database, self._project.fleet).all())
        if inventory is None and self._supply:
            selected = self._supply.targets.values()
            unseen = {it.certname: Node(it.name, None, True, it.vars) for it in selected}
            nodes = dict(sorted((unseen | nodes).items()))
        return nodes

    @contextmanager
    def _rows(self) -> "Iterator[Rows]":
        from orchestrator.store.database import using_store
        from orchestrator.store.hosts import Hosts
        from orchestrator.store.rows import Rows

        nodes = self.nodes
        with using_store() as database:
            hosts = Hosts(database, self._project.fleet)
            yield Rows(hosts, nodes, *self._of_project, self.catalogs)

    @cached_property
    def _of_project(self) -> tuple[Any, str, bool]:
        from orchestrator.actions.project_code import project_modules
        from orchestrator.fleet.learned import OWN_MANIFEST
        from orchestrator.session.code import code_named

        project = self._project
        has_manifest = code_named(project, OWN_MANIFEST) is not None
        return project_modules(project), project.environment.name, has_manifest

    def _answer(self, question: Question) -> Answer:
        query = _as_array(question.query)
        if server := self.server(question.instance):
            return Answer(server.query(query))
        from orchestrator.store.pql import ast_form, engine, parser, tree

        try:
            parsed = parser.parse(query) if isinstance(query, str) else ast_form.read(query)
            while True:
                with self._rows() as rows:
                    done = engine.Evaluation(parsed, rows)
                    unresolved = rows.unresolved_in(done.rows)
                if not (self._supply and self._supply.supply(self, done.doubts)):
                    break
                del self.nodes  # They are read again.
        except RecursionError:
            raise tree.QueryError("the query is nested too deeply") from None
        doubts = _explained(done.doubts)
        if self._is_trial:
            return Answer(done.rows, doubts, True, bool(doubts), unresolved)
        if doubts and self._supply:
            (cause, way_forward), *others = doubts
            doubts = ((cause, "\n".join([*self._supply.why_not(), way_forward])), *others)
        return Answer(done.rows, doubts, True, bool(self._flags.get("partial_answers")), unresolved)


class Servers:
    """A project's PuppetDBs. Their settings are read on first use, since a plugin may prompt."""

    def __init__(self, project: Project, plugins: Resolver, warn: Callable[[str], None]) -> None:
        self._project = project
        self._plugins = plugins
        self._warn = warn
        self._found: dict[str | None, Client | None] = {}
        self._lock = threading.RLock()

    def find(self, name: str | None) -> "Client | None":
        from orchestrator.store.puppetdb.settings import find_instance

        with self._lock:
            if name in self._found:
                return self._found[name]
            if instance := find_instance(self._project, name, self._plugins.settle):
                from orchestrator.store.puppetdb.client import Client

                self._found[name] = Client(instance, self._warn)
            return self._found.setdefault(name, None)


def _as_array(query: str | list[Any]) -> str | list[Any]:
    """The AST form may come as JSON text."""
    if not isinstance(query, str) or not query.lstrip().startswith("["):
        return query
    try:
        return list(json.loads(query))
    except (ValueError, RecursionError) as error:
        raise InputError(f"the query begins with '[', and is not JSON: {error}") from None


def _explained(doubts: "Iterable[Unknown]") -> tuple[tuple[str, str], ...]:
    hosts = defaultdict(set)
    for doubt in doubts:
        hosts[doubt.cause, doubt.way_forward].add(doubt.host)
    explained = []
    for (cause, way), names in sorted(hosts.items()):
        ranges = fold_names(sorted(names))
        is_short = len(ranges) <= _MOST_RANGES
        named = ", ".join(ranges) if is_short else f"{len(names)} hosts, such as {ranges[0]}"
        way = way.replace("{}", ",".join(ranges) if is_short else "all")
        explained.append((cause.replace("{}", named), f"{way} {_GO_ON}"))
    return tuple(explained)
