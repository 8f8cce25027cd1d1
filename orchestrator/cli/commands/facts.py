"""`orch facts`."""

from typing import TYPE_CHECKING, Annotated

import typer

from orchestrator.cli.arguments.options import CloudFactsOption, FleetOptions, with_options
from orchestrator.cli.output.screen import Line

if TYPE_CHECKING:
    from orchestrator import Result


@with_options
def facts(
    options: FleetOptions,
    names: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[NAME]...", help="Only these, such as os.release.major.", show_default=False
        ),
    ] = None,
    ruby: Annotated[
        bool, typer.Option("--ruby", help="Add all the facts that modules define in Ruby.")
    ] = False,
    cloud_facts: CloudFactsOption = False,
) -> int:
    """Show the facts that manifests see on targets.

    For example: orch facts os.name os.release.full -t all
    """
    from orchestrator.cli.running import open_session, show_results

    console = open_session(options)
    targets = console.select()
    return show_results(
        console,
        lambda: console.session.facts(
            *names or (), targets=targets, ruby=ruby, cloud_facts=cloud_facts
        ),
        _describe,
    )


def _describe(result: "Result") -> list[Line]:
    from orchestrator.yamlfiles import to_yaml

    return [Line(to_yaml(dict(sorted(result.data.items()))).rstrip("\n"))] if result.data else []
