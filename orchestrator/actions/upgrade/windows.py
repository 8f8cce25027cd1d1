"""Upgrading one Windows target. The decisions are made here, the work in tasks/upgrade/windows."""

import hashlib
import secrets
from types import NoneType

import msgspec

from orchestrator.actions.upgrade import windows_installer as installers
from orchestrator.actions.upgrade.profile import Windows
from orchestrator.actions.upgrade.record import Agent, Outcome, Record
from orchestrator.actions.upgrade.request import Installer, UpgradeRequest
from orchestrator.actions.upgrade.windows_session import (
    AgentRun,
    Installed,
    JobResult,
    Package,
    Survey,
    UpgradeScript,
    failure,
    open_session,
    worker_script,
)
from orchestrator.fleet.action import Visit
from transports.powershell.uploads import temporary_folder

_PREVIEWS = {
    Outcome.UPGRADED: Outcome.WOULD_UPGRADE,
    Outcome.DOWNGRADED: Outcome.WOULD_DOWNGRADE,
    Outcome.INSTALLED: Outcome.WOULD_INSTALL,
}
_GOOD_RUNS = (0, 2)


async def upgrade(visit: Visit, request: UpgradeRequest) -> None:
    """The request must have an installer, and its profile a section for Windows."""
    windows, installer = request.profile.windows, request.installer
    assert windows is not None
    assert installer is not None
    async with open_session(visit.shell, Record(visit).progress) as session:
        await _Upgrade(visit, request, windows, session).perform(installer)


