"""`orch run`, and `orch apply`, which is the same with Bolt's JSON."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from orchestrator.actions.apply import defaults
from orchestrator.cli.arguments.manifests import (
    AllowLockoutOption,
    CodeOption,
    ManifestArgument,
    ShowSensitiveOption,
    find_manifest,
    split_arguments,
)
from orchestrator.cli.arguments.options import FleetOptions, with_options
from orchestrator.cli.output.folding import fold_names
from orchestrator.cli.output.screen import Line, to_json

if TYPE_CHECKING:
    from orchestrator.fleet.result import Result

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
    options: FleetOptions,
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
        float, typer.Option(metavar="SECONDS", min=0, help="Wait this long for another run.")
    ] = defaults.LOCK_TIMEOUT,
    backup_limit: Annotated[
        int, typer.Option(metavar="MIB", min=0, help="Space for replaced content on each target.")
    ] = defaults.BACKUP_MIB,
    allow_lockout: AllowLockoutOption = False,
    show_sensitive: ShowSensitiveOption = False,
    assume_no_exports: Annotated[
        bool,
        typer.Option("--assume-no-exports", help="Take it that no other host exports resources."),
    ] = False,
) -> int:
    """Apply Puppet code to targets.

    For example: orch run site.pp -t 'web*' --noop --diff
    """
    from orchestrator.actions.apply.action import Apply, ApplySettings
    from orchestrator.actions.project_code import load_site
    from orchestrator.catalog.tags import TagFilter
    from orchestrator.cli.jobs.execution import plain_status, run_action
    from orchestrator.cli.jobs.job import select_targets
    from orchestrator.cli.output.results import json_document

    as_bolt = context.info_name == "apply"
    given, stray = split_arguments(arguments)
    job = select_targets(options, stray)
    manifest = find_manifest(job.project, given, code)
    settings = ApplySettings(
        noop=noop,
        diff=job.project.show_diff if diff is None else diff,
        tags=TagFilter.parse(tags or (), skip_tags or ()),
        lock_timeout=lock_timeout,
        backup_limit=backup_limit << 20,
        allow_lockout=allow_lockout,
        show_sensitive=show_sensitive,
        optional_facts=job.project.optional_facts,
        list_unchanged=as_bolt and job.json,
        bolt_fact=as_bolt,
    )
    project = (
        replace(job.project, not_exported=frozenset("*")) if assume_no_exports else job.project
    )
    site = load_site(project, manifest, code, to_apply=True)
    action = Apply(site, str(manifest) if manifest else None, settings)
    status = _detailed_status if detailed_exitcodes else plain_status
    document = _bolts_document if as_bolt else json_document
    exit_status = run_action(job, options, action, _describe, status=status, document=document)
    if names := sorted(action.without_resources):
        job.screen.warn(
            f"the catalog has no resources for {', '.join(fold_names(names))}. "
            "A class takes effect only where it is declared, as with 'include NAME'."
        )
    for tag in action.unmatched_tags:
        job.screen.warn(f"the tag '{tag}' matches no resource on any target")
    return exit_status


def _bolts_document(results: list["Result"], _seconds: float) -> Iterator[str]:
    from orchestrator.actions.apply.bolt_report import as_bolt_result

    yield "["
    for index, result in enumerate(results):
        yield f"{',' if index else ''}\n{to_json(as_bolt_result(result).to_json())}"
    yield "\n]\n"


def _describe(result: "Result") -> list[Line]:
    from orchestrator.actions.apply.report import describe_summary

    summary = result.value.get("summary")
    lines = [Line(describe_summary(summary))] if summary else []
    if owed := result.value.get("owed_refreshes"):
        receivers = ", ".join(debt["resource"] for debt in owed)
        lines.append(Line(f"Still owed a refresh: {receivers}", "yellow"))
    if result.value.get("reboot_required"):
        lines.append(Line("A reboot is needed to finish.", "yellow"))
    return lines


def _detailed_status(results: list["Result"]) -> int:
    from orchestrator.actions.apply.action import RESOURCE_FAILURE

    if any(result.failure and result.failure.kind != RESOURCE_FAILURE for result in results):
        return 1
    entries = [entry for result in results for entry in result.value["resources"]]
    changed = any(entry["changes"] or entry["status"] == "deferred" for entry in entries)
    return 2 * changed + 4 * any(result.failure for result in results)
