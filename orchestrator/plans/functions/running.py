"""Running commands, scripts and tasks."""

import json
from collections.abc import Hashable
from typing import Any

from orchestrator.actions.command import Command
from orchestrator.actions.results import TaskResult
from orchestrator.actions.script import RunScript
from orchestrator.actions.task.action import RunTask
from orchestrator.actions.task.finding import find_task
from orchestrator.fleet.action import Action, Visit
from orchestrator.language import types
from orchestrator.language.evaluation.function import Block
from orchestrator.language.values import PuppetError, fingerprint
from orchestrator.plans.data import to_data, without_objects
from orchestrator.plans.functions.controller import require_source
from orchestrator.plans.functions.steps import PlanStep, catchable, step_function
from orchestrator.plans.objects import ResultSetValue
from orchestrator.plans.preview import Unprepared


def _text(value: Any) -> str:
    data = to_data(value, reveal=True)
    return data if isinstance(data, str) else json.dumps(data, separators=(",", ":"))


def _environment(step: PlanStep) -> dict[str, str]:
    return {name: _text(value) for name, value in step.options.get("_env_vars", {}).items()}


@step_function("run_command", "String[1]")
def run_command(step: PlanStep, command: str) -> ResultSetValue:
    step.accept("_env_vars")
    limit = step.runtime.output_limit
    return step.run(Command(command, _environment(step), limit=limit, live=step.live), command)


@step_function("run_script", "String[1]")
def run_script(step: PlanStep, script: str) -> ResultSetValue:
    options = step.accept("_env_vars arguments pwsh_params")
    if "arguments" in options and "pwsh_params" in options:
        raise PuppetError("'run_script' takes either 'arguments' or 'pwsh_params', not both")
    if step.runtime.preview and step.runtime.preview.text_of(script) is not None:
        return step.run(Unprepared(RunScript.name, script), script)
    with catchable():
        action = RunScript(
            require_source(step.site, script),
            [_text(each) for each in options.get("arguments", ())],
            _environment(step),
            pwsh_params=to_data(options.get("pwsh_params"), reveal=True),
            limit=step.runtime.output_limit,
            live=step.live,
        )
    return step.run(action, script)


class _Tasks:
    """A step's task, which is checked and read once for each distinct set of parameters."""

    def __init__(self, step: PlanStep, name: str) -> None:
        self._step = step
        self.noop: bool = step.accept("_noop").get("_noop", False)
        with catchable():
            self._task = find_task(step.runtime.modules, name)
        if step.runtime.preview and self._task.metadata.supports_noop:
            self.noop = True
        self._actions: dict[Hashable, RunTask] = {}

    def given(self, parameters: dict[str, Any]) -> RunTask:
        key, step = fingerprint(parameters), self._step
        if key not in self._actions:
            with catchable():
                self._actions[key] = RunTask(
                    self._task,
                    without_objects(parameters),
                    noop=self.noop,
                    hidden_later_by=step.runtime.secrets,
                    limit=step.runtime.output_limit,
                    live=step.live,
                )
        return self._actions[key]


@step_function("run_task", "String[1]")
def run_task(step: PlanStep, name: str) -> ResultSetValue:
    parameters = step.take_parameters()
    return step.run(_Tasks(step, name).given(parameters), name)


class _TaskForEach(Action):
    name = RunTask.name
    result_type = TaskResult

    def __init__(self, task: str, actions: dict[str, RunTask], noop: bool) -> None:
        self.object = task
        self.is_preview = noop
        self._actions = actions

    async def perform(self, visit: Visit) -> None:
        await self._actions[visit.target.name].perform(visit)


@step_function("run_task_with", "String[1]", block="required")
def run_task_with(step: PlanStep, name: str, block: Block) -> ResultSetValue:
    tasks, actions = _Tasks(step, name), {}
    for target in step.targets:
        parameters = block(target)
        if not isinstance(parameters, dict) or not all(isinstance(key, str) for key in parameters):
            got = types.label(parameters)
            raise PuppetError(f"The block of 'run_task_with' must give parameters, got {got}")
        if option := next((key for key in parameters if key.startswith("_")), None):
            raise PuppetError(f"Give '{option}' to 'run_task_with' itself, not in its block")
        actions[str(target)] = tasks.given(parameters)
    return step.run(_TaskForEach(name, actions, tasks.noop), name)
