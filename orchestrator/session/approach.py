"""How a plan's step comes by its shell, where that is more than connecting."""

import contextlib
import time
from collections.abc import AsyncIterator, Callable
from functools import partial
from typing import Any

import msgspec
import trio

from orchestrator.fleet.action import ActionError
from orchestrator.fleet.turn import OpenShell
from orchestrator.inventory.target import Target
from orchestrator.inventory.transport_config import NoHostError
from orchestrator.session.other_user import OtherUser
from transports.base import Shell
from transports.errors import TransportError
from transports.options import is_system

# A last try to connect gets this long, even if the time to wait is over.
_LAST_TRY_SECONDS = 10


class Patience:
    """Trying to connect until `seconds` are over. They count from when this is made."""

    def __init__(self, seconds: float, retry_interval: float, spent: float = 0) -> None:
        self._seconds = seconds
        self._retry_interval = retry_interval
        self._began = time.monotonic() - spent

    def __reduce__(self) -> tuple[Any, ...]:
        """A cluster's worker has another clock."""
        return Patience, (self._seconds, self._retry_interval, time.monotonic() - self._began)

    @contextlib.asynccontextmanager
    async def lend_when_up(self, lend: OpenShell, target: Target) -> AsyncIterator[Shell]:
        deadline = trio.current_time() + self._began + self._seconds - time.monotonic()
        async with contextlib.AsyncExitStack() as stack:
            shell, cause = None, "no answer"
            while True:
                with trio.move_on_at(max(deadline, trio.current_time() + _LAST_TRY_SECONDS)):
                    try:
                        shell = await stack.enter_async_context(lend(target))
                    except TransportError as error:
                        cause = str(error)
                if shell:
                    break
                if trio.current_time() >= deadline:
                    raise ActionError(
                        f"Not available after {self._seconds:g} s: {cause}",
                        kind="orch/timeout",
                        issue_code="TIMEOUT",
                        details={"timeout": self._seconds},
                    )
                await trio.sleep_until(min(deadline, trio.current_time() + self._retry_interval))
            yield shell


class Approach(msgspec.Struct, frozen=True):
    """Plain data, so that a cluster's worker can follow it too."""

    run_as: str | None = None
    patience: Patience | None = None

    def around(self, lend: OpenShell, warn: Callable[[str], None]) -> OpenShell:
        if self.patience:
            lend = partial(self.patience.lend_when_up, lend)
        if self.run_as:
            lend = partial(_lend_as, self.run_as, warn, lend)
        return partial(_lend_if_addressed, lend)


@contextlib.asynccontextmanager
async def _lend_as(
    user: str, warn: Callable[[str], None], lend: OpenShell, target: Target
) -> AsyncIterator[Shell]:
    async with lend(target) as shell:
        can_become = shell.dialect == "posix" or is_system(user)
        if not can_become:
            warn(f"run_as has no effect on {target.name}.")
        yield OtherUser(shell, user) if can_become else shell


def _lend_if_addressed(
    lend: OpenShell, target: Target
) -> contextlib.AbstractAsyncContextManager[Shell]:
    if target.lacks_host:
        raise NoHostError(target.name, target.transport)
    return lend(target)
