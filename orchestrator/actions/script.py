"""Running a script from the controller on a target."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from orchestrator.actions.capture import USUAL_LIMIT
from orchestrator.actions.program.launch import launch
from orchestrator.actions.program.program import Program, read_files
from orchestrator.actions.results import CommandResult
from orchestrator.errors import InputError
from orchestrator.fleet.action import Action, ActionError, Visit
from orchestrator.language.modules import Modules


def find_script(modules: Modules, source: str, *, relative_to: Path | None = None) -> Path:
    """An absolute path, one below `relative_to`, or `module/[scripts/|files/]name`."""
    module, _, rest = source.partition("/")
    candidates = [Path(source)] if os.path.isabs(source) else []
    if relative_to:
        candidates.append(relative_to / source)
    if root := modules.paths.get(module):
        candidates.append(root / "files" / rest)
        if rest.startswith(("scripts/", "files/")):
            candidates.append(root / rest)
    if found := next(filter(os.path.isfile, candidates), None):
        return found
    raise InputError(
        f"Could not find a script file at '{source}'",
        hint="Give a path, or MODULE/scripts/NAME for a script in a module.",
        kind="bolt/file-error",
    )


class RunScript(Action):
    name = "script"
    result_type = CommandResult

    def __init__(
        self,
        path: Path,
        arguments: Sequence[str] = (),
        env: Mapping[str, str] | None = None,
        *,
        pwsh_params: Mapping[str, Any] | None = None,
        limit: int = USUAL_LIMIT,
        live: bool = False,
    ) -> None:
        """`pwsh_params` are named arguments for a .ps1 file on Windows."""
        for name in env or ():
            if not (name.isascii() and name.isidentifier()):
                raise InputError(f"'{name}' is not a valid name for an environment variable")
        self.object = str(path)
        self._program = Program(
            path.name,
            read_files({path.name: path}),
            arguments,
            env or {},
            parameters=pwsh_params or {},
            by_name=bool(pwsh_params),
        )
        self._limit = limit
        self._live = live

    async def perform(self, visit: Visit) -> None:
        visit.may_change()
        ending = await launch(self._program, visit, limit=self._limit, live=self._live)
        visit.value["exit_code"] = ending.exit_code
        if ending.exit_code:
            raise ActionError(
                f"The script failed with exit code {ending.exit_code}",
                kind="puppetlabs.tasks/command-error",
                issue_code="COMMAND_ERROR",
                details={"exit_code": ending.exit_code},
            )
