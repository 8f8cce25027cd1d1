"""One call of a session while it runs. Every fan-out is put together here."""

import contextlib
import time
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TYPE_CHECKING, TypeVar

import trio

from orchestrator.actions.health import HealthChecked
from orchestrator.errors import OrchError
from orchestrator.fleet.action import Action
from orchestrator.fleet.events import Observer, Observers
from orchestrator.fleet.fanout import FanOut, Keep
from orchestrator.fleet.hiding import HidingObserver, hidden_result
from orchestrator.fleet.learned import Learned
from orchestrator.fleet.result import Result
from orchestrator.fleet.rollout import Rollout
from orchestrator.fleet.turn import Delegate
from orchestrator.fleet.window import DEFAULT_CONCURRENCY
from orchestrator.inventory.target import Target
from orchestrator.secrecy import Secrets
from orchestrator.session.approach import Approach
from orchestrator.session.connections import Connections, SingleUse
from orchestrator.session.events import (
    Event,
    EventObserver,
    Message,
    OnEvent,
    StepFinished,
    StepStarted,
)
from orchestrator.session.flags import Flags, share_of
from orchestrator.session.results import Results
from transports.connector import open_connector

if TYPE_CHECKING:
    from orchestrator.compile.pool import CompilePool
    from orchestrator.session.cluster.dispatch import Cluster
    from orchestrator.session.queries import Queries
    from orchestrator.session.submitting import Submitter

_Value = TypeVar("_Value")
_PLAINLY = Approach()


class InterruptedCallError(OrchError):
    kind = "orch/interrupted"


