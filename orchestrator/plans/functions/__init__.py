"""The functions that only plans have."""

from importlib import import_module
from typing import Any

from orchestrator.language.evaluation.calls import CallSite
from orchestrator.language.evaluation.function import Block, Function
from orchestrator.language.values import PuppetError
from orchestrator.plans.errors import PlanError
from orchestrator.plans.functions.table import FUNCTIONS

__all__ = ["FUNCTIONS", "find_plan_function"]

# Importing these declares their functions.
for _family in (
    "aggregates",
    "applying",
    "control",
    "controller",
    "inventory",
    "parallel",
    "prompting",
    "puppetdb",
    "resources",
    "rolling",
    "running",
    "transfers",
):
    import_module(f"{__name__}.{_family}")

_REASONS = {
    "plugin_hooks": "apply_prep() installs nothing, so it has no hooks.",
    "run_container": "Use run_command() on localhost.",
}
_REFUSED = {name: reason for names, reason in _REASONS.items() for name in names.split()}


def find_plan_function(name: str) -> Function | None:
    if name in _REFUSED:
        raise PuppetError(f"The function '{name}' is not supported", hint=_REFUSED[name])
    return _LocatingFunction(name, FUNCTIONS[name].overloads) if name in FUNCTIONS else None


class _LocatingFunction(Function):
    """Tells a failure where it happened: at the innermost call that it leaves."""

    def __call__(self, context: CallSite, arguments: list[Any], block: Block | None = None) -> Any:
        try:
            return super().__call__(context, arguments, block)
        except PlanError as error:
            if context.token and not error.position:
                error.position = context.token.position
            raise
