"""`orch facts`."""

from typing import TYPE_CHECKING, Annotated

import typer

from orchestrator.cli.arguments.options import FleetOptions, with_options
from orchestrator.cli.output.screen import Line

if TYPE_CHECKING:
    from orchestrator.fleet.result import Result


@with_options
def facts(
    options: FleetOptions,
    names: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[NAME]...", help="Only these, such as os.release.major.", show_default=False
        ),
    ] = None,
) -> int:
    """Show the facts that manifests see on targets.

    For example: orch facts os.name os.release.full -t all
    """
    from orchestrator.actions.facts import GatherFacts
    from orchestrator.actions.project_code import all_module_facts
    from orchestrator.cli.jobs.execution import run_action
    from orchestrator.cli.jobs.job import select_targets

    job = select_targets(options)
    action = GatherFacts(all_module_facts(job.project), names or ())
    return run_action(job, options, action, _describe)


def _describe(result: "Result") -> list[Line]:
    from orchestrator.yamlfiles import to_yaml

    return [Line(to_yaml(dict(sorted(result.value.items()))).rstrip("\n"))] if result.value else []
