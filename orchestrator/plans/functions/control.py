"""Sub-plans, errors and waiting."""

import itertools
from typing import Any, NoReturn

from orchestrator.language.evaluation.calls import CallSite
from orchestrator.language.evaluation.function import Block
from orchestrator.language.types.rich import ErrorValue
from orchestrator.language.values import PuppetError, is_true
from orchestrator.plans.errors import PlanError
from orchestrator.plans.functions.steps import PlanStep, check_options
from orchestrator.plans.functions.table import SECONDS, plan_function, runtime_of
from orchestrator.plans.objects import ResultSetValue, ResultValue
from orchestrator.plans.preview import Unprepared
from orchestrator.plans.runtime import QUIET, RUN_AS


@plan_function("run_plan", "String, Hash[String[1], Any]?", context=True)
def run_plan(site: CallSite, name: str, given: dict[str, Any] | None = None) -> Any:
    runtime, given = runtime_of(site), given or {}
    arguments = {key: value for key, value in given.items() if key[0] != "_"}
    options = {key: value for key, value in given.items() if key[0] == "_"}
    options = check_options("run_plan", options, "_catch_errors _run_as")
    plan = runtime.find(name)
    plan.check(arguments)
    outer = RUN_AS.set(options.get("_run_as") or RUN_AS.get())
    try:
        return runtime.call_plan(plan, arguments)
    except PlanError as error:
        if options.get("_catch_errors"):
            return error.value
        raise
    finally:
        RUN_AS.reset(outer)


@plan_function("run_plan", "String, TargetSpec, Hash[String[1], Any]?", context=True)
def run_plan_on(
    site: CallSite, name: str, targets: Any, given: dict[str, Any] | None = None
) -> Any:
    parameters = runtime_of(site).find(name).parameters
    takers = [each.name for each in parameters if each.name in ("targets", "nodes")]
    if len(takers) != 1:
        raise PuppetError(
            f"To be given targets, '{name}' needs either the parameter $targets or $nodes"
        )
    if takers[0] in (given or {}):
        raise PuppetError(f"'run_plan' got '{takers[0]}' twice: by position and by name")
    return run_plan(site, name, {takers[0]: targets, **(given or {})})


@plan_function("fail_plan", "Error")
def fail_with(value: ErrorValue) -> NoReturn:
    raise PlanError(value.msg, value.kind, value.details, value.issue_code)


@plan_function("fail_plan", "String[1], Optional[String[1]]?, Optional[Hash]?, Optional[String]?")
def fail_plan(*fields: Any) -> NoReturn:
    fail_with(ErrorValue(*fields))


@plan_function("catch_errors", "Array[String[1]]?", block="required")
def catch_errors(kinds: list[str] | None = None, *, block: Block) -> Any:
    try:
        return block()
    except PlanError as error:
        if kinds is None or error.kind in kinds:
            return error.value
        raise


@plan_function("without_default_logging", "", block="required")
def without_default_logging(block: Block) -> Any:
    outer = QUIET.set(True)
    try:
        return block()
    finally:
        QUIET.reset(outer)


@plan_function("wait_until_available", "TargetSpec, Hash[String[1], Any]?", context=True)
def wait_until_available(
    site: CallSite, targets: Any, given: dict[str, Any] | None = None
) -> ResultSetValue:
    step = PlanStep(site, "wait_until_available", targets, None, given)
    options = step.accept("description wait_time retry_interval")
    if step.runtime.preview:  # It may be waiting for what a step that was not run would start.
        step.description = options.get("description")
        return step.run(Unprepared(step.function, None), None)
    with step.runtime.futures.waiting():
        results = step.runtime.executor.wait_until_available(
            [each.target for each in step.targets],
            options.get("wait_time", 120),
            options.get("retry_interval", 1),
            options.get("description"),
        )
    return step.conclude([ResultValue.of(*pair) for pair in step.paired(results)])


@plan_function("ctrl::sleep", SECONDS, context=True)
def sleep(site: CallSite, seconds: float) -> None:
    runtime = runtime_of(site)
    with runtime.futures.waiting():
        runtime.executor.sleep(0 if runtime.preview else seconds)


@plan_function("orch::noop", "", context=True)
def is_noop(site: CallSite) -> bool:
    return runtime_of(site).preview is not None


@plan_function("ctrl::do_until", "Hash[String[1], Any]?", context=True, block="required")
def do_until(site: CallSite, given: dict[str, Any] | None = None, *, block: Block) -> Any:
    options = check_options("ctrl::do_until", given or {}, "limit interval")
    rounds = itertools.count(1)
    while not is_true(value := block()) and next(rounds) != options.get("limit"):
        if preview := runtime_of(site).preview:  # Nothing changes, so it could go on for ever.
            preview.leave_out("further rounds of ctrl::do_until")
            break
        # Even without an interval, this is where Ctrl-C and parallel blocks get their turn.
        sleep(site, options.get("interval", 0))
    return value
