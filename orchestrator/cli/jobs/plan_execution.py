"""Running a plan and showing its steps. Import this late: it loads trio."""

import logging
import signal
import time
from collections.abc import Callable, Sequence
from typing import Any

import trio

from orchestrator.cli import exits
from orchestrator.cli.arguments.options import FleetOptions
from orchestrator.cli.jobs.execution import supervise, with_rolling_flags
from orchestrator.cli.jobs.job import Job
from orchestrator.cli.jobs.plan_record import PlanRecord
from orchestrator.cli.jobs.recording import Recording
from orchestrator.cli.jobs.stopping import Stopper
from orchestrator.cli.output.folding import fold_names
from orchestrator.cli.output.live import LiveDisplay
from orchestrator.cli.output.prompts import ask_aloud, ask_secret
from orchestrator.cli.output.results import folded_blocks
from orchestrator.cli.output.screen import Line, counted, to_json
from orchestrator.errors import OrchError
from orchestrator.fleet.action import Action
from orchestrator.fleet.events import Observer, Observers
from orchestrator.fleet.fanout import OpenShell
from orchestrator.fleet.result import Result
from orchestrator.fleet.window import DEFAULT_CONCURRENCY
from orchestrator.inventory.target import Target
from orchestrator.plans.data import error_data, to_data
from orchestrator.plans.executor import Audience, Executor, Rules, StepObserver
from orchestrator.plans.plan import PlanError
from orchestrator.plans.runtime import QUIET

_LOG_LEVELS = ("info", "debug", "trace")
_INTERRUPTED = OrchError("The plan was stopped before it had finished", kind="orch/interrupted")


def run_plan(job: Job, options: FleetOptions, name: str, plan: Callable[[Executor], Any]) -> int:
    """Call `plan` on a thread, print the value that it returns and give the exit status."""
    with Recording(job, "plan", name, noop=False) as recording:
        return trio.run(_execute, job, options, name, plan, PlanRecord(recording))


async def _execute(
    job: Job,
    options: FleetOptions,
    name: str,
    plan: Callable[[Executor], Any],
    record: PlanRecord,
) -> int:
    began = time.monotonic()
    stopper = Stopper()
    display = LiveDisplay(
        job.screen,
        job.project,
        targets=[],
        owns_stdout=not job.json,
        describe=None,
        on_reader_gone=lambda: stopper.stop(signal.SIGPIPE),
    )
    rules = Rules(
        job.project.concurrency or DEFAULT_CONCURRENCY,
        options.timeout,
        lambda action: with_rolling_flags(options, action),
    )
    commentary = _Commentary(display, record, steps=not job.json, verbose=options.verbose)
    executor = Executor(rules, commentary)
    ending: Any = _INTERRUPTED

    async def run(open_shell: OpenShell) -> None:
        nonlocal ending
        if not job.json:
            display.show(Line(f"Starting: plan {name}"))
        try:
            ending = await executor.run(lambda: plan(executor), open_shell)
        except OrchError as error:
            ending = error

    def conclude() -> int:
        executor.conclude()
        display.close()
        record.conclude(ending, job.targets)
        if isinstance(ending, OrchError):
            return report_error(job, ending)
        if not job.json:
            job.screen.out.print(Line(f"Finished: plan {name} in {time.monotonic() - began:.2f} s"))
        _print_value(job, to_data(ending))
        return exits.SUCCESS

    return await supervise(job, display, stopper, run, conclude)


def _print_value(job: Job, value: Any) -> None:
    if value is None and not job.json:
        job.screen.out.print(Line("Plan completed successfully with no result", "green"))
    else:
        job.screen.print_json(value)


def report_error(job: Job, error: OrchError) -> int:
    if job.json:
        job.screen.print_json(error_data(error))
        return exits.FAILURE
    message, *hints = str(error).split("\n")
    if isinstance(error, PlanError) and error.position:
        hints.append(f"  at {error.position}")
    job.screen.err.print(Line(f"Error: {message}", "red"), *map(Line, hints))
    # A step's results have been shown with the step.
    details = error_data(error)["details"]
    if details.keys() - {"file", "line", "column"} and "result_set" not in details:
        job.screen.err.print(Line(to_json(details, indent=2)))
    return exits.FAILURE


class _Commentary(Audience):
    def __init__(
        self, display: LiveDisplay, record: PlanRecord, *, steps: bool, verbose: bool
    ) -> None:
        self._display = display
        self._record = record
        self._steps = steps
        self._verbose = verbose

    def say(self, level: str, text: str) -> None:
        if level in _LOG_LEVELS:
            # The log is shown with -v, and written to --log-file.
            logging.getLogger("orch").info("%s: %s", level, text)
            return
        if level == "verbose" and not self._verbose:
            return
        if level in ("message", "verbose"):
            self._display.show(Line(text))
        elif level == "warn":
            self._display.say(Line(f"Warning: {text}", "yellow"))
        else:
            style = "red" if level in ("error", "fatal") else ""
            self._display.say(Line(f"{level.capitalize()}: {text}", style))

    def ask(self, prompt: str, *, secret: bool) -> str | None:
        return self._display.ask(prompt, ask_secret if secret else ask_aloud)

    def step_began(
        self, action: Action, targets: Sequence[Target], description: str | None
    ) -> StepObserver:
        recording = self._record.step(action, targets)
        self._display.expect(targets)
        label = None
        if self._steps and not QUIET.get():
            label = description or _label(action)
            names = ", ".join(fold_names(target.name for target in targets))
            self._display.show(Line(f"Starting: {label} on {names}"))
        return _Step(self._display, recording, label, verbose=self._verbose)


class _Step(Observers, StepObserver):
    def __init__(
        self, display: LiveDisplay, recording: Observer, label: str | None, *, verbose: bool
    ) -> None:
        """Without a label, the step is not announced."""
        super().__init__(recording, display)
        self._display = display
        self._label = label
        self._verbose = verbose
        self._began = time.monotonic()

    def ended(self, results: list[Result]) -> None:
        if self._label is None:
            return
        failed = [result for result in results if not result.ok]
        count = counted(len(failed), "failure")
        seconds = time.monotonic() - self._began
        self._display.show(
            *folded_blocks(results if self._verbose else failed, _describe),
            Line(
                f"Finished: {self._label} with {count} in {seconds:.2f} s", "red" if failed else ""
            ),
        )


def _label(action: Action) -> str:
    if not action.object:
        return action.name.replace("_", " ")
    first, *more = action.object.strip().split("\n")
    text = f"{first} ..." if more else first
    return f"command '{text}'" if action.name == "command" else f"{action.name} {text}"


def _describe(result: Result) -> list[Line]:
    value = result.value
    if result.action in ("command", "script"):
        texts = [(value.get("stdout"), ""), (value.get("stderr"), "yellow")]
    elif result.action == "task" and "_output" not in value:
        shown = {key: item for key, item in value.items() if not key.startswith("_")}
        texts = [(to_json(shown, indent=2) if shown else None, "")]
    else:
        texts = [(value.get("_output"), "")]
    return [Line(str(text).removesuffix("\n"), style) for text, style in texts if text]
