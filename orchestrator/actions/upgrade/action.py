"""Upgrading the agent on one target, in the way of its system."""

from collections.abc import Mapping

from orchestrator.actions.results import UpgradeResult
from orchestrator.actions.upgrade.planning import Plan
from orchestrator.actions.upgrade.record import Outcome, Record
from orchestrator.actions.upgrade.request import UpgradeRequest
from orchestrator.errors import OrchError
from orchestrator.fleet.action import Action, Visit
from orchestrator.secrecy import Secrets


class Upgrade(Action):
    name = "upgrade-agent"
    result_type = UpgradeResult
    default_canary = 1

    def __init__(self, plans: Mapping[str, Plan]) -> None:
        self._plans = plans
        self.is_preview = all(plan.linux.noop for plan in plans.values())
        self.object = ",".join(sorted({plan.linux.profile.name for plan in plans.values()}))

    async def perform(self, visit: Visit) -> None:
        plan = self._plans[visit.target.name]
        on_windows = visit.shell.dialect == "powershell"
        request = plan.windows if on_windows else plan.linux
        visit.value.update(agent=request.profile.name, noop=request.noop, reboot_required=False)
        visit.value.update(repositories=[], drift_undone=[], carried_over=[], warnings=[])
        secrets = Secrets(request.secrets)
        try:
            await (_on_windows if on_windows else _on_linux)(visit, request)
        except OrchError as error:
            Record(visit).outcome(Outcome.FAILED)
            error.message = secrets.text(error.message)
            error.args = (error.message,)
            error.details = secrets.data(error.details)
            raise
        finally:
            for key in ("repositories", "drift_undone", "carried_over", "warnings"):
                visit.value[key] = secrets.data(visit.value[key])


async def _on_linux(visit: Visit, request: UpgradeRequest) -> None:
    from orchestrator.actions.upgrade import linux

    if not request.profile.linux:
        raise _unsupported(request, "linux")
    await linux.upgrade(visit, request, request.profile.linux)


async def _on_windows(visit: Visit, request: UpgradeRequest) -> None:
    from orchestrator.actions.upgrade import windows

    if not request.profile.windows:
        raise _unsupported(request, "windows")
    if not request.installer:
        raise OrchError(
            "No installer is known for this Windows target. Give one with --msi.",
            kind="orch/upgrade-no-source",
        )
    await windows.upgrade(visit, request)


def _unsupported(request: UpgradeRequest, section: str) -> OrchError:
    return OrchError(
        f"The profile {request.profile.name} has no '{section}' section",
        kind="orch/upgrade-unsupported",
    )
