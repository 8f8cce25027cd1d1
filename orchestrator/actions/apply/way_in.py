"""What the runner must know of orch's own login, so that it can keep that login working."""

from typing import Any

from orchestrator.fleet.action import Visit


def describe_login(visit: Visit, allow_lockout: bool) -> dict[str, Any]:
    return {"remote": visit.target.transport != "local", "allow_lockout": allow_lockout}
