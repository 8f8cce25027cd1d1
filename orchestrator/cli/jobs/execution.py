"""Running an action on a job's targets and reporting it. Import this late: it loads trio."""

import os
import signal
import time
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass

import trio

from orchestrator.actions.health import HealthChecked
from orchestrator.cli import exits
from orchestrator.cli.arguments.options import FleetOptions
from orchestrator.cli.jobs.job import Job, Setting
from orchestrator.cli.jobs.recording import Recording
from orchestrator.cli.jobs.stopping import Stopper
from orchestrator.cli.output.live import LiveDisplay
from orchestrator.cli.output.prompts import has_terminal
from orchestrator.cli.output.results import Describe, folded_blocks, json_document, summary
from orchestrator.cli.output.screen import Line
from orchestrator.fleet.action import Action
from orchestrator.fleet.events import Observer, Observers
from orchestrator.fleet.fanout import FanOut, OpenShell
from orchestrator.fleet.result import Result
from orchestrator.fleet.rollout import Rollout, Share
from orchestrator.fleet.window import DEFAULT_CONCURRENCY, fit_window
from transports.connector import open_connector


@dataclass(frozen=True)
class Report:
    results: list[Result]
    seconds: float
    stopped_by: signal.Signals | None


def plain_status(results: list[Result]) -> int:
    return exits.SUCCESS if all(result.ok for result in results) else exits.FAILURE


def run_action(
    job: Job,
    options: FleetOptions,
    action: Action,
    describe: Describe,
    *,
    status: Callable[[list[Result]], int] = plain_status,
    overview: Callable[[list[Result]], list[Line]] | None = None,
    document: Callable[[list[Result], float], Iterable[str]] = json_document,
) -> int:
    """Perform the action, print its results and give the exit status.

    `status` decides that for a run that was not interrupted. `overview` precedes the summary.
    """
    out = job.screen.out

    def present(report: Report) -> int:
        if job.json:
            for piece in document(report.results, report.seconds):
                out.write(piece)
        else:
            if out.is_terminal:
                out.print(*folded_blocks(report.results, describe))
            if overview:
                out.print(*overview(report.results))
            out.print(*summary(report.results, report.seconds, fold=out.is_terminal))
        return status(report.results)

    as_they_come = None if job.json or out.is_terminal else describe
    with Recording(job, action.name, action.object, noop=action.is_preview) as recording:
        recording.expect(job.targets)
        return trio.run(
            _execute, job, options, action, present, not job.json, as_they_come, recording
        )


def gather(
    job: Job, options: FleetOptions, action: Action, present: Callable[[Report], int]
) -> int:
    """Like `run_action`, but stdout is left to `present`, which also gives the exit status."""
    return trio.run(_execute, job, options, action, present, False, None, Observer())


async def _execute(
    job: Job,
    options: FleetOptions,
    action: Action,
    present: Callable[[Report], int],
    owns_stdout: bool,
    describe: Describe | None,
    recording: Observer,
) -> int:
    began = time.monotonic()
    stopper = Stopper()
    display = LiveDisplay(
        job.screen,
        job.project,
        job.targets,
        owns_stdout=owns_stdout,
        describe=describe,
        on_reader_gone=lambda: stopper.stop(signal.SIGPIPE),
    )
    action, rollout = with_rolling_flags(options, action)
    fan_out = FanOut(
        action,
        job.targets,
        Observers(recording, display),
        concurrency=_window(job),
        timeout=options.timeout,
        rollout=rollout,
    )

    def conclude() -> int:
        results = fan_out.conclude()
        display.close()
        return present(Report(results, time.monotonic() - began, stopper.cause))

    return await supervise(job, display, stopper, fan_out.run, conclude)


async def supervise(
    job: Setting,
    display: LiveDisplay,
    stopper: Stopper,
    run: Callable[[OpenShell], Awaitable[None]],
    conclude: Callable[[], int],
) -> int:
    """Await `run` until it ends or a signal cancels it. `conclude` reports how far it came."""
    work = trio.CancelScope()

    def finish() -> int:
        stopped_by = stopper.cause
        status = conclude()
        error = job.screen.out.error
        if error and not isinstance(error, BrokenPipeError):
            job.screen.err.print(Line(f"Error: cannot write the results: {error.strerror}", "red"))
            return exits.FAILURE
        return 128 + stopped_by if stopped_by else status

    async def stop_when_asked() -> None:
        await stopper.asked.wait()
        work.cancel()
        if stopper.cause is signal.SIGINT:
            display.say(Line("Stopping the targets. Press Ctrl-C again not to wait.", "yellow"))
        await stopper.insisted.wait()
        display.say(Line("Not waiting. Processes may still be running on the targets.", "yellow"))
        # Connections shield their clean-up from cancellation, so there is no orderly way out.
        os._exit(finish())

    # The report is written in here too, so that a late Ctrl-C cannot cut it short.
    with display, stopper.catching_signals():
        async with trio.open_nursery() as nursery:
            nursery.start_soon(stop_when_asked)
            ask_secret = display.ask if has_terminal() else None
            async with open_connector(ask_secret=ask_secret) as connector:
                with work:
                    await run(lambda target: connector.connect(target.options))
            nursery.cancel_scope.cancel()
        return finish()


def with_rolling_flags(options: FleetOptions, action: Action) -> tuple[Action, Rollout]:
    rollout = _rollout(options, action)
    check, wait = options.health_check, options.health_check_wait
    if (check or rollout.canary) and not action.is_preview:
        action = HealthChecked(action, check, wait, only_canaries=not check)
    return action, rollout


def _rollout(options: FleetOptions, action: Action) -> Rollout:
    def share(text: str | None) -> Share | None:
        return None if text is None else Share(float(text.removesuffix("%")), text.endswith("%"))

    default_canary = 0 if action.is_preview else action.default_canary
    canary = default_canary if options.canary is None else options.canary
    return Rollout(canary, share(options.batch_size), share(options.max_failures))


def _window(job: Job) -> int:
    wanted = min(job.project.concurrency or DEFAULT_CONCURRENCY, len(job.targets))
    window = fit_window(wanted, job.targets)
    if window < wanted:
        job.screen.warn(
            f"the open-file limit allows {window} targets at once, not {wanted}. "
            "Raise it with 'ulimit -n'."
        )
    return window
