"""`orch runtime build`, `show` and `clean`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from orchestrator.cli.arguments.options import FleetOptions, ProjectOptions, with_options
from orchestrator.cli.output.screen import Line, counted

if TYPE_CHECKING:
    from orchestrator import Result

runtime_app = typer.Typer(help="Manage the portable Ruby for hosts without Puppet.")


@runtime_app.command("build", context_settings={"allow_extra_args": True})
@with_options
def build(
    context: typer.Context,
    options: ProjectOptions,
    source: Annotated[
        list[Path] | None,
        typer.Option(
            "--from",
            metavar="PATH",
            help="Take Puppet's libraries from a folder or from .deb, .rpm or .gem files, "
            "or take a runtime that another controller has built. More paths may follow.",
        ),
    ] = None,
    platform: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="linux-64, linux-aarch64 or linux-ppc64le. May repeat."),
    ] = None,
) -> None:
    """Build the portable runtime now. A run that needs one builds it by itself.

    For example: orch runtime build --from /opt/puppetlabs/puppet
    """
    from orchestrator.cli.console import open_workspace
    from orchestrator.cli.output.build_progress import BuildDisplay

    console = open_workspace(options)
    if not source:
        console.select_if_given(context.args)
    with BuildDisplay(console.screen.err, console.show_plainly, bar=console.spinner) as display:
        console.on_event = display.follow
        sources = [*(source or ()), *context.args]
        document = console.session.runtime_build(source=sources, platform=platform or ())
    if console.json:
        console.screen.print_json(document)
    else:
        console.screen.out.print(*_runtimes(document))


@runtime_app.command("show")
@with_options
def show(options: ProjectOptions) -> None:
    """List the runtimes on this controller, each with the file that can be carried to another.

    For example: orch runtime show --format json
    """
    from orchestrator.cli.console import open_workspace

    console = open_workspace(options)
    document = console.session.runtime_show()
    if console.json:
        console.screen.print_json(document)
    elif document["runtimes"]:
        console.screen.out.print(*_runtimes(document))
    else:
        text = "No runtime has been built. The first run that needs one builds it."
        console.screen.err.print(Line(text))


@runtime_app.command("clean", context_settings={"allow_extra_args": True})
@with_options
def clean(context: typer.Context, options: FleetOptions) -> int:
    """Remove runtimes and modules' code from the targets or, without any, from this controller.

    For example: orch runtime clean -t 'web*'
    """
    from orchestrator.cli.running import open_session, show_results

    console = open_session(options)
    targets = console.select_if_given(context.args)
    if targets is not None:
        return show_results(
            console, lambda: console.session.runtime_clean(targets=targets), _cleaned
        )
    document = console.session.runtime_clean_controller()
    if console.json:
        console.screen.print_json(document)
    else:
        size = _megabytes(document["removed_bytes"])
        console.screen.out.print(Line(f"Removed {size} from {document['folder']}"))
    return 0


def _runtimes(document: dict[str, Any]) -> list[Line]:
    lines = []
    for each in document["runtimes"]:
        lines += [
            Line(f"{each['platform']}: Ruby {each['ruby']} with {each['libraries']}", "bold"),
            Line(f"  from     {each['source']}"),
            Line(f"  modules  {', '.join(each['modules']) or 'none'}"),
            Line(f"  file     {each['file']} ({_megabytes(each['size'])})"),
            Line(f"  sha256   {each['sha256']}"),
        ]
    return lines


def _cleaned(result: "Result") -> list[Line]:
    if not result.data:
        return []
    in_use = result.data["in_use"]
    left = f", and left {counted(in_use, 'folder')} that a run is using" if in_use else ""
    return [Line(f"Removed {_megabytes(result.data['removed_bytes'])}{left}")]


def _megabytes(size: int) -> str:
    return f"{size / 1e6:.1f} MB"
