"""Connections that last for a whole session, and are lent to its steps.

A connection is tried with an empty script before it is lent again. Sending the step itself and
repeating it on a new connection would save a round trip, but nobody can tell whether a step whose
connection broke had already begun.
"""

import contextlib
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, field

import trio

from orchestrator.fleet.window import fit_window
from orchestrator.inventory.target import Target
from transports.base import Shell
from transports.connector import Connector
from transports.errors import EscalationError, TransportError

# sshd allows ten sessions on a connection, and a step may use two.
_STEPS_PER_TARGET = 4
_ANSWER_SECONDS = 10


@dataclass(eq=False)
class _Held:
    target: Target
    shell: Shell
    scope: trio.CancelScope
    closed: trio.Event
    borrowers: int = 0


@dataclass
class _Turns:
    steps: trio.Semaphore = field(default_factory=lambda: trio.Semaphore(_STEPS_PER_TARGET))
    connecting: trio.Lock = field(default_factory=trio.Lock)


class SingleUse:
    """A connection for each step, which ends with it."""

    def __init__(self, connector: Connector) -> None:
        self._connector = connector

    def make_room(self, targets: Sequence[Target], wanted: int) -> int:
        return fit_window(wanted, targets)

    def lend(self, target: Target) -> contextlib.AbstractAsyncContextManager[Shell]:
        return self._connector.connect(target.options)

    lend_at_once = lend


class Connections:
    def __init__(self, connector: Connector, nursery: trio.Nursery) -> None:
        """The connections are tasks of `nursery`: cancel it to close them."""
        self._connector = connector
        self._nursery = nursery
        self._known: dict[str, Target] = {}
        self._turns: dict[str, _Turns] = {}
        self._held: dict[str, _Held] = {}
        self._idle: dict[_Held, None] = {}
        self._open = 0
        self._capacity = 0

    def make_room(self, targets: Sequence[Target], wanted: int) -> int:
        """Expect these targets. How many can be in flight, as far as open files allow."""
        if new := {target.name: target for target in targets if target.name not in self._known}:
            self._known |= new
            self._turns |= {name: _Turns() for name in new}
            known = list(self._known.values())
            self._capacity = max(self._capacity, fit_window(len(known), known))
        return min(wanted, self._capacity)

    @contextlib.asynccontextmanager
    async def lend(self, target: Target) -> AsyncIterator[Shell]:
        turns = self._turns[target.name]
        async with turns.steps:
            async with turns.connecting:
                held = await self._reuse(target) or await self._connect(target)
            try:
                yield held.shell
            finally:
                self._give_back(held)

    @contextlib.asynccontextmanager
    async def lend_at_once(self, target: Target) -> AsyncIterator[Shell]:
        """For work that the steps which have all of this target's turns may be waiting for."""
        has_turn = self._turns[target.name].steps.value
        async with self.lend(target) if has_turn else self._connector.connect(target.options) as it:
            yield it

    async def _reuse(self, target: Target) -> _Held | None:
        held = self._held.get(target.name)
        if held is None:
            return None
        held.borrowers += 1
        self._idle.pop(held, None)
        usable = False
        try:
            usable = held.target.options == target.options and await _responds(held)
        finally:
            if not usable:
                del self._held[target.name]
                self._give_back(held)
        return held if usable else None

    async def _connect(self, target: Target) -> _Held:
        while self._open >= self._capacity and self._idle:
            # Close the one used last: steps repeat their order, so the oldest is needed soonest.
            spare, _ = self._idle.popitem()
            del self._held[spare.target.name]
            spare.scope.cancel()
            await spare.closed.wait()
        held: _Held = await self._nursery.start(self._hold, target)
        self._held[target.name] = held
        return held

    async def _hold(self, target: Target, task_status: trio.TaskStatus[_Held]) -> None:
        closed, opened = trio.Event(), False
        self._open += 1
        try:
            with trio.CancelScope() as scope:
                async with self._connector.connect(target.options) as shell:
                    opened = True
                    task_status.started(_Held(target, shell, scope, closed, borrowers=1))
                    await trio.sleep_forever()
        except TransportError:
            if not opened:  # Trouble in hanging up alters no result.
                raise
        finally:
            self._open -= 1
            closed.set()

    def _give_back(self, held: _Held) -> None:
        held.borrowers -= 1
        if held.borrowers:
            return
        if self._held.get(held.target.name) is held:
            self._idle[held] = None
        else:
            held.scope.cancel()


async def _responds(held: _Held) -> bool:
    if not held.target.is_remote:
        return True
    patience = getattr(held.target.options, "connect_timeout", None) or _ANSWER_SECONDS
    with trio.move_on_after(patience), contextlib.suppress(TransportError):
        with contextlib.suppress(EscalationError):  # If sudo refuses, the connection is alive.
            async with held.shell.start("exit 0") as process:
                await process.close_stdin()
                while await process.receive():
                    pass
                await process.wait()
        return True
    return False
