"""Finding each target a worker. The fan-out alone decides whether and when its turn comes."""

import contextlib
import logging
import pickle
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Sequence
from typing import TYPE_CHECKING, Any

import trio

from orchestrator.errors import OrchError
from orchestrator.fleet import failures
from orchestrator.fleet.action import Action
from orchestrator.fleet.events import Output, OutputKind
from orchestrator.fleet.turn import TakeTurn, Turn
from orchestrator.fleet.window import DEFAULT_CONCURRENCY
from orchestrator.folding import fold_names
from orchestrator.inventory.target import Target
from orchestrator.session.approach import Approach
from orchestrator.session.cluster import admission
from orchestrator.session.cluster.admission import DEFAULT_POOL, ClusterError
from orchestrator.session.cluster.link import Link, load_dask
from orchestrator.session.cluster.parcel import Parcel
from orchestrator.session.cluster.worker import Worker
from transports.ssh.bridge import Bridge

if TYPE_CHECKING:
    from orchestrator.inventory.inventory import Inventory
    from orchestrator.session.operation import Operation
    from orchestrator.session.queries import Queries

_logger = logging.getLogger("orch")
# Each message costs the controller the same whatever its size, so more workers send fewer each.
_PAUSE_FOR_EACH_WORKER = 0.01
_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.05, 1.0


def pool_of(target: Target) -> str:
    pool: str = target.vars.get("node_workers", DEFAULT_POOL)
    return pool


