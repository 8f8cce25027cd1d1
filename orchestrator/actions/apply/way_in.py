"""What the runner must know of orch's own login, so that it can keep that login working."""

from collections.abc import Sequence
from typing import Any

from orchestrator.fleet.action import Visit
from transports.options import PosixOptions


def describe_login(
    visit: Visit, allow_lockout: bool, steps: Sequence[dict[str, Any]] = ()
) -> dict[str, Any]:
    options, user = visit.shell.options, visit.shell.admission.user
    escalation = None
    if isinstance(options, PosixOptions) and options.run_as not in (None, user):
        escalation = (options.run_as_command or [options.sudo_executable])[0]
    return {
        "remote": visit.target.transport != "local",
        "allow_lockout": allow_lockout,
        "transport": visit.target.transport,
        "user": user,
        "escalation": escalation,
    }
