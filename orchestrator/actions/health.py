"""What must hold on a target, after an action, before the target counts as good.

The check uses a new login: a connection that is open outlives a broken sshd or a removed key.
"""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

import trio

from orchestrator.errors import OrchError
from orchestrator.fleet.action import Action, Visit
from orchestrator.inventory.target import Target
from transports.base import Shell
from transports.errors import AuthenticationError, EscalationError, TransportError

_KIND = "orch/health-check-failed"
_KEPT_OUTPUT = 4000
_PAUSE_SECONDS = 1
# The action may have restarted the server, which then needs a moment.
_RESTART_SECONDS = 5


class HealthChecked(Action):
    def __init__(
        self, action: Action, command: str | None, wait: float = 0, *, only_canaries: bool = False
    ) -> None:
        """Without a command the login is all. Both are repeated for up to `wait` seconds."""
        self.name = action.name
        self.object = action.object
        self.result_type = action.result_type
        self.only_prepares, self.can_be_delegated = action.only_prepares, action.can_be_delegated
        self._action = action
        self._command = command
        self._wait = wait
        self._only_canaries = only_canaries
        self._settled: dict[Action, Action] = {}

    @property
    def label(self) -> str:
        return self._action.label

    @property
    def logged_object(self) -> str | None:
        return self._action.logged_object

    async def settled_for(
        self, target: Target, warn: Callable[[str], None]
    ) -> tuple[Target, Action]:
        target, action = await self._action.settled_for(target, warn)
        if action not in self._settled:
            self._settled[action] = HealthChecked(
                action, self._command, self._wait, only_canaries=self._only_canaries
            )
        return target, self._settled[action]

    async def perform(self, visit: Visit) -> None:
        await self._action.perform(visit)
        if self._only_canaries and not visit.is_canary:
            return
        began = trio.current_time()
        while True:
            try:
                async with _new_login(visit.shell) as shell:
                    exit_code, output = await self._repeat(shell, visit, began + self._wait)
                break
            except TransportError as error:
                if trio.current_time() >= began + self._patience(error, visit.shell):
                    message = f"The work was done, but a new login then failed: {error}"
                    raise OrchError(message, kind=_KIND) from None
            await trio.sleep(_PAUSE_SECONDS)
        if exit_code:
            raise OrchError(
                f"The health check failed with exit code {exit_code}" + (output and f": {output}"),
                kind=_KIND,
                details={"exit_code": exit_code},
            )

    def _patience(self, error: TransportError, shell: Shell) -> float:
        if not isinstance(error, AuthenticationError | EscalationError):
            return max(self._wait, _RESTART_SECONDS)
        # Each try of a wrong password counts toward locking the account.
        passwords = (getattr(shell.options, name, None) for name in ("password", "sudo_password"))
        return 0 if any(passwords) else self._wait

    async def _repeat(self, shell: Shell, visit: Visit, deadline: float) -> tuple[int, str]:
        run_as = visit.shell.options.run_as
        exit_code, output = await self._check(shell, run_as)
        while exit_code and trio.current_time() < deadline:
            await trio.sleep(_PAUSE_SECONDS)
            exit_code, output = await self._check(shell, run_as)
        return exit_code, output

    async def _check(self, shell: Shell, run_as: str | None) -> tuple[int, str]:
        kept = b""
        async with shell.start(
            self._command or "exit 0", run_as=run_as, users_shell=True
        ) as process:
            await process.close_stdin()
            while output := await process.receive():
                kept = (kept + output.data)[-_KEPT_OUTPUT:]
            return await process.wait(), kept.decode(errors="backslashreplace").strip()


@asynccontextmanager
async def _new_login(shell: Shell) -> AsyncIterator[Shell]:
    if shell.admission.again is None:
        yield shell
    else:
        async with shell.admission.again() as fresh:
            yield fresh
