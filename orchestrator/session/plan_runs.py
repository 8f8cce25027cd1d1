"""One call of a plan: its arguments, its thread and its ending."""

import time
from collections.abc import Callable, Mapping
from contextlib import closing
from typing import Any

import trio

from orchestrator.actions.task.results import strict_json
from orchestrator.errors import InputError, OrchError
from orchestrator.fleet.result import Failure, Outcome
from orchestrator.inventory.inventory import Inventory
from orchestrator.inventory.target import Target
from orchestrator.language.values import Sensitive
from orchestrator.plans.data import error_data, to_data
from orchestrator.plans.entry import open_runtime
from orchestrator.plans.errors import PlanError
from orchestrator.plans.plan import Plan
from orchestrator.project.settings import Project
from orchestrator.session.environments import ProjectView
from orchestrator.session.events import Ask, PlanStarted
from orchestrator.session.flags import FromText
from orchestrator.session.operation import InterruptedCallError, Operation
from orchestrator.session.plan_record import PlanRecord
from orchestrator.session.plan_steps import PlanSteps
from orchestrator.session.recording import Recording
from orchestrator.session.results import PlanInputError, PlanResult


class PlanRun:
    def __init__(
        self,
        project: Project,
        inventory: Inventory,
        name: str,
        params: Mapping[str, Any],
        targets: list[Target] | None,
        *,
        sharded: bool,
        warn: Callable[[str], None],
    ) -> None:
        """Loads and checks the plan, which blocks. `targets` is None if none were asked for."""
        self.runtime = open_runtime(project, inventory)
        self._targets = targets or []
        self._has_nothing_to_do = sharded and not targets
        try:
            self._plan = self.runtime.find(name)
            self._arguments = _typed(self._plan, params)
            if targets is not None:
                self._fill_targets(sharded, warn)
            self._plan.check(self._arguments)
        except OrchError as error:
            self.runtime.close()
            raise PlanInputError(_failed(name, error, 0)) from None

    async def run(
        self, operation: Operation, ask: Ask, view: ProjectView, inventory: Callable[[], Inventory]
    ) -> PlanResult:
        began, name, runtime = time.monotonic(), self._plan.name, self.runtime
        operation.secrets = runtime.secrets
        noop = runtime.preview is not None
        recording = Recording(runtime.project, operation.warn, "plan", name, noop=noop)
        operation.keep, recording.submitter = recording.keep, operation.submitter
        # Each is asked anew, since the plan's steps add to the store.
        runtime.evaluator.ask_query = lambda question: operation.open_queries()(question)
        ending: Any = InterruptedCallError("The plan was stopped before it had finished")

        async def work() -> Any:
            operation.emit(PlanStarted(name))
            runtime.executor = PlanSteps(operation, record, ask, view, inventory)
            return await trio.to_thread.run_sync(self._call, abandon_on_cancel=True)

        with closing(runtime), recording:
            record = PlanRecord(recording)
            try:
                ending = await operation.run(work)
            except InterruptedCallError:
                pass
            except OrchError as error:
                ending = error
            finally:
                record.conclude(ending, self._targets)
        if isinstance(ending, OrchError):
            return _failed(name, ending, time.monotonic() - began)
        return PlanResult(name, to_data(ending), seconds=time.monotonic() - began)

    def _call(self) -> Any:
        if self._has_nothing_to_do:
            return None
        for target in self._targets:
            # The plan gets only names, and the name of a target given as a URI lacks its password.
            if target.ad_hoc:
                self.runtime.targets.resolve(target.name)[0].target = target
        return self.runtime.run(self._plan, self._arguments)

    def _fill_targets(self, sharded: bool, warn: Callable[[str], None]) -> None:
        plan = self._plan
        takers = [
            parameter.name
            for parameter in plan.parameters
            if parameter.name == "nodes"
            or (parameter.name == "targets" and "TargetSpec" in str(parameter.type))
        ]
        if len(takers) != 1:
            has = "both $nodes and $targets" if takers else "no parameter 'TargetSpec $targets'"
            if sharded:  # Every shard would run all of the plan.
                raise InputError(f"--shard cannot split {plan.name}, since it has {has}")
            warn(f"--targets, --query and --rerun have no effect, since {plan.name} has {has}")
            self._targets = []
        elif takers[0] in self._arguments:
            raise InputError(
                f"'{takers[0]}' is given both as a parameter and by --targets, --query or --rerun"
            )
        else:
            self._arguments[takers[0]] = ",".join(each.name for each in self._targets) or []


def _typed(plan: Plan, given: Mapping[str, Any]) -> dict[str, Any]:
    kinds = {parameter.name: parameter.type for parameter in plan.parameters}

    def fits(name: str, value: Any) -> bool:
        return kinds[name].is_instance(wrapped(name, value))

    def wrapped(name: str, value: Any) -> Any:
        kind = kinds.get(name)
        if kind is None or value is None or kind.is_instance(value):
            return value
        # A secret of the wrong type is wrapped too, so that the error does not quote it.
        secret = kind.is_instance(Sensitive(value)) or "Sensitive" in str(kind)
        return Sensitive(value) if secret else value

    def from_text(name: str, text: str) -> Any:
        try:
            value = strict_json(text)
        except ValueError:
            return text
        return text if name in kinds and not fits(name, value) and fits(name, text) else value

    return {
        name: wrapped(name, from_text(name, str(value)) if isinstance(value, FromText) else value)
        for name, value in given.items()
    }


def _failed(name: str, error: OrchError, seconds: float) -> PlanResult:
    data, message = error_data(error), str(error)
    if isinstance(error, PlanError) and error.summary:
        message = error.summary
    if isinstance(error, PlanError) and error.position:
        message += f"\n  at {error.position}"
    outcome = Outcome.INTERRUPTED if isinstance(error, InterruptedCallError) else Outcome.FAILED
    failure = Failure(outcome, error.kind, message, data.get("issue_code"), data["details"])
    return PlanResult(name, data, failure, seconds)