class Cluster:
    def __init__(
        self, address: str, operation: "Operation", inventory: "Callable[[], Inventory]"
    ) -> None:
        self.link = Link(admission.scheduler_address(address))
        self.warn: Callable[[str], None] = operation.warn
        self.compile_concurrency = operation.flags.get("compile_concurrency")
        self.lent: list[Any] = []
        self.targets: dict[str, Target] = {}
        self.pause = _SHORTEST_PAUSE
        self._operation = operation
        self._inventory = inventory
        self._workers: list[Worker] = []
        self._pools: dict[str, list[Worker]] = defaultdict(list)
        self._waiting: dict[str, trio.lowlevel.ParkingLot] = defaultdict(trio.lowlevel.ParkingLot)
        self._numbers: dict[int, int] = {}
        self._parcels: dict[Action, Parcel | OrchError] = {}
        self._packing = trio.Lock()
        self._names: bytes | None = None
        self._queries: Queries | None = None
        self._closed = trio.Event()

    async def live(self, task_status: trio.TaskStatus[None]) -> None:
        """Until `aclose`. It must outlast an interrupted call, to hear how its targets ended."""
        self.bridge = Bridge("cluster")
        try:
            async with trio.open_nursery() as self.nursery:
                task_status.started()
                await trio.sleep_forever()
        finally:
            with trio.CancelScope(shield=True):
                await self.bridge.call(self.link.close)
            await self.bridge.aclose()
            self._closed.set()

    async def connect(self) -> None:
        await trio.to_thread.run_sync(load_dask)
        build = await trio.to_thread.run_sync(admission.build)
        profiles = await self.bridge.call(self.link.connect, build)
        if not profiles:
            raise ClusterError("The cluster has no workers")
        places = self._operation.flags.get("concurrency") or DEFAULT_CONCURRENCY
        self._workers = [Worker(self, address, it, places) for address, it in profiles.items()]
        for worker in self._workers:
            for pool in worker.pools:
                self._pools[pool].append(worker)
        self.pause = min(max(len(profiles) * _PAUSE_FOR_EACH_WORKER, self.pause), _LONGEST_PAUSE)

    async def aclose(self) -> None:
        self.nursery.cancel_scope.cancel()
        await self._closed.wait()

    @property
    def size(self) -> int:
        return len(self._workers)

    def takes(self, action: Action, target: Target) -> bool:
        """`localhost` stays the controller."""
        return target.is_remote and not target.lacks_host and action.can_be_delegated

    def expect(self, action: Action, targets: Sequence[Target]) -> None:
        """Raises for what can be known to fail before any target is contacted."""
        self._queries = None
        unserved = defaultdict(list)
        for target in targets:
            if self.takes(action, target):
                if pool_of(target) not in self._pools:
                    unserved[pool_of(target)].append(target.name)
            elif target.is_remote and not action.can_be_delegated and "node_workers" in target.vars:
                raise ClusterError(
                    f"Only the controller can do '{action.name}', "
                    f"and {target.name} is tied to the workers of '{pool_of(target)}'"
                )
        for pool, names in unserved.items():
            raise ClusterError(
                f"No worker serves the pool '{pool}' of {', '.join(fold_names(names))}. "
                f"Start one with --resources orch-{pool}=1."
            )

    def delegate(
        self, approach: Approach, may_wait: bool, action: Action, target: Target
    ) -> contextlib.AbstractAsyncContextManager[TakeTurn] | None:
        """Unless it `may_wait`, a target goes also to a worker that is full."""
        is_taken = self.takes(action, target)
        return self._reserve(approach, may_wait, action, target) if is_taken else None

    @contextlib.asynccontextmanager
    async def _reserve(
        self, approach: Approach, may_wait: bool, action: Action, target: Target
    ) -> AsyncIterator[TakeTurn]:
        """A place on a worker that is ready for the action. Nothing has begun until it is used."""
        warnings: list[str] = []
        worker, failure = None, None
        self.targets[target.name] = target
        try:
            target, action = await action.settled_for(target, warnings.append)
            parcel = await self._parcel(action)
            worker = await self._place(pool_of(target), parcel, may_wait)
        except Exception as error:
            failure = failures.explain(error)

        async def take(turn: Turn) -> None:
            for text in warnings:
                turn.observer.happened(turn.target, Output(OutputKind.WARNING, text))
            if worker is None:
                reason = f"no worker of the pool '{pool_of(target)}' is left"
                turn.finish(failure or failures.not_started(reason))
                return
            _logger.info("%s: given to the worker %s", target.name, worker.name)
            await worker.visit(parcel, target, approach, turn)

        try:
            yield take
        finally:
            if worker:
                self._release(worker)

    async def _place(self, pool: str, parcel: Parcel, may_wait: bool) -> Worker | None:
        while workers := self._pools.get(pool):
            worker = min(workers, key=lambda each: each.taken / each.places)
            if may_wait and worker.taken >= worker.places:
                await self._waiting[pool].park()
                continue
            worker.taken += 1
            try:
                await worker.prepare(parcel)
            except BaseException:
                self._release(worker)
                raise
            if not worker.lost_because and (worker.taken <= worker.places or not may_wait):
                return worker
            self._release(worker)
        return None

    def _release(self, worker: Worker) -> None:
        worker.taken -= 1
        for pool in worker.pools:
            self._waiting[pool].unpark()

    def lose(self, worker: Worker) -> None:
        self.warn(f"the worker {worker.name} is out of this run: {worker.lost_because}")
        for pool in worker.pools:
            self._pools[pool].remove(worker)
            self._waiting[pool].unpark_all()

    async def _parcel(self, action: Action) -> Parcel:
        if action not in self._parcels:
            async with self._packing:
                if action not in self._parcels:
                    try:
                        parcel = Parcel(action, self._lend)
                        await trio.to_thread.run_sync(parcel.read_files, abandon_on_cancel=True)
                        self._parcels[action] = parcel
                    except OrchError as error:
                        self._parcels[action] = error
        if isinstance(found := self._parcels[action], OrchError):
            raise found.with_traceback(None)
        return found

    def _lend(self, value: object) -> int:
        if id(value) not in self._numbers:
            self._numbers[id(value)] = len(self.lent)
            self.lent.append(value)
        return self._numbers[id(value)]

    async def names(self) -> bytes:
        """Of the whole inventory, so that a worker can tell when a host passes for another."""
        async with self._packing:
            if self._names is None:
                inventory = await trio.to_thread.run_sync(self._inventory, abandon_on_cancel=True)
                self._names = pickle.dumps(inventory.name_entries())
        return self._names

    def answer(self, reply: Callable[[object], None], kind: str, *details: Any) -> None:
        async def answer() -> None:
            try:
                reply(await (self._imports if kind == "imports" else self._query)(*details))
            except OrchError as error:
                reply(error)
            except Exception as error:
                reply(RuntimeError(repr(error)))

        self._operation.start_soon(answer)

    async def _imports(self, exchange: int, types: set[str]) -> object:
        await self.lent[exchange].fetch(types)
        return {name: self.lent[exchange].imports[name] for name in types}

    async def _query(self, question: Any) -> object:
        """All hosts of a step get the same answer."""
        self._queries = self._queries or self._operation.open_queries()
        # An answer may wait for other threads, so it takes no place from them.
        return await trio.to_thread.run_sync(
            self._queries, question, abandon_on_cancel=True, limiter=trio.CapacityLimiter(1)
        )
