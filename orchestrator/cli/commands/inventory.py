"""`orch inventory show` and `orch group show`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from orchestrator.cli.arguments.options import ProjectOptions, TargetOptions, with_options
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
    from orchestrator.cli.jobs.job import (
        chosen_shard,
        connection_flags,
        open_inventory,
        open_project,
    )
    from orchestrator.cli.jobs.rerun import rerun_selector
    from orchestrator.inventory.listing import describe_targets

    shard = chosen_shard(options)
    setting = open_project(options)
    inventory = open_inventory(setting, options.inventoryfile, connection_flags(options))
    selectors = list(options.targets or ())
    if rerun := options.rerun:
        project = setting.project.directory
        selectors.append(rerun_selector(project, inventory, rerun, setting.screen.warn))
    if selectors or context.args:
        members = inventory.members(selectors, context.args)
    else:
        members = list(inventory.tree.members.values())
    members = inventory.narrow(members, shard)
    described, problems = describe_targets(inventory, members, detail=detail)
    for warning in (*inventory.take_warnings(), *problems):
        setting.screen.warn(warning)

    pairs = list(zip(members, described, strict=True))
    known = [item for member, item in pairs if not member.ad_hoc]
    ad_hoc = [item for member, item in pairs if member.ad_hoc]
    if setting.json:
        setting.screen.print_json(
            {
                "adhoc": {"count": len(ad_hoc), "targets": ad_hoc},
                "inventory": {"count": len(known), "targets": known, "file": inventory.source},
                "targets": described,
                "count": len(described),
            }
        )
        return
    lines = []
    for member, item in pairs:
        lines.append(Line(member.name, "bold" if detail else ""))
        if detail:
            lines.append(_settings(item))
    setting.screen.out.print(*lines)
    # On stderr, so that the names can be piped into `--targets -`.
    total = f"{counted(len(known), 'target')} from {inventory.origin}"
    setting.screen.err.print(Line(f"{total}, {len(ad_hoc)} ad hoc" if ad_hoc else total, "dim"))


@group_app.command("show")
@with_options
def show_groups(
    options: ProjectOptions,
    inventoryfile: Annotated[
        Path | None,
        typer.Option(
            "--inventoryfile",
            "--inventory",
            "-i",
            metavar="FILE",
            help="Instead of the project's inventory.yaml.",
            show_default=False,
        ),
    ] = None,
) -> None:
    """List the groups, each under its parent and with its number of targets.

    For example: orch group show --format json
    """
    from orchestrator.cli.jobs.job import open_inventory, open_project

    setting = open_project(options)
    inventory = open_inventory(setting, inventoryfile)
    for warning in inventory.take_warnings():
        setting.screen.warn(warning)
    groups = inventory.tree.groups
    if setting.json:
        setting.screen.print_json({"count": len(groups), "groups": sorted(groups)})
        return
    indents: dict[str, str] = {}
    lines = []
    for name, group in groups.items():
        indents[name] = indents[group.parent.name] + "  " if group.parent else ""
        lines.append(
            Line(f"{indents[name]}{name} ({counted(len(set(group.members())), 'target')})")
        )
    setting.screen.out.print(*lines)
    setting.screen.err.print(
        Line(f"{counted(len(groups), 'group')} from {inventory.origin}", "dim")
    )


def _settings(detail: dict[str, Any]) -> Line:
    import textwrap

    from orchestrator.yamlfiles import to_yaml

    given = {key: value for key, value in detail.items() if value and key != "name"}
    return Line(textwrap.indent(to_yaml(given), "  "))
