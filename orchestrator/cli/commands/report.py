"""`orch report`."""

from pathlib import Path
from typing import Annotated

import typer

from orchestrator.cli.arguments.options import TargetOptions, with_options
from orchestrator.cli.output.screen import Line, counted


@with_options
def report(
    options: TargetOptions,
    html: Annotated[Path, typer.Option(metavar="FILE", help="Where to write the page.")],
    stale_after: Annotated[
        float, typer.Option(metavar="HOURS", help="A clean report that is older counts as stale.")
    ] = 48,
) -> int:
    """Write a page about the inventory's hosts, from the store. Nothing is connected to.

    For example: orch report --html fleet.html
    """
    from orchestrator.cli.console import open_workspace

    console = open_workspace(options)
    document = console.session.report(html, stale_after=stale_after)
    if console.json:
        console.screen.print_json(document)
        return 0
    counts = [
        f"{len(names)} {status.replace('-', ' ')}"
        for status, names in document["statuses"].items()
        if names
    ]
    summary = ", ".join([counted(document["count"], "host"), *counts])
    console.screen.out.print(Line(f"Wrote {html}: {summary}"))
    return 0
