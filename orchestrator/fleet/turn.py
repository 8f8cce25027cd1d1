"""One target's turn in a fan-out: connecting and performing, within its time."""

from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass

import trio

from orchestrator.fleet import failures, log
from orchestrator.fleet.action import Action, Findings, Visit
from orchestrator.fleet.events import Observer
from orchestrator.fleet.result import Failure
from orchestrator.inventory.target import Target
from transports.base import Shell

# Whether this opens a connection or lends one that stays open is the caller's choice.
OpenShell = Callable[[Target], AbstractAsyncContextManager[Shell]]


@dataclass
class Turn:
    action: Action
    target: Target
    findings: Findings
    observer: Observer
    # Only its first call counts. A turn that is cancelled may make none.
    finish: Callable[[Failure | None], None]
    timeout: float
    is_canary: bool

    async def take(self, open_shell: OpenShell) -> None:
        target, findings = self.target, self.findings
        log.connecting(target)
        connected = False
        findings.time_limit.deadline = trio.current_time() + self.timeout
        with findings.time_limit:
            try:
                async with open_shell(target) as shell:
                    connected = True
                    log.running(target, self.action)
                    # The result is settled in here, so that trouble in closing cannot alter it.
                    visit = Visit(target, shell, findings, self.observer)
                    visit.is_canary = self.is_canary
                    await self._perform(visit)
            except* Exception as errors:
                await self._fail(errors)
        self.finish(failures.timed_out(self.timeout, connected=connected))

    async def _perform(self, visit: Visit) -> None:
        try:
            await self.action.perform(visit)
        except* Exception as errors:
            await self._fail(errors)
        else:
            self.finish(None)

    async def _fail(self, errors: BaseException) -> None:
        # An error raised while cleaning up after a timeout or Ctrl-C is not the cause.
        await trio.lowlevel.checkpoint_if_cancelled()
        self.finish(failures.explain(errors))


TakeTurn = Callable[[Turn], Awaitable[None]]
# Waits for a place on another machine, and gives the way to take a turn there. None means here.
Delegate = Callable[[Action, Target], AbstractAsyncContextManager[TakeTurn] | None]
