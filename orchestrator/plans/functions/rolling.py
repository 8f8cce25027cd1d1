"""Taking each batch through several steps before the next begins."""

from typing import Any

from orchestrator.fleet.failures import not_started
from orchestrator.language.evaluation.calls import CallSite
from orchestrator.language.evaluation.function import Block
from orchestrator.language.values import PuppetError
from orchestrator.plans.functions.table import plan_function, runtime_of
from orchestrator.plans.objects import ResultSetValue, ResultValue


@plan_function("orch::in_batches", "TargetSpec", context=True, block="required")
def in_batches(site: CallSite, specification: Any, block: Block) -> ResultSetValue:
    runtime = runtime_of(site)
    targets, rollout = runtime.targets.resolve(specification), runtime.executor.rollout()
    by_name = {each.target.name: each for each in targets}
    results: list[ResultValue] = []
    finished, reason = 0, None
    for stage in rollout.stages([each.target for each in by_name.values()]) if by_name else ():
        batch = [by_name[each.name] for each in stage]
        if reason:
            failure = not_started(reason)
            error = {"kind": failure.kind, "msg": failure.message, "details": {}}
            results += [ResultValue(each, "action", None, {"_error": error}) for each in batch]
            continue
        outcome = block(batch)
        if not isinstance(outcome, ResultSetValue):
            raise PuppetError("The block of 'orch::in_batches' must give a ResultSet")
        results += outcome.results
        finished += len(batch)
        if not outcome.ok:
            failed = sum(not result.ok for result in results)
            reason = rollout.reason_to_stop(failed=failed, finished=finished, total=len(by_name))
    return ResultSetValue(results)
