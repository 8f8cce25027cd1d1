"""Performing a plan's steps.

A plan is blocking code on worker threads. Each call here crosses to the event loop, where the
connections live, and returns when the step has ended on every target.
"""

import contextlib
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import trio

from orchestrator.fleet.action import Action, ActionError, Visit
from orchestrator.fleet.events import Observer
from orchestrator.fleet.fanout import FanOut, OpenShell
from orchestrator.fleet.result import Result
from orchestrator.fleet.rollout import Rollout
from orchestrator.inventory.target import Target
from orchestrator.plans.connections import Connections
from orchestrator.plans.hiding import HidingObserver, hidden_result
from orchestrator.plans.other_user import OtherUser
from orchestrator.secrecy import Secrets
from transports.base import Shell
from transports.errors import TransportError

_T = TypeVar("_T")
# A last try to connect gets this long, even if the time to wait is over.
_LAST_TRY_SECONDS = 10


class Interrupted(BaseException):
    """The run was stopped. This is no Exception, so that a plan cannot catch it and go on."""


class StepObserver(Observer, ABC):
    @abstractmethod
    def ended(self, results: list[Result]) -> None:
        """Called once, for an interrupted step too."""


class Audience(ABC):
    """Hears of a plan as it goes, on the event loop."""

    @abstractmethod
    def say(self, level: str, text: str) -> None: ...

    @abstractmethod
    def ask(self, prompt: str, *, secret: bool) -> str | None:
        """None if there is nobody to answer. Only this is called on the plan's thread."""

    @abstractmethod
    def step_began(
        self, action: Action, targets: Sequence[Target], description: str | None
    ) -> StepObserver: ...


@dataclass(frozen=True)
class Rules:
    """What holds for every step."""

    concurrency: int
    timeout: float | None
    # The action with its health check, and the stages in which it goes out.
    prepare: Callable[[Action], tuple[Action, Rollout]]


