"""`orch doctor`."""

from typing import TYPE_CHECKING, Annotated

import typer

from orchestrator.cli.arguments.options import FleetOptions, with_options
from orchestrator.cli.output.screen import Line

if TYPE_CHECKING:
    from orchestrator import Result

_STYLES = {"ok": "", "warning": "yellow", "failed": "red", "skipped": "dim"}
_INDENT = 23


@with_options
def doctor(
    options: FleetOptions,
    skip_ruby: Annotated[
        bool, typer.Option("--skip-ruby", help="Do not try Ruby, which may mean sending a runtime.")
    ] = False,
) -> int:
    """Try what orch needs of targets, and say what to change. Nothing stays on them.

    For example: orch doctor -t web1
    """
    from orchestrator.cli.running import open_session, show_results

    console = open_session(options)
    targets = console.select()
    return show_results(
        console, lambda: console.session.doctor(targets=targets, skip_ruby=skip_ruby), _describe
    )


def _describe(result: "Result") -> list[Line]:
    lines = []
    for check in result.data["checks"]:
        head = f"{check['status']:<8} {check['name']}"
        # The block ends with the target's own error, which need not be said twice.
        detail = "" if result.error and check["detail"] == result.error.message else check["detail"]
        lines.append(Line(f"{head:<{_INDENT}}{detail}".rstrip(), _STYLES[check["status"]]))
        if check["advice"]:
            lines.append(Line(" " * _INDENT + check["advice"]))
    return lines
