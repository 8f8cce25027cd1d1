"""A command that must pass on a target, after an action, before the target counts as good."""

import trio

from orchestrator.errors import OrchError
from orchestrator.fleet.action import Action, Visit

_KEPT_OUTPUT = 4000
_PAUSE_SECONDS = 1


class HealthChecked(Action):
    def __init__(self, action: Action, command: str, wait: float) -> None:
        """The command is repeated until it passes or `wait` seconds have gone by."""
        self.name = action.name
        self.object = action.object
        self._action = action
        self._command = command
        self._wait = wait

    async def perform(self, visit: Visit) -> None:
        await self._action.perform(visit)
        deadline = trio.current_time() + self._wait
        exit_code, output = await self._check(visit)
        while exit_code and trio.current_time() < deadline:
            await trio.sleep(_PAUSE_SECONDS)
            exit_code, output = await self._check(visit)
        if exit_code:
            raise OrchError(
                f"The health check failed with exit code {exit_code}" + (output and f": {output}"),
                kind="orch/health-check-failed",
                details={"exit_code": exit_code},
            )

    async def _check(self, visit: Visit) -> tuple[int, str]:
        kept = b""
        async with visit.shell.start(self._command, users_shell=True) as process:
            await process.close_stdin()
            while output := await process.receive():
                kept = (kept + output.data)[-_KEPT_OUTPUT:]
            return await process.wait(), kept.decode(errors="backslashreplace").strip()
