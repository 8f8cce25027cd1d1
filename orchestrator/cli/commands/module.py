"""`orch module install` and `show`."""

import collections
from collections.abc import Iterator
from typing import Annotated, Any

import typer

from orchestrator.cli import exits
from orchestrator.cli.arguments.options import ProjectOptions, with_options
from orchestrator.cli.output.screen import Line, counted

module_app = typer.Typer(help="Install and list the project's modules.")
_STYLES = {"installed": "green", "updated": "green", "removed": "", "held": "yellow"}


@module_app.command("install")
@with_options
def install(
    options: ProjectOptions,
    force: Annotated[
        bool,
        typer.Option(
            "--force",
            help="Resolve 'modules' anew, and move aside edited modules and other folders "
            "that are in the way. Nothing of yours is deleted.",
        ),
    ] = False,
) -> int:
    """Install what the Puppetfile, or 'modules' in bolt-project.yaml, lists.

    For example: orch module install
    """
    from orchestrator.cli.console import open_workspace
    from orchestrator.cli.output.build_progress import BuildDisplay

    console = open_workspace(options)
    with BuildDisplay(console.screen.err, console.show_plainly, bar=console.spinner) as display:
        console.on_event = display.follow
        document = console.session.module_install(force=force)
    if console.json:
        console.screen.print_json(document)
    elif document["puppetfile"]:
        console.screen.out.print(*_installed(document))
    else:
        folder = console.session.project.environment.folder
        text = f"Nothing to install: {folder} has no Puppetfile, and lists no 'modules'."
        console.screen.err.print(Line(text))
    return exits.SUCCESS if document["ok"] else exits.FAILURE


@module_app.command("show")
@with_options
def show(options: ProjectOptions) -> None:
    """List the modules with their versions, local changes and unmet dependencies.

    For example: orch module show --format json
    """
    from orchestrator.cli.console import open_workspace

    console = open_workspace(options)
    document = console.session.module_show()
    if console.json:
        console.screen.print_json(document)
    else:
        console.screen.out.print(*_listed(document))


def _installed(document: dict[str, Any]) -> Iterator[Line]:
    modules = document["modules"]
    if document["pinned"]:
        yield Line(f"Pinned the versions in {document['puppetfile']}")
    for each in modules:
        status, now, earlier = each["status"], _version(each["source"]), _version(each["earlier"])
        if status in _STYLES:
            versions = " -> ".join(dict.fromkeys(filter(None, (earlier, now))))
            yield Line(f"{status:9}  {each['name']} {versions}", _STYLES[status])
        if each["moved_to"]:
            yield Line(f"{'':9}  what was there is now {each['moved_to']}", "yellow")
    for each in modules:
        if each["error"]:
            yield Line(f"{'failed':9}  {each['name']}: {each['error']}", "red")
    counts = collections.Counter(each["status"] for each in modules)
    tally = ", ".join(f"{count} {status}" for status, count in sorted(counts.items()))
    yield Line(counted(len(modules), "module") + (tally and f": {tally}"), "bold")


def _version(source: dict[str, Any] | None) -> str:
    if source is None or source["kind"] == "forge":
        return source["version"] if source else ""
    short, ref = source["version"][:8], source.get("ref")
    return f"{ref} ({short})" if ref and not source["version"].startswith(ref) else str(short)


def _listed(document: dict[str, Any]) -> Iterator[Line]:
    modules = document["modules"]
    name_width = max((len(each["name"]) for each in modules), default=0)
    version_width = max((len(each["version"] or "-") for each in modules), default=0)
    for each in modules:
        source = each["source"]
        where = source["address"] if source else each["path"]
        if source and source["kind"] != "forge":
            where += f" at {_version(source)}"
        yield Line(
            f"{each['name']:{name_width}}  {each['version'] or '-':{version_width}}  {where}"
        )
        yield from (Line(f"  {remark}", "yellow") for remark in _remarks(each))
    if not modules:
        yield Line(f"There are no modules in {', '.join(document['modulepath'])}.")
    if absent := document["absent"]:
        yield Line(f"Not installed: {', '.join(absent)}. Run 'orch module install'.", "yellow")


def _remarks(module: dict[str, Any]) -> Iterator[str]:
    if not module["used"]:
        yield f"the module path does not lead to {module['path']}"
    if module["outdated"]:
        yield "is not the version that the Puppetfile declares"
    if changes := module["local_changes"]:
        yield f"has local changes in {counted(len(changes), 'file')}, such as {changes[0]}"
    for need in module["unmet_dependencies"]:
        found = f"and finds {need['found']}" if need["found"] else "which is not installed"
        yield f"needs {' '.join(filter(None, (need['name'], need['requirement'])))}, {found}"
