"""`parallelize`, `background` and `wait`."""

import time
from functools import partial
from typing import Any

from orchestrator.language.evaluation.calls import CallSite, Closure
from orchestrator.language.evaluation.dispatch import error_at
from orchestrator.language.evaluation.function import Block, BreakSignal
from orchestrator.language.values import PuppetError, flatten
from orchestrator.plans.errors import PlanError
from orchestrator.plans.functions.steps import check_options
from orchestrator.plans.functions.table import SECONDS, plan_function, runtime_of, visible_variables
from orchestrator.plans.objects import FutureValue

_MOST_THREADS = 1000
_FUTURES = "Variant[Future, Array[Future]]"
_OPTIONS = "Hash[String[1], Any]?"


def _call(site: CallSite, block: Block, *arguments: Any) -> Any:
    """Nothing is above this on its thread to give an error a position."""
    try:
        return block(*arguments)
    except PuppetError as error:
        raise error_at(site.token, str(error), error.hint) from None
    except BreakSignal:
        raise error_at(site.token, "break() cannot leave a parallel block") from None


@plan_function("parallelize", "Array", context=True, block="required")
def parallelize(site: CallSite, items: list[Any], block: Block) -> list[Any]:
    futures = runtime_of(site).futures
    started: list[FutureValue] = []
    for item in items:
        if len(started) >= _MOST_THREADS:
            futures.wait([started[-_MOST_THREADS]])
        started.append(futures.start(partial(_call, site, block, item)))
    futures.wait(started)
    return _values(started, catch_errors=False)


@plan_function("background", "Optional[String[1]]?", context=True, block="required")
def background(site: CallSite, name: str | None = None, *, block: Block) -> FutureValue:
    if isinstance(block, Closure):
        # It runs later, and must not see what the plan has assigned by then.
        scope = block.scope.local()
        scope.outer, scope.variables = site.evaluator.top, visible_variables(block.scope)
        block = Closure(block.node, scope)
    return runtime_of(site).futures.background(partial(_call, site, block), name)


@plan_function("wait", _OPTIONS, context=True)
@plan_function("wait", f"{SECONDS}, {_OPTIONS}", context=True)
@plan_function("wait", f"{_FUTURES}, {_OPTIONS}", context=True)
@plan_function("wait", f"{_FUTURES}, {SECONDS}, {_OPTIONS}", context=True)
def wait(site: CallSite, *arguments: Any) -> list[Any]:
    def argument(kind: Any) -> Any:
        return next((each for each in arguments if isinstance(each, kind)), None)

    futures, timeout = runtime_of(site).futures, argument(int | float)
    options = check_options("wait", argument(dict) or {}, "_catch_errors")
    if (named := argument(list | FutureValue)) is not None:
        awaited = flatten([named])
        futures.wait(awaited, timeout)
    else:
        awaited, began = [], time.monotonic()
        # The blocks may start others.
        while (started := futures.of_this_plan()) != awaited:
            awaited = started
            futures.wait(awaited, timeout and max(0, began + timeout - time.monotonic()))
    return _values(awaited, catch_errors=options.get("_catch_errors", False))


def _values(futures: list[FutureValue], *, catch_errors: bool) -> list[Any]:
    values, failed = [], []
    for index, future in enumerate(futures):
        if isinstance(future.error, PlanError):
            failed.append(index)
            values.append(future.error.value)
        elif future.error:
            raise future.error
        else:
            values.append(future.value)
    if not failed or catch_errors:
        return values
    summary = f"parallel block failed on {len(failed)} of {len(futures)} items"
    error = PlanError(
        f"{summary}; the first: {values[failed[0]].msg}",
        "bolt/parallel-failure",
        {"action": "parallelize", "failed_indices": failed, "results": values},
    )
    error.summary = summary
    raise error
