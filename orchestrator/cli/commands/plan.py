"""`orch plan`."""

from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import typer

from orchestrator.cli import exits
from orchestrator.cli.arguments.options import ApplyingOptions, ProjectOptions, with_options
from orchestrator.cli.arguments.parameters import read_parameters
from orchestrator.cli.output.screen import Line, two_columns, wrapped
from orchestrator.errors import InputError

if TYPE_CHECKING:
    from orchestrator import PlanResult

_MOST_IN_USAGE = 6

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
    noop: Annotated[
        bool, typer.Option("--noop", help="Preview the steps that can be, and run no others.")
    ] = False,
    diff: Annotated[
        bool | None, typer.Option("--diff/--no-diff", help="Show how files' content changes.")
    ] = None,
) -> int:
    """Run a plan, written in YAML or the Puppet language.

    For example: orch plan run app::deploy version=1.4 -t web
    """
    from orchestrator.cli.output.held import HeldOutput
    from orchestrator.cli.output.plan_ending import failure_lines, success_lines
    from orchestrator.cli.output.plan_steps import PlanWatch
    from orchestrator.cli.running import open_session, supervise
    from orchestrator.session.results import PlanInputError

    if params == "-" and "-" in (options.targets or ()):
        raise InputError("the parameters and the targets cannot both come from stdin")
    console = open_session(options)
    with console.errors_in_json():
        targets = console.select_if_given(for_plan=True)
        console.session.open_inventory({})  # Its plugins may prompt, before the display starts.
    call = partial(
        console.session.plan,
        name,
        read_parameters(assignments or [], params),
        targets=targets,
        noop=noop,
        diff=diff,
        allow_lockout=options.allow_lockout,
        allow_reboot=options.allow_reboot,
        show_sensitive=options.show_sensitive,
    )
    watch = PlanWatch(steps=not console.json, verbose=options.verbose, preview=noop)
    groups, is_terminal = not (console.json or console.stream), console.screen.out.is_terminal
    held = HeldOutput(None, changes=groups, preview=noop, is_terminal=is_terminal)

    def present(result: "PlanResult") -> int:
        if console.json:
            console.screen.print_json(result.value)
        elif result.error:
            console.screen.err.print(*failure_lines(result.error, watch.failures_shown))
        else:
            console.screen.out.print(*success_lines(result))
            if noop:
                console.screen.out.print(Line("This was a preview, and nothing was changed."))
        return exits.SUCCESS if result.ok else exits.FAILURE

    try:
        return supervise(
            console, call, present, owns_stdout=not console.json, watch=watch.show, held=held
        )
    except PlanInputError as error:
        present(error.result)
        return exits.WRONG_USAGE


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
        with console.errors_in_json():
            console.screen.print_json(console.session.plans(name, filter=containing))
    elif name is None:
        lines = two_columns(console.session.plans(filter=containing)["plans"])
        console.screen.out.print(*lines or [Line("No plans were found.")])
    else:
        session = console.session
        _, plan = describe_plan(session.project, name, session.warn)
        console.screen.out.print(*_as_lines(plan))


def _as_lines(plan: Any) -> list[Line]:
    required = [f"{each.name}=VALUE" for each in plan.parameters if each.required]
    optional = [f"[{each.name}=VALUE]" for each in plan.parameters if not each.required]
    if len(optional) > _MOST_IN_USAGE:
        optional = ["[NAME=VALUE]..."]
    lines = [Line(plan.name, "bold")]
    if about := "\n\n".join(filter(None, [plan.summary, plan.docstring])):
        lines.append(wrapped(about, 2))
    usage = " ".join(["orch plan run", plan.name, *required, *optional])
    lines += [Line("\nUsage", "bold"), wrapped(usage, 2, hanging=4)]
    if plan.parameters:
        lines.append(Line("\nParameters", "bold"))
    for each in plan.parameters:
        lines.append(wrapped(f"{each.name}  {each.type_text}", 2, hanging=6))
        notes = (each.description, each.default_text and f"Default: {each.default_text}")
        lines += [wrapped(note, 4) for note in notes if note]
    return [*lines, Line("\nFile", "bold"), Line(f"  {plan.path}")]
