"""What the runner must know of orch's own login, so that it can keep that login working."""

from collections.abc import Sequence
from typing import Any

from orchestrator.fleet.action import Visit
from transports.options import SshOptions


def describe_login(
    visit: Visit, allow_lockout: bool, steps: Sequence[dict[str, Any]]
) -> dict[str, Any]:
    options, admission = visit.shell.options, visit.shell.admission
    login: dict[str, Any] = {
        "remote": visit.target.is_remote,
        "allow_lockout": allow_lockout,
        "transport": visit.target.transport,
        "user": admission.user,
    }
    if not isinstance(options, SshOptions):
        return login
    if visit.shell.dialect != "posix":
        return login | {"by_password": admission.by_password}
    escalates = options.run_as not in (None, admission.user)
    sudo_password = options.password if options.sudo_password is None else options.sudo_password
    if options.run_as_command or not escalates:
        sudo_password = None
    login |= {
        "key": admission.key,
        "spare_keys": admission.spare_keys,
        "by_password": admission.by_password,
        "tty": options.tty,
        "run_as": options.run_as,
        "escalation": (options.run_as_command or [options.sudo_executable])[0]
        if escalates
        else None,
        "has_sudo_password": sudo_password is not None,
    }
    # Only the target can tell whether a new hash is still that of the same password.
    if not allow_lockout and any(_sets_password(step, admission.user) for step in steps):
        login["password"] = options.password if admission.by_password else None
        login["sudo_password"] = sudo_password
    return login


def _sets_password(step: dict[str, Any], user: str | None) -> bool:
    params = step.get("params", {})
    if step.get("provider") == "ruby.provider":  # Its attributes are not in the step.
        return (step["type"], step["title"]) == ("user", user)
    return step.get("type") == "user" and params.get("name") == user and "password" in params