class Executor:
    """Make it on the event loop. `perform`, `wait_until_available`, `say` and `sleep` are for any
    other thread, and raise `Interrupted` once the run has been stopped.
    """

    def __init__(self, rules: Rules, audience: Audience) -> None:
        # The plan's secrets, which the audience must not see in a step's output.
        self.secrets = Secrets()
        self._rules = rules
        self._audience = audience
        self._token = trio.lowlevel.current_trio_token()
        # Shared by steps that run side by side.
        self._places = trio.CapacityLimiter(rules.concurrency)
        self._running: tuple[trio.Nursery, Connections] | None = None
        self._unended: dict[FanOut, StepObserver] = {}

    async def run(self, plan: Callable[[], _T], open_shell: OpenShell) -> _T:
        """Call `plan` on a thread. Cancel this to interrupt it."""
        try:
            async with trio.open_nursery() as outer:
                holders: trio.Nursery = await outer.start(_open_shielded_nursery)
                try:
                    async with trio.open_nursery() as steps:
                        self._running = steps, Connections(open_shell, holders)
                        try:
                            return await trio.to_thread.run_sync(plan, abandon_on_cancel=True)
                        finally:
                            self._running = None
                            steps.cancel_scope.cancel()
                finally:
                    holders.cancel_scope.cancel()
        except BaseExceptionGroup as group:
            error: BaseException = group
            while isinstance(error, BaseExceptionGroup) and len(error.exceptions) == 1:
                error = error.exceptions[0]
        raise error

    def conclude(self) -> None:
        """End the steps that are still stopping their targets, for a user who will not wait."""
        for fan_out in list(self._unended):
            self._end(fan_out)

    def perform(
        self,
        action: Action,
        targets: Sequence[Target],
        run_as: str | None = None,
        description: str | None = None,
    ) -> list[Result]:
        """One result for each distinct target, in their order."""

        async def step(connections: Connections) -> list[Result]:
            @contextlib.asynccontextmanager
            async def lend(target: Target) -> AsyncIterator[Shell]:
                async with connections.lend(target) as shell:
                    if run_as and shell.dialect == "powershell":
                        self._audience.say("warn", f"run_as has no effect on {target.name}.")
                    yield OtherUser(shell, run_as) if run_as and shell.dialect == "posix" else shell

            checked, rollout = self._rules.prepare(action)
            return await self._fan_out(
                connections, lend, checked, targets, description, rollout, self._rules.timeout
            )

        return self._call(step)

    def wait_until_available(
        self,
        targets: Sequence[Target],
        wait_time: float,
        retry_interval: float,
        description: str | None = None,
    ) -> list[Result]:
        """A target succeeds as soon as it answers, and fails after `wait_time` seconds."""

        async def step(connections: Connections) -> list[Result]:
            deadline = trio.current_time() + wait_time

            @contextlib.asynccontextmanager
            async def lend(target: Target) -> AsyncIterator[Shell]:
                async with contextlib.AsyncExitStack() as stack:
                    shell, cause = None, "no answer"
                    while True:
                        with trio.move_on_at(
                            max(deadline, trio.current_time() + _LAST_TRY_SECONDS)
                        ):
                            try:
                                shell = await stack.enter_async_context(connections.lend(target))
                            except TransportError as error:
                                cause = str(error)
                        if shell:
                            break
                        if trio.current_time() >= deadline:
                            raise ActionError(
                                f"Not available after {wait_time:g} s: {cause}",
                                kind="orch/timeout",
                                issue_code="TIMEOUT",
                                details={"timeout": wait_time},
                            )
                        await trio.sleep_until(min(deadline, trio.current_time() + retry_interval))
                    yield shell

            return await self._fan_out(connections, lend, _Arrive(), targets, description)

        return self._call(step)

    def say(self, level: str, text: str) -> None:
        """`level` is message, verbose, or one of trace, debug, info, warn, error and fatal."""

        async def say(_: Connections) -> None:
            self._audience.say(level, text)

        self._call(say)

    def ask(self, prompt: str, *, secret: bool) -> str | None:
        self.sleep(0)  # Nothing is asked once the run has been stopped.
        return self._audience.ask(prompt, secret=secret)

    def sleep(self, seconds: float) -> None:
        async def sleep(_: Connections) -> None:
            await trio.sleep(max(0, seconds))

        self._call(sleep)

    def _call(self, function: Callable[[Connections], Awaitable[_T]]) -> _T:
        returned: list[_T] = []
        raised: list[Exception] = []

        async def child(connections: Connections, done: trio.Event) -> None:
            try:
                returned.append(await function(connections))
            except Exception as error:
                raised.append(error)
            finally:
                done.set()

        async def call() -> None:
            if self._running:
                (steps, connections), done = self._running, trio.Event()
                steps.start_soon(child, connections, done)
                await done.wait()

        with contextlib.suppress(trio.RunFinishedError, trio.Cancelled):
            trio.from_thread.run(call, trio_token=self._token)
        if raised:
            raise raised[0]
        if not returned:
            raise Interrupted
        return returned[0]

    async def _fan_out(
        self,
        connections: Connections,
        lend: OpenShell,
        action: Action,
        targets: Sequence[Target],
        description: str | None,
        rollout: Rollout | None = None,
        timeout: float | None = None,
    ) -> list[Result]:
        await trio.lowlevel.checkpoint()
        targets = list({target.name: target for target in targets}.values())
        if not targets:
            return []
        wanted = self._rules.concurrency
        window = min(wanted, connections.make_room(targets) or wanted)
        if window < wanted == self._places.total_tokens:
            self._audience.say(
                "warn",
                f"the open-file limit allows {window} targets at once. Raise it with 'ulimit -n'.",
            )
        self._places.total_tokens = window
        observer = self._audience.step_began(action, targets, description)
        fan_out = FanOut(
            action,
            targets,
            HidingObserver(observer, self.secrets),
            concurrency=window,
            timeout=timeout,
            rollout=rollout,
            places=self._places,
        )
        self._unended[fan_out] = observer
        try:
            await fan_out.run(lend)
        finally:
            results = self._end(fan_out)
        await trio.lowlevel.checkpoint()
        return results

    def _end(self, fan_out: FanOut) -> list[Result]:
        results = fan_out.conclude()
        self._unended.pop(fan_out).ended([hidden_result(each, self.secrets) for each in results])
        return results


async def _open_shielded_nursery(task_status: trio.TaskStatus[trio.Nursery]) -> None:
    """For the connections, which interrupted steps still need in order to stop their processes."""
    async with trio.open_nursery() as nursery:
        nursery.cancel_scope.shield = True
        task_status.started(nursery)
        await trio.sleep_forever()


class _Arrive(Action):
    name = "wait_until_available"
    is_preview = True

    async def perform(self, visit: Visit) -> None:
        """To have been given a shell is all that was asked."""
