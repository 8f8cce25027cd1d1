"""What a task's output and exit code mean."""

import json
import math
from typing import Any, Self

from orchestrator.errors import OrchError
from orchestrator.fleet.action import ActionError

_DEEPEST = 100


class SensitiveResult(str):
    """A result's `_sensitive`. It prints as a placeholder everywhere; plans read `value`."""

    value: Any

    @classmethod
    def of(cls, value: Any) -> Self:
        hidden = cls("Sensitive [value redacted]")
        hidden.value = value
        return hidden


def strict_json(text: str) -> Any:
    """Raises ValueError for what could not be written as JSON again."""

    def finite(number: str) -> float:
        if not math.isfinite(value := float(number)):
            raise ValueError(f"{number} is not a finite number")
        return value

    try:
        value = json.loads(text, parse_constant=finite, parse_float=finite)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    level = [value]
    for _ in range(_DEEPEST):
        nested = (each for each in level if isinstance(each, (list, dict)))
        level = [x for each in nested for x in (each.values() if isinstance(each, dict) else each)]
    if level:
        raise ValueError("it is nested too deeply")
    return value


def parse_output(stdout: str) -> dict[str, Any]:
    try:
        value = strict_json(stdout.removeprefix("\ufeff"))
    except ValueError:
        value = None
    if not isinstance(value, dict):
        return {"_output": stdout}
    if "_sensitive" in value:
        value["_sensitive"] = SensitiveResult.of(value["_sensitive"])
    return value


def task_error(message: str, exit_code: int) -> ActionError:
    return ActionError(
        message,
        kind="puppetlabs.tasks/task-error",
        issue_code="TASK_ERROR",
        details={"exit_code": exit_code},
    )


def exit_error(exit_code: int, stdout: str, stderr: str) -> ActionError:
    message = f"The task failed with exit code {exit_code}"
    if not stdout:
        message += (
            f" and no stdout, but stderr contained:\n{stderr}" if stderr else " and no output"
        )
    return task_error(message, exit_code)


def reported_error(task: str, error: Any) -> OrchError:
    """The failure that a task's own `_error` stands for."""
    if not isinstance(error, dict) or not isinstance(error.get("msg"), str):
        return OrchError(
            f"Invalid error returned from task {task}: _error must be an object with a msg key",
            kind="bolt/invalid-task-error",
            details={"original_error": error},
        )
    kind, details = str(error.get("kind") or "bolt/error"), error.get("details")
    if not isinstance(details, dict):
        details = {} if details is None else {"details": details}
    if issue_code := error.get("issue_code"):
        return ActionError(error["msg"], kind=kind, issue_code=str(issue_code), details=details)
    return OrchError(error["msg"], kind=kind, details=details)
