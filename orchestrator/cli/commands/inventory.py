"""`orch inventory show` and `orch group show`."""

from typing import Annotated, Any

import typer

from orchestrator.cli.arguments.options import InventoryOptions, TargetOptions, with_options
from orchestrator.cli.output.screen import Line, counted

inventory_app = typer.Typer(help="Look at the inventory's targets.")
group_app = typer.Typer(help="Look at the inventory's groups.")


@inventory_app.command("show", context_settings={"allow_extra_args": True})
@with_options
def show_targets(
    context: typer.Context,
    options: TargetOptions,
    detail: Annotated[
        bool, typer.Option("--detail", help="Show each target's settings, with secrets hidden.")
    ] = False,
) -> None:
    """List the targets that --targets selects, or all of them. Nothing is connected to.

    For example: orch inventory show -t 'web*' --detail
    """
    from orchestrator.cli.console import open_workspace

    console = open_workspace(options)
    document = console.session.describe_inventory(context.args, {}, detail=detail)
    if console.json:
        console.screen.print_json(document)
        return
    lines = []
    for item in document["targets"]:
        lines += [Line(item["name"], "bold"), _settings(item)] if detail else [Line(item)]
    console.screen.out.print(*lines)
    # On stderr, so that the names can be piped into `--targets -`.
    origin, ad_hoc = console.session.open_inventory({}).origin, document["adhoc"]["count"]
    total = f"{counted(document['inventory']['count'], 'target')} from {origin}"
    console.screen.err.print(Line(f"{total}, {ad_hoc} ad hoc" if ad_hoc else total, "dim"))


@group_app.command("show")
@with_options
def show_groups(options: InventoryOptions) -> None:
    """List the groups, each under its parent and with its number of targets.

    For example: orch group show --format json
    """
    from orchestrator.cli.console import open_workspace

    console = open_workspace(options)
    document = console.session.groups()
    if console.json:
        console.screen.print_json(document)
        return
    inventory = console.session.open_inventory({})
    groups = inventory.tree.groups
    indents: dict[str, str] = {}
    lines = []
    for name, group in groups.items():
        indents[name] = indents[group.parent.name] + "  " if group.parent else ""
        lines.append(
            Line(f"{indents[name]}{name} ({counted(len(set(group.members())), 'target')})")
        )
    console.screen.out.print(*lines)
    console.screen.err.print(
        Line(f"{counted(len(groups), 'group')} from {inventory.origin}", "dim")
    )


def _settings(detail: dict[str, Any]) -> Line:
    import textwrap

    from orchestrator.yamlfiles import to_yaml

    given = {key: value for key, value in detail.items() if value and key != "name"}
    return Line(textwrap.indent(to_yaml(given), "  "))