class Operation:
    # Set by the session. What it gives repeats its answers, and a new one asks anew.
    open_queries: "Callable[[], Queries]"
    submitter: "Submitter | None" = None
    cluster: "Cluster | None" = None

    def __init__(
        self,
        flags: Flags,
        connections: Connections | SingleUse,
        on_event: OnEvent,
        nursery: trio.Nursery,
    ) -> None:
        """Its work runs in `nursery`, so that a caller who will not wait can leave it behind."""
        self.flags = flags
        self.connections = connections
        # Closed when the call ends, in whatever way.
        self.resources = contextlib.ExitStack()
        # A plan's secrets, which are kept out of its steps' events.
        self.secrets = Secrets()
        # Where what is learned of targets goes, if the call is recorded.
        self.keep: Keep = lambda *_: None
        self.last_results: Results[Result] | None = None
        self._on_event = on_event
        self._nursery = nursery
        self._token = trio.lowlevel.current_trio_token()
        self._concurrency = flags.get("concurrency") or DEFAULT_CONCURRENCY
        # Shared by a plan's steps that run side by side.
        self._places = trio.CapacityLimiter(self._concurrency)
        self._scope = trio.CancelScope()
        self._over = trio.Event()
        self._tasks: trio.Nursery | None = None
        self._open_steps: dict[FanOut, tuple[StepStarted, float]] = {}
        self._errors: list[BaseException] = []
        # Those of the steps that are under way.
        self.watchers: list[Observer] = []

    async def run(self, work: Callable[[], Awaitable[_Value]]) -> _Value:
        """Raises InterruptedCallError if `interrupt` ends the work."""
        returned: list[_Value] = []

        async def child() -> None:
            if self.cluster:
                await self._nursery.start(self.cluster.live)
            with self._scope:
                async with trio.open_nursery() as self._tasks:
                    try:
                        await self._join_cluster()
                        returned.append(await work())
                    except* Exception as errors:
                        self._errors.append(_single(errors))
                    finally:
                        if self.submitter:
                            wait = self.submitter.wait
                            await trio.to_thread.run_sync(wait, abandon_on_cancel=True)
                        self._scope.cancel()
            if self.cluster:
                await self.cluster.aclose()
            self._over.set()

        self._nursery.start_soon(child)
        try:
            await self._over.wait()
        finally:
            self._scope.cancel()
            with trio.CancelScope(shield=True):
                await self._over.wait()
            self._tasks = None
            for fan_out in list(self._open_steps):
                self._end(fan_out)
        if self._errors:
            raise self._errors[0]
        if not returned:
            raise InterruptedCallError("Stopped before it had finished")
        return returned[0]

    async def _join_cluster(self) -> None:
        if self.cluster:
            await self.cluster.connect()
            if not self.flags.get("concurrency"):
                self._concurrency *= self.cluster.size
                self._places.total_tokens = self._concurrency

    def interrupt(self, *, wait: bool = True) -> None:
        self._scope.cancel()
        if not wait:
            self._over.set()

    async def finished(self) -> None:
        await self._over.wait()

    def start_soon(self, task: Callable[[], Awaitable[None]]) -> bool:
        """The task is cancelled when the work ends. False if that has happened already."""
        if self._tasks is None or self._scope.cancel_called:
            return False
        self._tasks.start_soon(task)
        return True

    def wait_for(self, task: Callable[[], Awaitable[None]]) -> None:
        """From another thread. It returns early if the work ends, as it does if the task raises."""

        async def child(done: trio.Event) -> None:
            try:
                await task()
            except* Exception as errors:
                self._errors.append(_single(errors))
                self._scope.cancel()
            finally:
                done.set()

        async def call() -> None:
            if self.start_soon(partial(child, done := trio.Event())):
                await done.wait()

        with contextlib.suppress(trio.RunFinishedError, trio.Cancelled):
            trio.from_thread.run(call, trio_token=self._token)

    def emit(self, event: Event) -> None:
        """A listener that raises ends the call with its error, and is not taken for a target's."""
        try:
            self._on_event(event)
        except Exception as error:
            self._errors.append(error)
            self._scope.cancel()

    def warn(self, text: str) -> None:
        self.emit(Message("warn", text))

    def open_compile_pool(self) -> "CompilePool":
        """Safe in any thread. The pool ends with the work."""
        from orchestrator.compile.pool import CompilePool

        pool = CompilePool(self.flags.get("compile_concurrency"), self.open_queries)
        self._token.run_sync_soon(self.start_soon, pool.run)
        return pool

    async def step(
        self,
        action: Action,
        targets: Sequence[Target],
        record: Observer | None = None,
        *,
        label: str | None = None,
        quiet: bool = False,
        approach: Approach = _PLAINLY,
        by_the_flags: bool = True,
    ) -> Results[Result]:
        """Perform the action. `by_the_flags` is for rolling, the health check and the timeout."""
        await trio.lowlevel.checkpoint()
        step = StepStarted(label or action.label, tuple(targets), quiet)
        checked, rollout = self._rolled_out(action) if by_the_flags else (action, Rollout())
        if self.cluster:
            self.cluster.expect(action, targets)
        window = self._window(action, targets)
        observer: Observer = Observers(
            record or Observer(), action.watcher, EventObserver(self.emit)
        )
        fan_out = FanOut(
            checked,
            targets,
            HidingObserver(observer, self.secrets) if self.secrets else observer,
            concurrency=window,
            timeout=self.flags.get("timeout") if by_the_flags else None,
            rollout=rollout,
            places=self._places,
            keep=self._keep,
        )
        self._open_steps[fan_out] = step, time.monotonic()
        self.emit(step)
        self.watchers.append(action.watcher)
        try:
            lend = approach.around(self.connections.lend, self.warn)
            await fan_out.run(lend, self._delegate(approach, may_wait=True))
        finally:
            self.watchers.remove(action.watcher)
            if fan_out in self._open_steps:
                self._end(fan_out)
        await trio.lowlevel.checkpoint()
        for warning in action.closing_warnings():
            self.warn(warning)
        return Results(fan_out.conclude(), self.last_results.seconds if self.last_results else 0)

    async def survey(self, action: Action, targets: Sequence[Target]) -> list[Result]:
        """Ask hosts on behalf of others, who may fill the window while they wait. It is no step."""
        window = self._room(action, targets)
        timeout = self.flags.get("timeout")
        fan_out = FanOut(
            action, targets, Observer(), concurrency=window, timeout=timeout, keep=self._keep
        )
        await fan_out.run(self.connections.lend_at_once, self._delegate(_PLAINLY, may_wait=False))
        return fan_out.conclude()

    def _delegate(self, approach: Approach, *, may_wait: bool) -> Delegate | None:
        return partial(self.cluster.delegate, approach, may_wait) if self.cluster else None

    def _room(self, action: Action, targets: Sequence[Target]) -> int:
        """How many can be in flight. Those on a cluster's workers open no files here."""
        wanted, cluster = min(self._concurrency, len(targets)), self.cluster
        here = [it for it in targets if not cluster.takes(action, it)] if cluster else targets
        needed = min(wanted, len(here))
        room = self.connections.make_room(here, needed)
        return room if room < needed else wanted

    def _keep(self, result: Result, learned: Learned) -> None:
        learned.secrets.update(self.secrets)
        self.keep(result, learned)

    def _end(self, fan_out: FanOut) -> None:
        step, began = self._open_steps.pop(fan_out)
        self.last_results = results = Results(fan_out.conclude(), time.monotonic() - began)
        shown = (hidden_result(result, self.secrets) for result in results)
        self.emit(StepFinished(step, Results(shown, results.seconds)))

    def rollout(self, default_canary: int = 0) -> Rollout:
        canary = self.flags.get("canary")
        return Rollout(
            default_canary if canary is None else canary,
            share_of("batch_size", self.flags.get("batch_size")),
            share_of("max_failures", self.flags.get("max_failures")),
        )

    def _rolled_out(self, action: Action) -> tuple[Action, Rollout]:
        flags = self.flags
        rollout = self.rollout(0 if action.is_preview else action.default_canary)
        check, wait = flags.get("health_check"), flags.get("health_check_wait") or 0
        if (check or rollout.canary) and not action.is_preview:
            return HealthChecked(action, check, wait, only_canaries=not check), rollout
        return action, rollout

    def _window(self, action: Action, targets: Sequence[Target]) -> int:
        wanted = min(self._concurrency, len(targets))
        window = self._room(action, targets)
        if window < min(wanted, self._places.total_tokens):
            self._places.total_tokens = window
            self.warn(
                f"the open-file limit allows {window} targets at once, not {wanted}. "
                "Raise it with 'ulimit -n'."
            )
        return window


def perform_alone(action: Action, target: Target) -> Result:
    """Perform an action outside any session, and block until it has ended."""

    async def perform() -> Result:
        async with open_connector() as connector, trio.open_nursery() as nursery:
            operation = Operation({}, SingleUse(connector), lambda _: None, nursery)
            return (await operation.run(lambda: operation.step(action, [target])))[0]

    try:
        trio.lowlevel.current_trio_token()
    except RuntimeError:
        try:
            return trio.run(perform)
        except* KeyboardInterrupt:
            raise KeyboardInterrupt from None
    with ThreadPoolExecutor(1) as other_thread:  # One event loop cannot run inside another.
        return other_thread.submit(trio.run, perform).result()


def _single(error: BaseException) -> BaseException:
    while isinstance(error, BaseExceptionGroup) and len(error.exceptions) == 1:
        error = error.exceptions[0]
    return error
