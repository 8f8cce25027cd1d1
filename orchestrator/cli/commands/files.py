"""`orch file`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from orchestrator.cli.arguments.options import FleetOptions, with_options
from orchestrator.cli.output.screen import Line, counted

if TYPE_CHECKING:
    from orchestrator import Result

file_app = typer.Typer(help="Copy files and folders to and from targets.")


@file_app.command()
@with_options
def upload(
    options: FleetOptions,
    source: Annotated[
        str, typer.Argument(metavar="SOURCE", help="A file, a folder, or MODULE/files/NAME.")
    ],
    destination: Annotated[
        str, typer.Argument(metavar="DESTINATION", help="The copy's path, or a folder for it.")
    ],
) -> int:
    """Copy a file or folder to targets.

    For example: orch file upload app.conf /etc/app.conf -t 'web*'
    """
    from orchestrator.cli.running import open_session, show_results

    console = open_session(options)
    targets = console.select()
    return show_results(
        console, lambda: console.session.upload(source, destination, targets=targets), _describe
    )


@file_app.command()
@with_options
def download(
    options: FleetOptions,
    source: Annotated[
        str, typer.Argument(metavar="SOURCE", help="A file or a folder on the targets.")
    ],
    destination: Annotated[
        Path, typer.Argument(metavar="DESTINATION", help="Gets a folder for each target.")
    ],
) -> int:
    """Copy a file or folder from targets.

    For example: orch file download /var/log/nginx logs -t 'web*'
    """
    from orchestrator.cli.running import open_session, show_results

    console = open_session(options)
    targets = console.select()
    return show_results(
        console, lambda: console.session.download(source, destination, targets=targets), _describe
    )


def _describe(result: "Result") -> list[Line]:
    from rich.filesize import decimal

    value = result.data
    if "path" not in value:
        return []
    if not value["changed"]:
        return [Line(f"{value['path']}: unchanged")]
    files = f"{value['files_copied']} of {counted(value['files'], 'file')}"
    return [Line(f"{value['path']}: copied {files}, {decimal(value['bytes_copied'])}")]
