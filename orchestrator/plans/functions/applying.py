"""`apply` blocks and `apply_prep`."""

from collections.abc import Mapping
from typing import Any

from orchestrator.actions.apply import defaults
from orchestrator.actions.apply.action import Apply, ApplySettings
from orchestrator.actions.apply.bolt_report import as_bolt_result
from orchestrator.actions.facts import GatherFacts
from orchestrator.actions.identity import identify
from orchestrator.catalog.facts.external import read_module_facts
from orchestrator.catalog.facts.legacy import with_legacy_facts
from orchestrator.catalog.tags import TagFilter
from orchestrator.inventory.target import Target
from orchestrator.inventory.target_data import deep_merge
from orchestrator.language.compiled import Catalog
from orchestrator.language.compiler.host import Host
from orchestrator.language.evaluation.calls import CallSite
from orchestrator.language.evaluation.dispatch import error_at
from orchestrator.language.evaluation.scope import PENDING, Scope
from orchestrator.language.functions.registry import Function, FunctionTable
from orchestrator.language.syntax import nodes
from orchestrator.language.values import PuppetError
from orchestrator.plans.evaluator import PlanCompilation
from orchestrator.plans.functions.steps import Step
from orchestrator.plans.functions.table import FUNCTIONS, plan_function
from orchestrator.plans.objects import (
    ApplyResultValue,
    ResultSetValue,
    ResultValue,
    find_type,
)
from orchestrator.plans.plan import PlanError

# Top scope has variables of these names, which a plan's own must not lose to.
_SHADOWED = ("name", "title")
_ALSO_IN_BLOCKS = (
    "file::read",
    "file::exists",
    "file::readable",
    "file::join",
    "dir::children",
    "system::env",
)
_CHECKS = FunctionTable(find_type)


@plan_function("apply_prep", "TargetSpec, Hash[String[1], Any]?", context=True)
def apply_prep(site: CallSite, targets: Any, given: dict[str, Any] | None = None) -> ResultSetValue:
    step = Step(site, "apply_prep", targets, None, given)
    # A target gets only what its catalog uses, so there is nothing for this option to narrow.
    step.accept("_required_modules")
    modules = read_module_facts(step.runtime.site.environment.module_folders())
    modules.slow = True
    action = GatherFacts(modules)
    action.is_preview = True  # Or a health check would fail the hosts that the plan is to mend.
    results = step.perform(action)
    for value, result in results:
        if result.ok:
            value.change(facts=deep_merge(value.target.facts, result.value)).added_facts = {}
    return step.conclude([ResultValue.of(*pair) for pair in results])


class _BlockCompilation(PlanCompilation):
    shadowing: Mapping[str, Any]

    def find_function(self, name: str) -> Function | None:
        if name in _ALSO_IN_BLOCKS:
            return FUNCTIONS[name]
        found = super().find_function(name)
        if found is None and name in FUNCTIONS:
            hint = "Call it before the block, and keep its value in a variable."
            raise PuppetError(f"The function '{name}' does not work in an apply() block", hint=hint)
        return found

    def apply_block(self, node: nodes.Apply, scope: Scope) -> Any:
        raise PuppetError("An apply() block cannot be inside another")

    def _evaluate_top_level(self, program: nodes.Program) -> None:
        self.top.variables |= self.shadowing
        super()._evaluate_top_level(program)


def apply_block(site: CallSite, node: nodes.Apply, arguments: list[Any]) -> ResultSetValue:
    step: Step = _CHECKS["apply"](site, arguments)
    options = step.accept("_noop _description _required_modules")
    step.description = options.get("_description")
    environment = step.runtime.site.environment
    program = nodes.Program(node.token, node.body, [])
    variables = _visible_variables(site.scope)
    added = {str(each): each.added_facts for each in step.targets}

    def catalog_for(facts: dict[str, Any], target: Target) -> Catalog:
        compilation = _BlockCompilation(target.certname, *environment.parts(program))
        compilation.runtime = step.runtime
        own = dict(target.vars), dict(variables)
        compilation.shadowing = {
            name: known.pop(name) for known in own for name in _SHADOWED if name in known
        }
        compilation.secrets.update(step.runtime.secrets)
        facts = with_legacy_facts(deep_merge(facts, added[target.name]))
        # As in Bolt, a fact hides a plan's variable of the same name.
        host = Host(target.certname, facts, own[0], identify(target, facts), own[1])
        try:
            return compilation.run(host)
        except PlanError as error:  # From a function of plans, such as file::read.
            raise error_at(node.token, error.message) from None

    settings = ApplySettings(
        noop=options.get("_noop", False),
        diff=step.runtime.project.show_diff,
        tags=TagFilter.parse((), ()),
        lock_timeout=defaults.LOCK_TIMEOUT,
        backup_limit=defaults.BACKUP_MIB << 20,
        allow_lockout=step.runtime.allow_lockout,
        show_sensitive=step.runtime.show_sensitive,
        optional_facts=step.runtime.project.optional_facts,
        list_unchanged=True,
        bolt_fact=True,
    )
    action = Apply(step.runtime.site, None, settings, catalog_for)
    action.name = "apply"
    return step.conclude(
        [ApplyResultValue.of(value, as_bolt_result(each)) for value, each in step.perform(action)]
    )


@_CHECKS.declare("apply", "TargetSpec, Hash[String[1], Any]?", context=True)
def _step(site: CallSite, targets: Any, given: dict[str, Any] | None = None) -> Step:
    return Step(site, "apply", targets, None, given)


def _visible_variables(scope: Scope) -> dict[str, Any]:
    outer = _visible_variables(scope.outer) if scope.outer else {}
    return outer | {name: value for name, value in scope.variables.items() if value is not PENDING}