class _Upgrade:
    def __init__(
        self, visit: Visit, request: UpgradeRequest, windows: Windows, session: UpgradeScript
    ) -> None:
        self._visit = visit
        self._request = request
        self._windows = windows
        self._session = session
        self._record = Record(visit)
        profile = request.profile
        # What the target needs in order to find the agent, also when it finishes a cut job.
        self._plan = {
            "name": profile.name,
            "lineage": profile.family or profile.name,
            "is_puppet": profile.family == "puppet",
            "installer": windows.installer,
            "products": installers.product_patterns(windows),
            "upgrade_code": windows.upgrade_code,
            "path": windows.path,
            "services": windows.services,
            "preserve": windows.preserve,
        }
        asked = repr((profile.name, request.version, request.installer))
        self._fingerprint = hashlib.sha256(asked.encode()).hexdigest()

    async def perform(self, installer: Installer) -> None:
        request = self._request
        survey = await self._session.ask(
            "survey",
            Survey,
            plan=self._plan,
            noop=request.noop,
            lock_timeout=request.lock_timeout,
            password=request.account_password,
        )
        self._record.before(_agent(survey.agent))
        self._record.after(_agent(survey.agent))
        if request.noop and survey.unfinished:
            self._record.warn("An earlier upgrade was cut short. A call without --noop mends that.")
        if not request.noop and survey.earlier and await self._pick_up(survey.earlier, survey):
            return
        if (agent := survey.agent) and self._is_surely_wanted(agent):
            await self._leave_installed(survey, Package(agent.name, agent.version))
            return
        await self._replace(survey, installer)

    def _owes_hook(self, survey: Survey) -> bool:
        owed = survey.hook_owed_for
        return bool(self._windows.post_install and owed and _is(survey.agent, owed))

    async def _leave_installed(self, survey: Survey, package: Package) -> None:
        self._record.wanted(Agent(package.name, package.version))
        if not self._owes_hook(survey):
            self._record.outcome(Outcome.UNCHANGED)
            return
        self._record.warn(f"An earlier upgrade to {package.version} did not finish its hook")
        if self._request.noop:
            self._record.outcome(Outcome.WOULD_UPGRADE)
        else:
            await self._conclude(await self._install(survey, package, files=[]))

    async def _pick_up(self, earlier: JobResult, survey: Survey) -> bool:
        """Report what an earlier call did not live to see, and say if that answers this one."""
        if earlier.reported and earlier.restored:
            return False
        is_answer = earlier.request == self._fingerprint and earlier.after == survey.agent
        is_unfinished = not _is(earlier.after, earlier.wanted) or self._owes_hook(survey)
        if earlier.was_cut and is_unfinished:
            is_answer = False
        if is_answer or not earlier.restored:
            self._visit.may_change()
            self._record.resumed()
            await self._conclude(earlier)
            return True
        ending = "was cut short" if earlier.was_cut else "ended unseen"
        self._record.warn(f"An earlier upgrade to {earlier.wanted.version} {ending}.")
        for problem in earlier.problems:
            self._record.warn(problem.message)
        await self._take_note(earlier)
        return False

    def _is_surely_wanted(self, agent: Installed) -> bool:
        """Whether it is the target, as far as can be told without the installer."""
        version = self._request.version
        return (
            installers.is_exact(version)
            and installers.satisfies(agent.version, version)
            and installers.is_named(agent.name, self._windows.display_name)
        )

    async def _replace(self, survey: Survey, installer: Installer) -> None:
        request, windows = self._request, self._windows
        if windows.installer == "executable" and not survey.agent:
            raise failure(
                "not-installed", f"There is no {request.profile.name} executable to replace."
            )
        if installers.is_exact(request.version):
            name = (windows.display_name or request.profile.name).rstrip("* ")
            outcome = self._judge(survey, Package(name, request.version))
            # A preview downloads only to learn the version, or to check a hash.
            if request.noop and not installer.sha256:
                self._record.outcome(_PREVIEWS[outcome])
                return
        async with temporary_folder(self._visit.shell) as folder:
            suffix = "msi" if windows.installer == "msi" else "exe"
            files = [rf"{folder}\installer.{suffix}"]
            package = await self._stage(survey, installer, files[0])
            installers.check_package(package, request, windows)
            if _is(survey.agent, package):
                await self._leave_installed(survey, package)
                return
            outcome = self._judge(survey, package)
            if not installers.is_named(package.name, windows.display_name):
                self._record.warn(f"The MSI is {package.name}, of another vendor than the profile.")
            if request.noop:
                self._record.outcome(_PREVIEWS[outcome])
                return
            if request.fallback and windows.installer == "msi":
                files.append(rf"{folder}\fallback.msi")
                await self._stage(survey, request.fallback, files[1])
            result = await self._install(survey, package, files)
        await self._conclude(result)

    async def _stage(self, survey: Survey, installer: Installer, path: str) -> Package:
        source = await installers.deliver(self._visit.shell, self._request, survey, installer, path)
        return await self._session.ask("check", Package, plan=self._plan, source=source)

    def _judge(self, survey: Survey, package: Package) -> Outcome:
        """What installing it would be, unless that is refused."""
        self._record.wanted(Agent(package.name, package.version))
        outcome = _change(survey.agent, package)
        if survey.agent and outcome is Outcome.DOWNGRADED and not self._request.allow_downgrade:
            raise failure(
                "downgrade",
                f"{package.version} is older than the installed {survey.agent.version}. "
                "A downgrade needs --allow-downgrade.",
            )
        recreates_services = self._windows.installer == "msi"
        if recreates_services and survey.password_accounts and not self._request.account_password:
            raise failure(
                "needs-password",
                f"The agent runs as {survey.password_accounts[0]}, which the MSI would reset. "
                "Give that account's password in ORCH_ACCOUNT_PASSWORD.",
            )
        return outcome

    async def _install(self, survey: Survey, package: Package, files: list[str]) -> JobResult:
        request = self._request
        job = {
            "id": secrets.token_hex(8),
            "request": self._fingerprint,
            "plan": self._plan | {"product_code": package.product_code},
            "before": msgspec.to_builtins(survey.agent),
            "wanted": msgspec.to_builtins(package),
            "options": request.install_options,
            "asked": installers.asked_state(request),
            "password": request.account_password,
            "post_install": self._windows.post_install,
            "hook_only": not files,
            "has_fallback": len(files) > 1,
            "lock_timeout": request.lock_timeout,
            "run_timeout": request.run_timeout,
            "install_timeout": request.install_timeout,
        }
        self._record.progress(f"installing {package.name} {package.version}")
        self._visit.may_change()
        # Unknown from here on, should the connection drop.
        del self._visit.value["after"]
        return await self._session.ask(
            "install", JobResult, job=job, files=files, worker=worker_script()
        )

    async def _take_note(self, result: JobResult) -> None:
        for drift in result.drift:
            self._record.drift_undone(drift)
        for warning in result.warnings:
            self._record.warn(warning)
        if result.reboot_required:
            self._record.reboot_required()
        await self._session.ask("confirm", NoneType, id=result.id)

    async def _conclude(self, result: JobResult) -> None:
        self._record.before(_agent(result.before))
        self._record.wanted(Agent(result.wanted.name, result.wanted.version))
        self._record.after(_agent(result.after))
        await self._take_note(result)
        if result.problems or not result.restored or not _is(result.after, result.wanted):
            kind = result.problems[0].kind if result.problems else "install"
            lines = [problem.message for problem in result.problems] or ["The install was cut."]
            if not result.restored:
                lines.append("Not all is put back yet, so the agent is not resumed. Call again.")
            raise failure(kind, "\n".join([*lines, _what_remains(result.after)]))
        if self._request.verify_run and self._plan["is_puppet"]:
            await self._verify_run(result.wanted)
        self._record.outcome(_change(result.before, result.wanted))

    async def _verify_run(self, wanted: Package) -> None:
        timeout = self._request.run_timeout
        run = await self._session.ask("run_agent", AgentRun, plan=self._plan, timeout=timeout)
        self._record.after(_agent(run.agent))
        if not _is(run.agent, wanted):
            raise failure(
                "undone", f"The agent's run undid the upgrade. {_what_remains(run.agent)}"
            )
        if run.code not in _GOOD_RUNS:
            ending = "did not end in time" if run.code is None else f"exited with {run.code}"
            raise failure("run", f"The agent's run after the upgrade {ending}.")


def _agent(installed: Installed | None) -> Agent | None:
    return Agent(installed.name, installed.version) if installed else None


def _is(installed: Installed | None, package: Package) -> bool:
    return _agent(installed) == Agent(package.name, package.version)


def _change(before: Installed | None, package: Package) -> Outcome:
    if before is None:
        return Outcome.INSTALLED
    is_older = installers.numbers(package.version) < installers.numbers(before.version)
    return Outcome.DOWNGRADED if is_older else Outcome.UPGRADED


def _what_remains(agent: Installed | None) -> str:
    if agent is None:
        return "There is now no agent installed."
    return f"{agent.name} {agent.version} is installed."
