"""Performing a plan's steps.

A plan is blocking code on worker threads. Each call here crosses to the event loop, where the
connections live, and returns when the step has ended on every target.
"""

import contextlib
from collections.abc import Awaitable, Callable, Sequence
from functools import cached_property, partial
from typing import Any, TypeVar

import trio

from orchestrator.actions.exporting import Exchange
from orchestrator.compile.pool import CompilePool
from orchestrator.compile.request import Recipe
from orchestrator.errors import OrchError
from orchestrator.fleet.action import Action, Visit
from orchestrator.fleet.result import Result
from orchestrator.fleet.rollout import Rollout
from orchestrator.inventory.inventory import Inventory
from orchestrator.inventory.target import Target
from orchestrator.plans.errors import PlanError
from orchestrator.plans.runtime import QUIET
from orchestrator.session.approach import Approach, Patience
from orchestrator.session.code import block_code
from orchestrator.session.environments import ProjectView
from orchestrator.session.events import Ask, Message, Question
from orchestrator.session.exports import ExportExchange
from orchestrator.session.operation import Operation, perform_alone
from orchestrator.session.plan_record import PlanRecord
from transports.options import LocalOptions

_Value = TypeVar("_Value")


class _Stopped(BaseException):
    """The run was stopped. This is no Exception, so that a plan cannot catch it and go on."""


class PlanSteps:
    """Make it on the event loop, and call it from any other thread."""

    def __init__(
        self,
        operation: Operation,
        record: PlanRecord,
        ask: Ask,
        view: ProjectView,
        inventory: Callable[[], Inventory],
    ) -> None:
        self._view = view
        self._inventory = inventory
        self._applied_to: dict[str, Target] = {}
        self._operation = operation
        self._record = record
        self._ask = ask
        self._token = trio.lowlevel.current_trio_token()

    @cached_property
    def compile_pool(self) -> CompilePool:
        return self._operation.open_compile_pool()

    def exchange(self, recipe: Recipe, targets: Sequence[Target]) -> Exchange:
        pool, code = self.compile_pool, block_code(recipe)
        earlier = list(self._applied_to.values())
        self._applied_to |= {target.name: target for target in targets}
        return ExportExchange(
            self._operation, pool, self._view, self._inventory, code, targets, earlier=earlier
        )

    def send_command(
        self, command: str, version: int, payload: dict[str, Any], instance: str | None
    ) -> str:
        self.sleep(0)  # Nothing is sent once the run has been stopped.
        if (server := self._operation.open_queries().server(instance)) is None:
            raise OrchError(
                "puppetdb_command() needs a real PuppetDB: set 'puppetdb' in bolt-project.yaml",
                kind="bolt/puppetdb-error",
            )
        return server.command(command, version, payload)

    def rollout(self) -> Rollout:
        return self._operation.rollout()

    def perform(
        self,
        action: Action,
        targets: Sequence[Target],
        run_as: str | None = None,
        description: str | None = None,
    ) -> list[Result]:
        return self._step(action, targets, description, Approach(run_as), by_the_flags=True)

    def wait_until_available(
        self,
        targets: Sequence[Target],
        wait_time: float,
        retry_interval: float,
        description: str | None = None,
    ) -> list[Result]:
        """A target succeeds as soon as it answers, and fails after `wait_time` seconds."""
        approach = Approach(patience=Patience(wait_time, retry_interval))
        return self._step(_Arrive(), targets, description, approach, by_the_flags=False)

    def say(self, level: str, text: str) -> None:
        async def say() -> None:
            self._operation.emit(Message(level, text))

        self._on_loop(say)

    def ask(self, prompt: str, *, secret: bool) -> str | None:
        self.sleep(0)  # Nothing is asked once the run has been stopped.
        return self._ask(Question(prompt, secret, asker="plan"))

    def sleep(self, seconds: float) -> None:
        self._on_loop(partial(trio.sleep, max(0, seconds)))

    def controller_facts(self) -> dict[str, Any]:
        return self._own_facts

    @cached_property
    def _own_facts(self) -> dict[str, Any]:
        from orchestrator.actions.facts import GatherFacts
        from orchestrator.facts.external import read_module_facts

        controller = Target("localhost", "local", LocalOptions())
        result = perform_alone(GatherFacts(read_module_facts([])), controller)
        if result.error:
            raise PlanError(f"Cannot gather the controller's facts: {result.error}")
        return result.data

    def _step(
        self,
        action: Action,
        targets: Sequence[Target],
        description: str | None,
        approach: Approach,
        *,
        by_the_flags: bool,
    ) -> list[Result]:
        """One result for each distinct target, in their order."""
        distinct, quiet = list({each.name: each for each in targets}.values()), QUIET.get()

        async def step() -> list[Result]:
            results = await self._operation.step(
                action,
                distinct,
                self._record.step(action, distinct),
                label=description,
                quiet=quiet,
                approach=approach,
                by_the_flags=by_the_flags,
            )
            return list(results)

        return self._on_loop(step) if distinct else []

    def _on_loop(self, function: Callable[[], Awaitable[_Value]]) -> _Value:
        returned: list[_Value] = []
        raised: list[Exception] = []

        async def child(done: trio.Event) -> None:
            try:
                returned.append(await function())
            except Exception as error:
                raised.append(error)
            finally:
                done.set()

        async def call() -> None:
            if self._operation.start_soon(partial(child, done := trio.Event())):
                await done.wait()

        with contextlib.suppress(trio.RunFinishedError, trio.Cancelled):
            trio.from_thread.run(call, trio_token=self._token)
        if raised:
            raise raised[0]
        if not returned:
            raise _Stopped
        return returned[0]


class _Arrive(Action):
    name = "wait_until_available"
    is_preview = True
    only_prepares = True

    async def perform(self, visit: Visit) -> None:
        """To have been given a shell is all that was asked."""
