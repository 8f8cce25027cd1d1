"""What inventory plugins need from the layers above the inventory: the user, and tasks."""

from collections.abc import Collection, Mapping
from typing import Any

from orchestrator.errors import OrchError
from orchestrator.inventory.target import Target
from orchestrator.project.settings import Project
from orchestrator.session.events import Ask, Question
from transports.options import LocalOptions


class LocalController:
    def __init__(self, project: Project, ask: Ask) -> None:
        self._project = project
        self._ask = ask

    def ask(self, message: str) -> str | None:
        return self._ask(Question(f"{message}: ", secret=True, asker="inventory"))

    def parameters_of(self, task: str) -> Collection[str] | None:
        from orchestrator.actions.project_code import project_modules
        from orchestrator.actions.task.finding import find_task

        return find_task(project_modules(self._project), task).metadata.parameters

    def run_task(
        self, name: str, parameters: Mapping[str, Any], settings: Mapping[str, Any]
    ) -> dict[str, Any]:
        """The task gets those of `settings` that it declares. Nothing is shown or recorded."""
        from orchestrator.actions.project_code import project_modules
        from orchestrator.actions.task.action import RunTask
        from orchestrator.actions.task.finding import find_task
        from orchestrator.session.operation import perform_alone

        task = find_task(project_modules(self._project), name)
        declared = task.metadata.parameters
        taken = {key: item for key, item in settings.items() if declared is None or key in declared}
        added = {"_boltdir": str(self._project.directory)}
        action = RunTask(task, {**taken, **parameters}, added=added, is_shown=False)
        result = perform_alone(action, Target("localhost", "local", LocalOptions()))
        if result.error:
            raise OrchError(result.error.message, kind=result.error.kind)
        return result.data
