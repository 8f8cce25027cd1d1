"""What inventory plugins need from the layers above the inventory: the user, and tasks."""

from collections.abc import Mapping
from typing import Any

from orchestrator.cli.output.prompts import read_secret
from orchestrator.inventory.project import Project


class LocalController:
    def __init__(self, project: Project) -> None:
        self._project = project

    def ask(self, message: str) -> str | None:
        return read_secret(f"{message}: ")

    def run_task(
        self, name: str, parameters: Mapping[str, Any], settings: Mapping[str, Any]
    ) -> dict[str, Any]:
        from orchestrator.actions.task.on_controller import run_on_controller

        return run_on_controller(self._project, name, parameters, settings)
