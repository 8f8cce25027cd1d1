"""`orch run`, and `orch apply`, which is the same with Bolt's JSON."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from orchestrator.cli.arguments.manifests import CodeOption, ManifestArgument, split_arguments
from orchestrator.cli.arguments.options import ApplyingOptions, CloudFactsOption, with_options
from orchestrator.cli.output.screen import Line, counted, to_json

if TYPE_CHECKING:
    from orchestrator import Results, RunResult

APPLY_HELP = """Apply Puppet code to targets, and report in JSON as Bolt does.

For example: orch apply -e 'include nginx' -t 'web*' --format json
"""

TagsOption = Annotated[
    list[str] | None,
    typer.Option(metavar="TAG,TAG", help="Apply only the resources with one of these tags."),
]
SkipTagsOption = Annotated[
    list[str] | None,
    typer.Option(
        "--skip-tags", "--skip_tags", metavar="TAG,TAG", help="Leave these out; wins over --tags."
    ),
]


@with_options
def run(
    options: ApplyingOptions,
    context: typer.Context,
    arguments: ManifestArgument = None,
    code: CodeOption = None,
    noop: Annotated[
        bool, typer.Option("--noop", help="Show what would change, and change nothing.")
    ] = False,
    diff: Annotated[
        bool | None, typer.Option("--diff/--no-diff", help="Show how files' content changes.")
    ] = None,
    tags: TagsOption = None,
    skip_tags: SkipTagsOption = None,
    detailed_exitcodes: Annotated[
        bool,
        typer.Option(
            "--detailed-exitcodes",
            help="Exit 0 unchanged, 2 changed, 4 failures, 6 both, 1 could not run.",
        ),
    ] = False,
    lock_timeout: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", min=0, help="Wait for another run; 60 by default."),
    ] = None,
    backup_limit: Annotated[
        int | None,
        typer.Option(
            metavar="MIB", min=0, help="Space for backups on each target; 256 by default."
        ),
    ] = None,
    assume_no_exports: Annotated[
        bool,
        typer.Option("--assume-no-exports", help="Take it that no other host exports resources."),
    ] = False,
    cloud_facts: CloudFactsOption = False,
    ruby_timeout: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", help="End a Ruby provider or fact that takes longer."),
    ] = None,
) -> int:
    """Apply Puppet code to targets.

    For example: orch run site.pp -t 'web*' --noop --diff
    """
    from orchestrator.cli.output.results import json_document
    from orchestrator.cli.running import open_session, plain_status, show_results

    as_bolt = context.info_name == "apply"
    manifest, stray = split_arguments(arguments)
    console = open_session(options)
    targets = console.select(stray)
    return show_results(
        console,
        lambda: (console.session.apply if as_bolt else console.session.run)(
            manifest,
            code=code,
            targets=targets,
            noop=noop,
            diff=diff,
            tags=tags,
            skip_tags=skip_tags,
            lock_timeout=lock_timeout,
            backup_limit=backup_limit,
            allow_lockout=options.allow_lockout,
            allow_reboot=options.allow_reboot,
            show_sensitive=options.show_sensitive,
            assume_no_exports=assume_no_exports,
            cloud_facts=cloud_facts,
            ruby_timeout=ruby_timeout,
        ),
        _describe,
        status=_detailed_status if detailed_exitcodes else plain_status,
        document=_bolts_document if as_bolt else json_document,
        applies=True,
        preview=noop,
    )


def _bolts_document(results: "Results[RunResult]") -> Iterator[str]:
    yield "["
    for index, result in enumerate(results):
        yield f"{',' if index else ''}\n{to_json(result.to_json())}"
    yield "\n]\n"


def _describe(result: "RunResult") -> list[Line]:
    lines = [Line(_counts(result.summary))] if result.summary else []
    if ruby := result.data.get("ruby"):
        types = ", ".join(sorted({ref.partition("[")[0].lower() for ref in ruby["resources"]}))
        count = counted(len(ruby["resources"]), "resource")
        lines.append(Line(f"{count} in Ruby ({ruby['runtime']}): {types}"))
    if owed := result.data.get("owed_refreshes"):
        receivers = ", ".join(debt["resource"] for debt in owed)
        lines.append(Line(f"Still owed a refresh: {receivers}", "yellow"))
    if result.data.get("rebooting"):
        lines.append(Line("The host is about to reboot.", "yellow"))
    elif result.data.get("reboot_required"):
        lines.append(Line("A reboot is needed to finish.", "yellow"))
    return lines


def _counts(summary: dict[str, int]) -> str:
    total, left_out = summary.pop("total"), summary.pop("left_out")
    counts = [
        f"{count} {'would change' if status == 'noop' else status}"
        for status, count in summary.items()
        if count or status in ("changed", "failed", "unchanged")
    ]
    if unknown := total - sum(summary.values()):
        counts.append(f"{unknown} not reported")
    if left_out:
        counts.append(f"{left_out} left out by tags")
    return ", ".join(counts)


def _detailed_status(results: "Results[RunResult]") -> int:
    if not all(result.ran for result in results):
        return 1
    return 2 * any(result.changed for result in results) + 4 * (not results.ok)
