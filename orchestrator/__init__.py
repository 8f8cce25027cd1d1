"""orch's Python API. docs/python-api.md describes it; all other modules are private."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from orchestrator.actions.results import (
        CommandResult,
        RunResult,
        TaskResult,
        TransferResult,
        UpgradeResult,
    )
    from orchestrator.errors import InputError, OrchError
    from orchestrator.fleet.events import OutputKind
    from orchestrator.fleet.result import Failure, Outcome, Result
    from orchestrator.inventory.target import Target
    from orchestrator.session.async_session import AsyncSession
    from orchestrator.session.blocking import Session
    from orchestrator.session.events import (
        BuildProgress,
        Event,
        Message,
        ModuleProgress,
        PlanStarted,
        Question,
        StepFinished,
        StepStarted,
        TargetFinished,
        TargetOutput,
        TargetProgress,
        TargetStarted,
    )
    from orchestrator.session.results import PlanResult, Results

__all__ = [
    "AsyncSession",
    "BuildProgress",
    "CommandResult",
    "Event",
    "Failure",
    "InputError",
    "Message",
    "ModuleProgress",
    "OrchError",
    "Outcome",
    "OutputKind",
    "PlanResult",
    "PlanStarted",
    "Question",
    "Result",
    "Results",
    "RunResult",
    "Session",
    "StepFinished",
    "StepStarted",
    "Target",
    "TargetFinished",
    "TargetOutput",
    "TargetProgress",
    "TargetStarted",
    "TaskResult",
    "TransferResult",
    "UpgradeResult",
]
# The quickest to load come first. Nothing is loaded sooner, so that `orch --help` stays quick.
_HOMES = (
    *("errors", "inventory.target", "fleet.result", "fleet.events", "actions.results"),
    *("session.results", "session.events", "session.async_session", "session.blocking"),
)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        for home in _HOMES if name in __all__ else ():
            found = getattr(import_module(f"{__name__}.{home}"), name, None)
            if found is not None:
                globals()[name] = found
                return found
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")

    def __dir__() -> list[str]:
        return __all__
