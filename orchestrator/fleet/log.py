"""A target's course, for `-v` and `--log-file`. Nothing that may hold a secret is logged."""

import logging

from orchestrator.fleet.action import Action
from orchestrator.fleet.result import Outcome, Result
from orchestrator.inventory.target import Target

_logger = logging.getLogger("orch")
# Other messages may quote a program's output.
_SAFE_TO_QUOTE = (Outcome.UNREACHABLE, Outcome.REFUSED, Outcome.TIMED_OUT, Outcome.NOT_STARTED)


def connecting(target: Target) -> None:
    details = "".join(
        f", {name} {value}"
        for name in ("host", "port", "user", "run_as")
        if (value := getattr(target.options, name, None))
    )
    _logger.info("%s: connecting by %s%s", target.name, target.transport, details)


def running(target: Target, action: Action) -> None:
    what = f" {action.logged_object}" if action.logged_object else ""
    _logger.info("%s: connected, starting %s%s", target.name, action.name, what)


def ended(result: Result) -> None:
    why = ""
    if failure := result.error:
        why = f": {failure.message if failure.outcome in _SAFE_TO_QUOTE else failure.kind}"
        if isinstance(code := failure.details.get("exit_code"), int):
            why += f", exit code {code}"
    _logger.info("%s: %s %s%s", result.target.name, result.action, result.outcome, why)
