"""Running the checks in turn. One that fails keeps only those that depend on it from running."""

import copy
import secrets
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import NamedTuple

import msgspec
import trio

from orchestrator.actions.doctor import file_checks, runner_checks, shell_checks
from orchestrator.actions.doctor.advice import advice_on
from orchestrator.actions.doctor.examination import Examination, Finding, Status
from orchestrator.actions.doctor.report import DoctorResult
from orchestrator.errors import OrchError
from orchestrator.fleet import failures
from orchestrator.fleet.action import Action, ActionError, Findings, Visit
from orchestrator.fleet.events import Observer
from orchestrator.fleet.result import Outcome

# More than each dialect waits for a script to start, so that its own message comes first.
_SECONDS = {"posix": 120, "powershell": 300}
_SAMPLE_SIZE = 600_000  # More than one WinRM envelope.
_LONGEST_DETAIL = 1000


class _Check(NamedTuple):
    name: str
    run: Callable[[Examination], Awaitable[Finding]]
    needs: str | None
    if_it_fails: Status = "failed"


_CHECKS = (
    _Check("shell", shell_checks.shell, None),
    _Check("run-as", shell_checks.run_as, "shell"),
    _Check("stdin", shell_checks.stdin, "run-as"),
    _Check("unicode", shell_checks.unicode, "run-as"),
    _Check("exit-codes", shell_checks.exit_codes, "run-as"),
    _Check("tmpdir", file_checks.tmpdir, "run-as"),
    _Check("upload", file_checks.upload, "tmpdir"),
    _Check("script", file_checks.script, "tmpdir"),
    _Check("interpreter", runner_checks.interpreter, "stdin"),
    _Check("runner", runner_checks.runner, "interpreter"),
    _Check("state-folder", file_checks.state_folder, "run-as"),
    # Most manifests need no Ruby.
    _Check("ruby", runner_checks.ruby, "runner", if_it_fails="warning"),
)
_CLEANUP = _Check("cleanup", file_checks.cleanup, None)


class Doctor(Action):
    name = "doctor"
    is_preview = True
    result_type = DoctorResult

    def __init__(self, folder: Path, *, skip_ruby: bool) -> None:
        """`folder` is an empty one on the controller, for the files that are sent."""
        self._folder = folder
        self._checks = [each for each in _CHECKS if not (skip_ruby and each.name == "ruby")]
        (folder / file_checks.SAMPLE).write_bytes(secrets.token_bytes(_SAMPLE_SIZE))

    async def perform(self, visit: Visit) -> None:
        shell = copy.copy(visit.shell)
        shell.options = msgspec.structs.replace(shell.options, cleanup=True)
        examination = Examination(shell, self._folder)
        found: dict[str, Finding] = {}

        def note(name: str, finding: Finding) -> None:
            found[name] = finding
            visit.value["checks"] = [each.to_json(name) for name, each in found.items()]

        user = shell.admission.user
        note("login", Finding("ok", f"by {visit.target.transport}{f' as {user}' if user else ''}"))
        try:
            for check in self._checks:
                if check.needs and found[check.needs].status in ("failed", "skipped"):
                    note(check.name, Finding("skipped", f"needs {check.needs}"))
                else:
                    note(check.name, await _try(check, examination, visit))
        finally:
            if examination.scratch_name:
                with trio.CancelScope(shield=True):
                    note(_CLEANUP.name, await _try(_CLEANUP, examination, visit))
        if failed := [name for name, each in found.items() if each.status == "failed"]:
            raise ActionError(
                f"Failed checks: {', '.join(failed)}",
                kind="orch/doctor",
                issue_code="CHECK_FAILED",
                details={"failed": failed},
            )


async def _try(check: _Check, examination: Examination, visit: Visit) -> Finding:
    # A visit of its own, so that the actions which it borrows leave the result and the store alone.
    findings, seconds = Findings({}), _SECONDS[visit.shell.dialect]
    examination.visit = Visit(visit.target, examination.shell, findings, Observer())
    findings.time_limit.deadline = trio.current_time() + seconds
    try:
        with findings.time_limit:
            return await check.run(examination)
        raise OrchError(f"no answer within {seconds} s")
    except Exception as errors:
        failure = failures.explain(errors)
        if failure.is_bug:
            raise
    detail = " ".join(failure.message.split())[:_LONGEST_DETAIL]
    status = "failed" if failure.outcome is Outcome.LOST else check.if_it_fails
    return Finding(status, detail, advice_on(check.name, failure, visit.target))
