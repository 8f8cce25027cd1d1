"""Telling apart the ways in which a target fails."""

import traceback

from orchestrator.errors import InputError, OrchError
from orchestrator.fleet.action import ActionError
from orchestrator.fleet.result import BUG, Failure, Outcome
from transports.errors import (
    AuthenticationError,
    ConnectionLostError,
    EscalationError,
    HostIdentityError,
    TransportError,
    UnreachableError,
)

INTERRUPTED = Failure(Outcome.INTERRUPTED, "orch/interrupted", "Stopped before it had finished")

_TRANSPORT_OUTCOMES = (
    (UnreachableError, Outcome.UNREACHABLE),
    ((AuthenticationError, HostIdentityError, EscalationError), Outcome.REFUSED),
    (ConnectionLostError, Outcome.LOST),
)


def not_started(reason: str | None) -> Failure:
    message = f"Not started, because {reason}" if reason else "Stopped before its turn came"
    return Failure(Outcome.NOT_STARTED, "orch/not-started", message)


def timed_out(seconds: float, *, connected: bool) -> Failure:
    message = f"Not {'finished' if connected else 'connected'} after {seconds:g} s"
    return Failure(Outcome.TIMED_OUT, "orch/timeout", message, "TIMEOUT", {"timeout": seconds})


def explain(errors: BaseException) -> Failure:
    """The failure that an exception, or a group of them, stands for."""
    # A broken connection makes an action's other tasks fail too, and is the cause of that.
    error = min(
        _leaves(errors),
        key=lambda leaf: (not isinstance(leaf, TransportError), not isinstance(leaf, OrchError)),
    )
    if isinstance(error, TransportError):
        outcomes = (outcome for kinds, outcome in _TRANSPORT_OUTCOMES if isinstance(error, kinds))
        return Failure(next(outcomes, Outcome.FAILED), error.kind, str(error), error.issue_code)
    if isinstance(error, OrchError):
        details = error.details
        if isinstance(error, InputError) and error.position:
            details = error.position._asdict() | details
        issue_code = error.issue_code if isinstance(error, ActionError) else None
        return Failure(Outcome.FAILED, error.kind, str(error), issue_code, details)
    return _bug(error)


def _bug(error: BaseException) -> Failure:
    name = type(error).__name__
    frames = traceback.extract_tb(error.__traceback__)
    stack = [f"{frame.filename}:{frame.lineno} in {frame.name}" for frame in frames]
    return Failure(
        Outcome.FAILED,
        BUG,
        "\n  at ".join([f"Internal error in orch: {name}: {error}", *stack[-1:]]),
        "EXCEPTION",
        {"class": name, "stack_trace": "\n".join(stack)},
    )


def _leaves(error: BaseException) -> list[BaseException]:
    if isinstance(error, BaseExceptionGroup):
        return [leaf for inner in error.exceptions for leaf in _leaves(inner)]
    return [error]
