"""Commands to a real PuppetDB. Queries are the language's own functions."""

from typing import Any

from orchestrator.errors import OrchError
from orchestrator.language.evaluation.calls import CallSite
from orchestrator.plans.data import to_data
from orchestrator.plans.errors import PlanError
from orchestrator.plans.functions.table import plan_function, runtime_of


@plan_function(
    "puppetdb_command", "String[1], Integer, Hash[Data, Data], Optional[String]?", context=True
)
def puppetdb_command(
    site: CallSite, command: str, version: int, payload: dict[Any, Any], instance: str | None = None
) -> str:
    if preview := runtime_of(site).preview:
        preview.leave_out(f"the PuppetDB command '{command}'")
        return ""
    try:
        return runtime_of(site).executor.send_command(command, version, to_data(payload), instance)
    except OrchError as error:
        raise PlanError(str(error), error.kind) from None
