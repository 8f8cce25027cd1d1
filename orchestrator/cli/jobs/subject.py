"""The host that a catalog is compiled for, when nothing is going to be applied."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from orchestrator.cli.arguments.options import FleetOptions
from orchestrator.errors import InputError, OrchError
from orchestrator.language.identity import Identity

if TYPE_CHECKING:
    from orchestrator.cli.jobs.job import Job, Setting


@dataclass(frozen=True, kw_only=True)
class SubjectOptions(FleetOptions):
    facts: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Facts as JSON or YAML, in place of -t.")
    ] = None
    node: Annotated[
        str | None, typer.Option(metavar="NAME", help="The node's name; by default its fqdn.")
    ] = None


@dataclass(frozen=True)
class Subject:
    node: str
    facts: dict[str, Any]
    variables: dict[str, Any] = field(default_factory=dict)
    identity: Identity | None = None


def open_setting(options: SubjectOptions, stray_arguments: Sequence[str]) -> "Setting":
    """The project, and the target if there is one. Nothing is contacted yet."""
    from orchestrator.cli.jobs.job import open_project, select_targets

    if options.shard is not None:
        raise InputError("this takes one target, so --shard has nothing to split")
    if not options.targets and not options.rerun:
        if stray_arguments:
            raise InputError(f"unexpected argument '{stray_arguments[0]}'")
        return open_project(options)
    if options.facts:
        raise InputError("give either --facts or --targets, not both")
    job = select_targets(options, stray_arguments)
    if len(job.targets) > 1:
        raise InputError(f"this takes one target, and --targets selects {len(job.targets)}")
    return job


def find_subject(setting: "Setting", options: SubjectOptions) -> Subject | None:
    """From `--targets` or `--facts`; None with neither."""
    from orchestrator.catalog.facts.files import read_facts
    from orchestrator.cli.jobs.job import Job

    if isinstance(setting, Job):
        from orchestrator.actions.identity import identify

        target, facts = setting.targets[0], _gather_facts(setting, options)
        identity = identify(target, facts, options.node)
        return Subject(options.node or target.certname, facts, target.vars, identity)
    if options.facts is None:
        return None
    facts, name = read_facts(options.facts, setting.screen.warn)
    return Subject(options.node or name, facts)


def _gather_facts(job: "Job", options: SubjectOptions) -> dict[str, Any]:
    from orchestrator.actions.facts import GatherFacts
    from orchestrator.actions.project_code import all_module_facts
    from orchestrator.cli.jobs.execution import Report, gather

    reports: list[Report] = []

    def keep(report: Report) -> int:
        reports.append(report)
        return 0

    gather(job, options, GatherFacts(all_module_facts(job.project)), keep)
    (result,) = reports[0].results
    if reports[0].stopped_by:
        raise KeyboardInterrupt
    if result.failure:
        raise OrchError(f"{result.target.name}: {result.failure.message}", kind=result.failure.kind)
    return result.value
