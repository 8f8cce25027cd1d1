"""What inventory plugins need from the layers above the inventory: the user, and tasks."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

from orchestrator.errors import OrchError
from orchestrator.inventory.inventory import Inventory
from orchestrator.inventory.plugins.call import FoundNode
from orchestrator.inventory.target import Target
from orchestrator.project.settings import Project
from orchestrator.session.events import Ask, Question
from orchestrator.uri import without_password
from transports.options import LocalOptions

if TYPE_CHECKING:
    from orchestrator.session.queries import Queries

    OpenQueries = Callable[[Callable[[], Inventory | None]], Queries]


class LocalController:
    def __init__(
        self,
        project: Project,
        ask: Ask,
        warn: Callable[[str], None] = lambda _: None,
        open_queries: "OpenQueries | None" = None,
    ) -> None:
        self._project = project
        self._ask = ask
        self._warn = warn
        self._open_queries = open_queries
        self._queries: Queries | None = None
        self._open_listed: Callable[[], Inventory] | None = None
        self._is_querying = False

    def warn(self, text: str) -> None:
        self._warn(text)

    def take_listed(self, open_listed: Callable[[], Inventory]) -> None:
        self._open_listed = cache(open_listed)

    def find_nodes(
        self, query: str | list[Any], instance: str | None, facts: Sequence[str]
    ) -> list[FoundNode]:
        from orchestrator.language.evaluation.queries import Question as Asked
        from orchestrator.session.query_targets import found_nodes

        if self._open_queries is None or self._is_querying:
            raise OrchError("no query can be made from here")
        self._queries = self._queries or self._open_queries(self._listed)
        self._is_querying = True
        try:
            nodes = found_nodes(self._queries, Asked(query, instance), facts)
        finally:
            self._is_querying = False
        return [it._replace(uri=self._uri(it.target)) if it.target else it for it in nodes]

    def _uri(self, name: str) -> str | None:
        """A target that is listed as mere text would lose its address to a map with its name."""
        listed = self._listed()
        if listed is None or (member := listed.tree.members.get(name)) is None:
            return name
        if member.entries:
            return None
        texts = member.holders[0].data["targets"] if "@" in name else ()
        return next(
            (it for it in texts if isinstance(it, str) and without_password(it) == name), name
        )

    def _listed(self) -> Inventory | None:
        """None if queries make the whole inventory, and so choose among all the store's hosts."""
        listed = self._open_listed() if self._open_listed else None
        return listed if listed and listed.tree.members else None

    def ask(self, message: str) -> str | None:
        return self._ask(Question(f"{message}: ", secret=True, asker="inventory"))

    def parameters_of(self, task: str) -> Collection[str] | None:
        from orchestrator.actions.project_code import project_modules
        from orchestrator.actions.task.finding import find_task

        return find_task(project_modules(self._project), task).metadata.parameters

    def run_task(
        self, name: str, parameters: Mapping[str, Any], settings: Mapping[str, Any]
    ) -> dict[str, Any]:
        """The task gets those of `settings` that it declares. Nothing is shown or recorded."""
        from orchestrator.actions.project_code import project_modules
        from orchestrator.actions.task.action import RunTask
        from orchestrator.actions.task.finding import find_task
        from orchestrator.session.operation import perform_alone

        task = find_task(project_modules(self._project), name)
        declared = task.metadata.parameters
        taken = {key: item for key, item in settings.items() if declared is None or key in declared}
        added = {"_boltdir": str(self._project.directory)}
        action = RunTask(task, {**taken, **parameters}, added=added, is_shown=False)
        result = perform_alone(action, Target("localhost", "local", LocalOptions()))
        if result.error:
            raise OrchError(result.error.message, kind=result.error.kind)
        return result.data
