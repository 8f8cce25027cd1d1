"""Running a plugin's task on the controller, outside any run: nothing is shown or recorded."""

from collections.abc import Mapping
from typing import Any

import trio

from orchestrator.actions.project_code import project_modules
from orchestrator.actions.task.action import RunTask
from orchestrator.actions.task.finding import find_task
from orchestrator.errors import OrchError
from orchestrator.fleet.events import Observer
from orchestrator.fleet.fanout import FanOut
from orchestrator.fleet.result import Result
from orchestrator.inventory.project import Project
from orchestrator.inventory.target import Target
from transports.connector import open_connector
from transports.options import LocalOptions


def run_on_controller(
    project: Project, name: str, parameters: Mapping[str, Any], settings: Mapping[str, Any]
) -> dict[str, Any]:
    """The task's result. It gets those of `settings` that it declares, under `parameters`."""
    task = find_task(project_modules(project), name)
    declared = task.metadata.parameters
    taken = {key: value for key, value in settings.items() if declared is None or key in declared}
    added = {"_boltdir": str(project.directory)}
    action = RunTask(task, {**taken, **parameters}, added=added, is_shown=False)
    try:
        result = trio.run(_perform, action)
    except* KeyboardInterrupt:
        raise KeyboardInterrupt from None
    if result.failure:
        raise OrchError(result.failure.message, kind=result.failure.kind)
    return result.value


async def _perform(action: RunTask) -> Result:
    localhost = Target("localhost", "local", LocalOptions())
    fan_out = FanOut(action, [localhost], Observer(), concurrency=1)
    async with open_connector() as connector:
        await fan_out.run(lambda target: connector.connect(target.options))
    return fan_out.conclude()[0]
