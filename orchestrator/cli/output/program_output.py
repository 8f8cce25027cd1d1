"""How the output of a command or script reads."""

from typing import TYPE_CHECKING

from orchestrator.cli.output.screen import Line

if TYPE_CHECKING:
    from orchestrator import Result


def describe_output(result: "Result") -> list[Line]:
    lines = []
    if stdout := result.data.get("stdout"):
        lines.append(Line(stdout.removesuffix("\n")))
    if stderr := result.data.get("stderr"):
        lines.append(Line("! " + stderr.removesuffix("\n").replace("\n", "\n! "), "yellow"))
    if result.data.get("truncated", {}).keys() & {"stdout", "stderr"}:
        lines.append(Line("The output was cut. Use --max-output or --stream for more.", "yellow"))
    return lines


def already_shown(_result: "Result") -> list[Line]:
    return []
