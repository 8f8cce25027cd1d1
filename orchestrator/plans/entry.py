"""Putting a plan's runtime together from its functions and the two languages of plans."""

from pathlib import Path
from typing import Any, NoReturn

from orchestrator.inventory.inventory import Inventory
from orchestrator.language.evaluation.calls import CallSite
from orchestrator.language.evaluation.dispatch import evaluate_all
from orchestrator.language.evaluation.function import Function
from orchestrator.language.evaluation.scope import Scope
from orchestrator.language.syntax import nodes
from orchestrator.language.values import PuppetError
from orchestrator.plans.functions import FUNCTIONS, find_plan_function
from orchestrator.plans.functions.applying import apply_block
from orchestrator.plans.functions.table import RunningDialect
from orchestrator.plans.plan import Plan
from orchestrator.plans.puppet_plan import PuppetPlan
from orchestrator.plans.runtime import PlanRuntime
from orchestrator.plans.yaml_plan import YamlPlan
from orchestrator.project.settings import Project


def open_runtime(project: Project, inventory: Inventory) -> PlanRuntime:
    dialect = _PlanDialect(project.directory)
    dialect.runtime = PlanRuntime(project, inventory, dialect, _load_plan)
    dialect.runtime.evaluator.resources = _NoResources()
    return dialect.runtime


def _load_plan(runtime: PlanRuntime, name: str, path: Path) -> Plan:
    return (PuppetPlan if path.suffix == ".pp" else YamlPlan)(runtime, name, path)


class _PlanDialect(RunningDialect):
    most_calls = float("inf")  # A plan may poll for as long as it likes.

    def find_function(self, name: str) -> Function | None:
        return find_plan_function(name) or super().find_function(name)

    def function_names(self) -> list[str]:
        return [*FUNCTIONS, *super().function_names()]

    def own_facts(self) -> dict[str, Any]:
        return self.runtime.executor.controller_facts()

    def apply_block(self, node: nodes.Apply, scope: Scope) -> Any:
        return apply_block(CallSite(scope, node.token), node, evaluate_all(node.arguments, scope))


class _NoResources:
    def evaluate(self, node: nodes.Node, scope: Scope) -> NoReturn:
        raise PuppetError("A plan cannot declare a resource", hint="Put it in an apply() block.")

    def attributes(self, reference: Any, names: list[Any]) -> NoReturn:
        raise PuppetError(f"Resource not found: {reference.ref}")
