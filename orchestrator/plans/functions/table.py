"""Where plan functions are declared, and how they reach the run."""

from pathlib import Path
from typing import Any

from orchestrator.language.evaluation.calls import CallSite
from orchestrator.language.evaluation.function import FunctionTable
from orchestrator.language.evaluation.scope import PENDING, Scope
from orchestrator.language.functions.registry import ManifestDialect
from orchestrator.language.values import Type
from orchestrator.plans.objects import find_type, plan_type
from orchestrator.plans.runtime import PlanRuntime

SECONDS = "Variant[Integer[0], Float[0.0]]"
FUNCTIONS = FunctionTable(find_type)
plan_function = FUNCTIONS.declare


class ProjectDialect(ManifestDialect):
    """What a plan and its apply blocks have in common."""

    def __init__(self, project_folder: Path) -> None:
        self.project_folder = project_folder

    def find_type(self, name: str) -> Type | None:
        return plan_type(name)


class RunningDialect(ProjectDialect):
    runtime: PlanRuntime


def project_folder_of(site: CallSite) -> Path:
    assert isinstance(site.evaluator.dialect, ProjectDialect)
    return site.evaluator.dialect.project_folder


def runtime_of(site: CallSite) -> PlanRuntime:
    assert isinstance(site.evaluator.dialect, RunningDialect)
    return site.evaluator.dialect.runtime


def visible_variables(scope: Scope) -> dict[str, Any]:
    outer = visible_variables(scope.outer) if scope.outer else {}
    return outer | {name: value for name, value in scope.variables.items() if value is not PENDING}
