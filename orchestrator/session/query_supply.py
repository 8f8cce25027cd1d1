"""Getting from a run's own hosts what the store lacks for a query, as on a fresh fleet.

Facts are simply gathered. Catalogs may depend on the very answer, so they are compiled in trials,
each with the answers that the one before has led to, until no answer changes.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from functools import partial

import trio

from orchestrator.actions.surveys import SurveyCatalog, SurveyFacts
from orchestrator.catalog.keeping import Keepsake
from orchestrator.compile.pool import CompilePool
from orchestrator.errors import OrchError
from orchestrator.fleet.action import Action, first_line
from orchestrator.fleet.learned import OWN_MANIFEST
from orchestrator.folding import fold_names
from orchestrator.inventory.target import Target
from orchestrator.project.settings import Project
from orchestrator.session.code import Code
from orchestrator.session.core import in_thread
from orchestrator.session.events import Message
from orchestrator.session.exports import ExportExchange
from orchestrator.session.operation import Operation
from orchestrator.session.queries import Queries
from orchestrator.store.pql.values import LACKS_CATALOG, LACKS_FACTS, Unknown

_MOST_TRIALS = 5
_MOST_NOTES = 5


class RunSupply:
    """Its methods block, so call them from a thread. No host is asked twice for the same."""

    def __init__(self, operation: Operation, exchanges: Sequence[ExportExchange]) -> None:
        self._operation = operation
        self._exchange = exchanges[-1]
        self.targets = {name: it for each in exchanges for name, it in each.selected.items()}
        self._asked: set[tuple[str, str]] = set()
        # A cluster's workers would put the trials' queries to the one who waits for the trials.
        self._may_compile = operation.cluster is None
        self._failures: dict[str, str] = {}
        self._is_unsettled = False

    def supply(self, queries: Queries, doubts: Collection[Unknown]) -> bool:
        """Whether it is worth answering anew."""
        return self._gather(doubts) or self._compile(queries, doubts)

    def why_not(self) -> list[str]:
        by_cause = defaultdict(list)
        for name, cause in sorted(self._failures.items()):
            by_cause[cause].append(name)
        notes = [
            f"This run tried {', '.join(fold_names(names))}: {cause}"
            for cause, names in by_cause.items()
        ]
        unsettled = "This run's catalogs change the answer that they depend on, and do not settle."
        return [*notes[:_MOST_NOTES], *[unsettled] * self._is_unsettled]

    def _gather(self, doubts: Collection[Unknown]) -> bool:
        lacks = {(it.host, it.lacks) for it in doubts if it.lacks not in ("", LACKS_CATALOG)}
        ruby_names: dict[str, set[str]] = {}
        for name, lack in lacks - self._asked:
            if name in self.targets and name not in self._failures:
                ruby_names.setdefault(name, set()).update({lack} - {LACKS_FACTS})
        self._asked |= lacks
        if ruby_names:
            make = partial(SurveyFacts, ruby_names=ruby_names)
            self._operation.wait_for(partial(self._survey, ruby_names, make, self._exchange.code))
        return bool(ruby_names)

    def _compile(self, queries: Queries, doubts: Collection[Unknown]) -> bool:
        lacking = {it.host for it in doubts if it.lacks == LACKS_CATALOG}
        if not (self._may_compile and lacking and lacking <= self.targets.keys()):
            return False
        self._may_compile = False
        code = self._exchange.code
        if not (site := code.other(self._exchange.view.project, OWN_MANIFEST)) and code.is_block:
            return False
        names = queries.without_catalog() & self.targets.keys()
        trial = queries.trial({})
        for _ in range(_MOST_TRIALS):
            catalogs: dict[str, Keepsake] = {}
            self._operation.wait_for(partial(self._try, names, site or code, trial, catalogs))
            given, trial = trial.answers, queries.trial(catalogs)
            if trial.repeats(given):
                # A catalog that was made from a partial answer is no ground for another answer.
                if not any(answer.doubts for _, answer in given):
                    queries.catalogs = catalogs
                return bool(queries.catalogs)
        self._is_unsettled = True
        return False

    async def _try(
        self, names: Collection[str], code: Code, trial: Queries, catalogs: dict[str, Keepsake]
    ) -> None:
        # The run's own pool and exchange are waiting for this.
        pool = CompilePool(self._operation.flags.get("compile_concurrency"), lambda: trial)
        exchange = self._exchange.for_trial(pool, code)

        def make(project: Project) -> Action:
            recipe = code.recipe(project)
            return SurveyCatalog(pool, recipe, project, exchange, catalogs.__setitem__)

        async with trio.open_nursery() as nursery:
            nursery.start_soon(pool.run)
            await self._survey(names, make, code)
            nursery.cancel_scope.cancel()

    async def _survey(
        self, names: Collection[str], make: Callable[[Project], Action], code: Code
    ) -> None:
        targets: list[Target] = [self.targets[name] for name in sorted(names)]
        named = ", ".join(fold_names(sorted(names)))
        self._operation.emit(Message("verbose", f"Asking {named} for facts, to answer a query"))
        classified = partial(self._exchange.view.classified, runs_own_manifest=code.takes_classes)
        try:
            action = await in_thread(lambda: classified(targets, make))
        except OrchError as error:
            self._failures |= dict.fromkeys(names, first_line(str(error)))
            return
        for result in await self._operation.survey(action, targets):
            self._failures.pop(result.target.name, None)
            if result.error:
                self._failures[result.target.name] = first_line(result.error.message)


def supply_for(operation: Operation) -> RunSupply | None:
    """None unless hosts are applying code just now."""
    exchanges = [it for it in list(operation.watchers) if isinstance(it, ExportExchange)]
    applying = [it for it in exchanges if it.may_contact]
    return RunSupply(operation, applying) if applying else None
