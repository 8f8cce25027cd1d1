"""The functions that only plans have."""

from importlib import import_module

from orchestrator.language.evaluation.function import Function
from orchestrator.language.values import PuppetError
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
    "rolling",
    "running",
    "transfers",
):
    import_module(f"{__name__}.{_family}")

_REASONS = {
    "puppetdb_command puppetdb_fact puppetdb_query": "orch does not talk to PuppetDB.",
    "get_resources resource resources set_resources": "Use an apply() block, perhaps with _noop.",
    "plugin_hooks": "apply_prep() installs nothing, so it has no hooks.",
    "resolve_references": "Put the reference in the inventory's vars.",
    "run_container": "Use run_command() on localhost.",
}
_REFUSED = {name: reason for names, reason in _REASONS.items() for name in names.split()}


def find_plan_function(name: str) -> Function | None:
    if name in _REFUSED:
        raise PuppetError(f"The function '{name}' is not supported", hint=_REFUSED[name])
    return FUNCTIONS.get(name)
