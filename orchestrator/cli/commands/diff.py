"""`orch diff`."""

from pathlib import Path
from typing import Annotated

import typer

from orchestrator.cli import exits
from orchestrator.cli.arguments.options import DiffFormat, DiffOptions, with_options


@with_options
def diff(
    options: DiffOptions,
    ref: Annotated[
        str, typer.Argument(metavar="[REF]", help="A branch, tag or commit to compare with.")
    ] = "HEAD",
    manifest: Annotated[
        Path | None, typer.Option(metavar="PATH", help="Instead of the project's own manifest.")
    ] = None,
    max_fact_age: Annotated[
        float, typer.Option(metavar="DAYS", min=0, help="Name the hosts whose facts are older.")
    ] = 7,
    detailed_exitcodes: Annotated[
        bool,
        typer.Option(
            "--detailed-exitcodes",
            help="Exit 0 no differences, 2 differences, 4 hosts not compared, 6 both, 1 error.",
        ),
    ] = False,
) -> int:
    """Show what the working tree would change against a Git ref, and on which hosts.

    Hosts are compiled from their stored facts, and none is contacted. All are selected by default.

    For example: orch diff origin/production --format markdown
    """
    from orchestrator.cli.output.differences import human_lines, markdown_lines
    from orchestrator.cli.running import open_session, value_of

    console = open_session(options)
    found = value_of(
        console, lambda: console.session.diff(ref, manifest=manifest, max_fact_age=max_fact_age)
    )
    if console.json:
        console.screen.print_json(found)
    else:
        lines = markdown_lines if options.format is DiffFormat.MARKDOWN else human_lines
        console.screen.out.print(*lines(found))
    if detailed_exitcodes:
        return 2 * bool(found["changed"]) + 4 * (not found["ok"])
    return exits.SUCCESS if found["ok"] else exits.FAILURE
