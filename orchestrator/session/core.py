"""A session's life under trio: its connections, and the calls that are under way."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, Self, TypeVar, Unpack

import trio

from orchestrator.errors import InputError, OrchError
from orchestrator.fleet.action import Action
from orchestrator.fleet.result import Result
from orchestrator.inventory.target import Target
from orchestrator.session.arguments import with_checked_arguments
from orchestrator.session.connections import Connections, SingleUse
from orchestrator.session.events import Ask, OnEvent, Question
from orchestrator.session.flags import Flags, PathLike
from orchestrator.session.operation import InterruptedCallError, Operation
from orchestrator.session.recording import Recording
from orchestrator.session.results import Results
from orchestrator.session.workspace import Workspace
from transports.connector import open_connector

if TYPE_CHECKING:
    from orchestrator.session.queries import Queries
    from orchestrator.session.query_supply import RunSupply

_Value = TypeVar("_Value")
# Makes a call's action for its targets. It runs on a thread, so it may read files.
MakeAction = Callable[[Operation, list[Target]], Action]


@with_checked_arguments
class SessionCore(Workspace):
    def __init__(
        self,
        project: PathLike | None = None,
        *,
        inventory: PathLike | None = None,
        modulepath: PathLike | Sequence[PathLike] | None = None,
        hiera_config: PathLike | None = None,
        on_event: OnEvent | None = None,
        ask: Ask | None = None,
        keep_connections: bool = True,
        **defaults: Unpack[Flags],
    ) -> None:
        """Without `keep_connections`, only a plan uses a connection more than once."""
        super().__init__(
            project,
            inventory=inventory,
            modulepath=modulepath,
            hiera_config=hiera_config,
            on_event=on_event,
            ask=ask,
            **defaults,
        )
        self._keep_connections = keep_connections
        self._operations: set[Operation] = set()
        self._open: contextlib.AsyncExitStack | None = None

    async def __aenter__(self) -> Self:
        def ask_passphrase(prompt: str) -> str | None:
            return self._ask(Question(prompt, secret=True, asker="key"))

        if self._open:
            raise OrchError("this session is open already")
        async with contextlib.AsyncExitStack() as stack:
            connector = await stack.enter_async_context(
                open_connector(ask_secret=ask_passphrase if self._can_ask else None)
            )
            outer = await stack.enter_async_context(trio.open_nursery())
            self._nursery: trio.Nursery = await outer.start(_open_shielded_nursery)
            self._kept = Connections(connector, self._nursery)
            self._single_use = SingleUse(connector)
            self._token = trio.lowlevel.current_trio_token()
            self._open = stack.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        stack, self._open = self._open, None
        if stack is None:
            return
        with trio.CancelScope(shield=True):
            for operation in list(self._operations):
                operation.interrupt()
                await operation.finished()
        self._nursery.cancel_scope.cancel()
        # The caller's own error is not passed in, or the nursery would wrap it in a group.
        await stack.aclose()

    def interrupt(self, *, wait: bool = True) -> None:
        """Stop the calls that are under way, as Ctrl-C does. Safe in any thread.

        They return how far each target came, once its processes are ended or, without `wait`, now.
        """

        def interrupt_all() -> None:
            for operation in self._operations:
                operation.interrupt(wait=wait)

        if self._open:
            with contextlib.suppress(trio.RunFinishedError):
                self._token.run_sync_soon(interrupt_all)

    @contextlib.contextmanager
    def _operation(self, given: Flags, *, is_plan: bool = False) -> Iterator[Operation]:
        if not self._open:
            raise OrchError("this session is not open: use it in a 'with' block")
        project = self.project
        of_project: Flags = {
            "concurrency": project.concurrency,
            "compile_concurrency": project.compile_concurrency,
            "stream": project.stream,
        }
        connections = self._kept if is_plan or self._keep_connections else self._single_use
        flags = of_project | self._with_defaults(given)
        operation = Operation(flags, connections, self._on_event, self._nursery)
        operation.open_queries = partial(self._queries_of, operation)
        if address := flags.get("cluster"):
            from orchestrator.session.cluster.dispatch import Cluster

            operation.cluster = Cluster(address, operation, partial(self.open_inventory, flags))
        if project.puppetdb_submit:
            from orchestrator.session.submitting import Submitter

            submitter = Submitter(project, operation.open_queries().server, operation.warn)
            operation.submitter = submitter
            operation.resources.callback(submitter.close)
        self._operations.add(operation)
        try:
            with operation.resources:
                yield operation
        finally:
            self._operations.discard(operation)

    def _queries_of(self, operation: Operation) -> "Queries":
        def open_supply() -> "RunSupply | None":
            if not operation.watchers or operation.flags.get("partial_answers"):
                return None
            from orchestrator.session.query_supply import supply_for

            return supply_for(operation)

        queries = self.open_queries(operation.flags)
        queries.open_supply = open_supply
        return queries

    def _refuse_cluster(self, command: str, flags: Flags) -> None:
        if flags.get("cluster") or self._defaults.get("cluster"):
            raise InputError(
                f"'{command}' does not work with --cluster",
                hint="It serves run, apply, command, script, task, plan, facts and upgrade-agent.",
            )

    async def _perform(self, flags: Flags, make_action: MakeAction) -> Results[Any]:
        """Select the targets, make the action and perform it, with a record in the history."""
        with self._operation(flags) as operation:

            async def work() -> Results[Result]:
                targets = await in_thread(lambda: self.select(**operation.flags))
                action = await in_thread(lambda: make_action(operation, targets))
                recording = Recording(
                    self.project,
                    operation.warn,
                    action.name,
                    action.recorded_object,
                    noop=action.is_preview,
                )
                operation.resources.enter_context(recording).expect(targets)
                operation.keep, recording.submitter = recording.keep, operation.submitter
                return await operation.step(action, targets, recording)

            try:
                return await operation.run(work)
            except InterruptedCallError:
                if operation.last_results is None:
                    raise
                return operation.last_results


async def in_thread(work: Callable[[], _Value]) -> _Value:
    return await trio.to_thread.run_sync(work, abandon_on_cancel=True)


async def _open_shielded_nursery(task_status: trio.TaskStatus[trio.Nursery]) -> None:
    """Interrupted work still needs its connections, in order to stop its processes."""
    async with trio.open_nursery() as nursery:
        nursery.cancel_scope.shield = True
        task_status.started(nursery)
        await trio.sleep_forever()
