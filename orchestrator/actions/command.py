"""Running one command in a target's shell."""

import re
from collections.abc import Mapping

from orchestrator.actions.capture import capture_output
from orchestrator.actions.results import CommandResult
from orchestrator.fleet.action import Action, ActionError, Visit, first_line
from transports.errors import EscalationError


class Command(Action):
    name = "command"
    result_type = CommandResult

    def __init__(self, text: str, env: Mapping[str, str], *, limit: int, live: bool) -> None:
        """Keep `limit` bytes of each stream; with `live`, also emit every line as it comes."""
        self.object = self._text = text
        self._env = env
        self._limit = limit
        self._live = live

    @property
    def label(self) -> str:
        return f"command '{first_line(self.object or '')}'"

    @property
    def recorded_object(self) -> str:
        """Its first word. The arguments are where passwords are typed."""
        first, *arguments = self._text.split(maxsplit=1)
        if not re.fullmatch(r"[\w./\\:-]{1,80}", first):
            return "..."
        return f"{first} ..." if arguments else first

    @property
    def logged_object(self) -> None:
        return None

    async def perform(self, visit: Visit) -> None:
        visit.may_change()
        try:
            async with visit.shell.start(self._text, env=self._env, users_shell=True) as process:
                await process.close_stdin()
                await capture_output(process, visit, limit=self._limit, live=self._live)
                exit_code = visit.value["exit_code"] = await process.wait()
        except EscalationError:
            visit.changed_nothing()
            raise
        if exit_code:
            raise ActionError(
                f"The command failed with exit code {exit_code}",
                kind="puppetlabs.tasks/command-error",
                issue_code="COMMAND_ERROR",
                details={"exit_code": exit_code},
            )
