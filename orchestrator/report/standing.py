"""What a host's last reports amount to."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from orchestrator.fleet.learned import OWN_MANIFEST
from orchestrator.store.hosts import Report

# The worst first.
STATUSES = (
    *("failed", "unreachable", "drifted", "stale"),
    *("changed", "unchanged", "no-report", "never-seen"),
)
_OF_OUTCOME = {"unreachable": "unreachable", "refused": "unreachable"} | {
    each: each for each in ("drifted", "changed", "unchanged")
}
_OF_RESOURCE = {"failed": "failed", "noop": "drifted", "deferred": "drifted", "changed": "changed"}


class Finding(NamedTuple):
    resource: str
    # `failed`, `drifted` or `changed`.
    status: str
    attributes: str
    place: str
    run: int
    variant: str


class Standing(NamedTuple):
    status: str
    findings: list[Finding]
    # Why a run did not get as far as its resources.
    cause: str = ""


def status_of(outcome: str) -> str:
    return _OF_OUTCOME.get(outcome, "failed")


def standing(reports: Sequence[Report], stale_before: float) -> Standing:
    """`reports` has the newest first, and at least one."""
    counted = list(_counted(reports))
    findings: dict[str, Finding] = {}
    for report in counted:
        for each in report.resources:
            status = _OF_RESOURCE.get(each["status"])
            if status and each["resource"] not in findings:
                place = f"{each['file']}:{each['line']}" if each["file"] else ""
                details = ", ".join(each["attributes"]), place, report.run, each.get("variant", "")
                findings[each["resource"]] = Finding(each["resource"], status, *details)
    # A report without a summary is of a run that failed before any resource.
    main = _main_source(reports)
    latest = [reports[0], next(it for it in reports if it.source == main)]
    broken = [it for it in latest if it.kind and not it.summary.get("failed")]
    status = status_of(reports[0].status)
    if status != "unreachable":
        others = [it.status for it in findings.values()] + [status_of(it.status) for it in broken]
        status = min([status, *others], key=STATUSES.index)
    if status in ("changed", "unchanged") and counted[-1].started < stale_before:
        status = "stale"
    cause = f"{broken[0].status} ({broken[0].kind})" if broken else ""
    return Standing(status, list(findings.values()), cause)


def _main_source(reports: Sequence[Report]) -> str:
    """The code that says most of what the host should be."""
    sources = [report.source for report in reports if report.source]
    if OWN_MANIFEST in sources:
        return OWN_MANIFEST
    manifests = [each for each in sources if each.startswith("manifest:")]
    return next(iter(manifests + sources), "")


def _counted(reports: Sequence[Report]) -> Iterator[Report]:
    """Back to the last whole run of the main code, since nothing less can clear what that found.

    Of other code, only the last run counts, and those that may have mended something.
    """
    main = _main_source(reports)
    for report in reports:
        if report is reports[0] or report.source == main:
            yield report
        elif not report.noop:
            mended = [each for each in report.resources if each["status"] == "changed"]
            yield report._replace(resources=mended)
        if report.source == main and report.is_whole:
            return
