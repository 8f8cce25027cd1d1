"""`orch plan`."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from orchestrator.cli import exits
from orchestrator.cli.arguments.options import ApplyingOptions, ProjectOptions, with_options
from orchestrator.cli.arguments.parameters import read_parameters
from orchestrator.cli.output.screen import Line, Screen, to_json, two_columns
from orchestrator.errors import InputError

if TYPE_CHECKING:
    from orchestrator import PlanResult

plan_app = typer.Typer(help="Run and list plans.")


@plan_app.command()
@with_options
def run(
    options: ApplyingOptions,
    name: Annotated[str, typer.Argument(metavar="PLAN", help="Such as app::deploy.")],
    assignments: Annotated[
        list[str] | None,
        typer.Argument(metavar="[NAME=VALUE]...", help="Its parameters.", show_default=False),
    ] = None,
    params: Annotated[
        str | None,
        typer.Option(metavar="JSON", help="The parameters as JSON, @FILE, or - for stdin."),
    ] = None,
) -> int:
    """Run a plan, written in YAML or the Puppet language.

    For example: orch plan run app::deploy version=1.4 -t web
    """
    from orchestrator.cli.output.plan_steps import show_plan_event
    from orchestrator.cli.running import open_session, supervise
    from orchestrator.session.results import PlanInputError

    if params == "-" and "-" in (options.targets or ()):
        raise InputError("the parameters and the targets cannot both come from stdin")
    console = open_session(options)
    targets = console.select_if_given()
    console.session.open_inventory({})  # Its plugins may prompt, which comes before the display.
    call = partial(
        console.session.plan,
        name,
        read_parameters(assignments or [], params),
        targets=targets,
        allow_lockout=options.allow_lockout,
        show_sensitive=options.show_sensitive,
    )
    present = partial(_present, console.screen, as_json=console.json)
    watch = partial(show_plan_event, steps=not console.json, verbose=options.verbose)
    try:
        return supervise(console, call, present, owns_stdout=not console.json, watch=watch)
    except PlanInputError as error:
        present(error.result)
        return exits.WRONG_USAGE


def _present(screen: Screen, result: "PlanResult", *, as_json: bool) -> int:
    if as_json:
        screen.print_json(result.value)
    elif result.error:
        message, *hints = result.error.message.split("\n")
        screen.err.print(Line(f"Error: {message}", "red"), *map(Line, hints))
        # A step's results have been shown with the step.
        details = result.error.details
        if details.keys() - {"file", "line", "column"} and "result_set" not in details:
            screen.err.print(Line(to_json(details, indent=2)))
    else:
        screen.out.print(Line(f"Finished: plan {result.name} in {result.seconds:.2f} s"))
        if result.value is None:
            screen.out.print(Line("Plan completed successfully with no result", "green"))
        else:
            screen.print_json(result.value)
    return exits.SUCCESS if result.ok else exits.FAILURE


@plan_app.command()
@with_options
def show(
    options: ProjectOptions,
    name: Annotated[
        str | None, typer.Argument(metavar="[PLAN]", help="By default, list them all.")
    ] = None,
    containing: Annotated[
        str, typer.Option("--filter", metavar="TEXT", help="List only names with this in them.")
    ] = "",
) -> None:
    """List the plans, or describe one.

    For example: orch plan show app::deploy
    """
    from orchestrator.cli.console import open_workspace
    from orchestrator.session.plan_listing import describe_plan

    console = open_workspace(options)
    if console.json:
        console.screen.print_json(console.session.plans(name, filter=containing))
    elif name is None:
        lines = two_columns(console.session.plans(filter=containing)["plans"])
        console.screen.out.print(*lines or [Line("No plans were found.")])
    else:
        console.screen.out.print(*_as_lines(*describe_plan(console.session.project, name)))


def _as_lines(plan: dict[str, Any], path: Path) -> list[Line]:
    parameters = plan["parameters"]
    words = [
        f"[{name}=VALUE]" if "default_value" in each else f"{name}=VALUE"
        for name, each in parameters.items()
    ]
    lines = [Line(plan["name"], "bold")]
    if plan["description"]:
        lines.append(Line("  " + plan["description"].strip().replace("\n", "\n  ")))
    lines += [Line("\nUsage", "bold"), Line(" ".join(["  orch plan run", plan["name"], *words]))]
    if parameters:
        lines.append(Line("\nParameters", "bold"))
    for name, each in parameters.items():
        lines.append(Line(f"  {name}  {each['type']}"))
        default = each.get("default_value")
        notes = (each.get("description"), default and f"Default: {default}")
        lines += [Line("    " + note.strip().replace("\n", "\n    ")) for note in notes if note]
    return [*lines, Line("\nFile", "bold"), Line(f"  {path}")]
