"""Where plan functions are declared, and how they reach the run."""

from typing import TYPE_CHECKING

from orchestrator.language.evaluation.calls import CallSite
from orchestrator.language.functions.registry import FunctionTable
from orchestrator.plans.evaluator import PlanCompilation
from orchestrator.plans.objects import find_type

if TYPE_CHECKING:
    from orchestrator.plans.runtime import PlanRuntime

SECONDS = "Variant[Integer[0], Float[0.0]]"
FUNCTIONS = FunctionTable(find_type)
plan_function = FUNCTIONS.declare


def runtime_of(site: CallSite) -> "PlanRuntime":
    compilation = site.scope.compilation
    assert isinstance(compilation, PlanCompilation)
    return compilation.runtime
