"""`orch file`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from orchestrator.cli.arguments.options import FleetOptions, with_options
from orchestrator.cli.output.screen import Line, counted
from orchestrator.errors import InputError

if TYPE_CHECKING:
    from orchestrator.fleet.result import Result
    from orchestrator.inventory.project import Project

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
    from orchestrator.actions.transfer.upload import Upload
    from orchestrator.cli.jobs.execution import run_action
    from orchestrator.cli.jobs.job import select_targets

    if not source:
        raise InputError("the source is empty")
    job = select_targets(options)
    contents_only = source.rpartition("/")[2] == "."
    action = Upload(_find(job.project, source), destination, contents_only=contents_only)
    return run_action(job, options, action, _describe)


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
    from orchestrator.actions.transfer.download import Download
    from orchestrator.cli.jobs.execution import run_action
    from orchestrator.cli.jobs.job import select_targets

    job = select_targets(options)
    return run_action(job, options, Download(source, destination), _describe)


def _find(project: "Project", source: str) -> Path:
    from orchestrator.actions.project_code import project_modules

    path = Path(source)
    if path.exists() or path.is_absolute():
        return path
    module, _, rest = source.partition("/")
    folder = project_modules(project).paths.get(module)
    candidates = [Path(folder, "files", rest), Path(folder, rest)] if folder and rest else []
    return next((candidate for candidate in candidates if candidate.exists()), path)


def _describe(result: "Result") -> list[Line]:
    from rich.filesize import decimal

    value = result.value
    if "path" not in value:
        return []
    if not value["changed"]:
        return [Line(f"{value['path']}: unchanged")]
    files = f"{value['files_copied']} of {counted(value['files'], 'file')}"
    return [Line(f"{value['path']}: copied {files}, {decimal(value['bytes_copied'])}")]
