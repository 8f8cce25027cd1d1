"""`orch plan`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from orchestrator.cli import exits
from orchestrator.cli.arguments.manifests import AllowLockoutOption, ShowSensitiveOption
from orchestrator.cli.arguments.options import FleetOptions, ProjectOptions, with_options
from orchestrator.cli.arguments.parameters import read_parameters
from orchestrator.cli.output.screen import Line
from orchestrator.errors import InputError, OrchError

if TYPE_CHECKING:
    from orchestrator.cli.jobs.job import Job, Setting
    from orchestrator.plans.executor import Executor
    from orchestrator.plans.plan import Plan, PlanParameter
    from orchestrator.plans.runtime import PlanRuntime

plan_app = typer.Typer(help="Run and list plans.")


@plan_app.command()
@with_options
def run(
    options: FleetOptions,
    name: Annotated[str, typer.Argument(metavar="PLAN", help="Such as app::deploy.")],
    assignments: Annotated[
        list[str] | None,
        typer.Argument(metavar="[NAME=VALUE]...", help="Its parameters.", show_default=False),
    ] = None,
    params: Annotated[
        str | None,
        typer.Option(metavar="JSON", help="The parameters as JSON, @FILE, or - for stdin."),
    ] = None,
    allow_lockout: AllowLockoutOption = False,
    show_sensitive: ShowSensitiveOption = False,
) -> int:
    """Run a plan, written in YAML or the Puppet language.

    For example: orch plan run app::deploy version=1.4 -t web
    """
    from orchestrator.cli.jobs.plan_execution import report_error, run_plan
    from orchestrator.plans.runtime import PlanRuntime
    from orchestrator.plans.yaml_plan import YamlPlan

    if params == "-" and "-" in (options.targets or ()):
        raise InputError("the parameters and the targets cannot both come from stdin")
    job = _job(options)
    runtime = PlanRuntime(job.project, job.inventory, YamlPlan)
    runtime.allow_lockout, runtime.show_sensitive = allow_lockout, show_sensitive
    try:
        plan = runtime.find(name)
        arguments = _arguments(plan, assignments or [], params)
        if options.targets or options.rerun:
            _fill_targets(job, plan, arguments, sharded=options.shard is not None)
        plan.check(arguments)
    except OrchError as error:
        report_error(job, error)
        return exits.WRONG_USAGE

    def call(executor: "Executor") -> Any:
        if options.shard is not None and not job.targets:
            return None
        runtime.executor, executor.secrets = executor, runtime.secrets
        for target in job.targets:
            if target.ad_hoc:  # Its name, which is all that the plan gets, lacks a URI's password.
                runtime.targets.resolve(target.name)[0].target = target
        return runtime.run(plan, arguments)

    return run_plan(job, options, plan.name, call)


def _job(options: FleetOptions) -> "Job":
    from orchestrator.cli.jobs.job import (
        Job,
        connection_flags,
        open_inventory,
        open_project,
        select_targets,
    )

    if options.targets or options.rerun:
        return select_targets(options)
    if options.shard is not None:
        raise InputError(
            "--shard splits only what --targets or --rerun selects",
            hint="Give the plan its targets with --targets, not as a parameter.",
        )
    setting = open_project(options)
    inventory = open_inventory(setting, options.inventoryfile, connection_flags(options))
    return Job(setting.project, setting.screen, inventory, [])


def _arguments(plan: "Plan", assignments: list[str], params: str | None) -> dict[str, Any]:
    from orchestrator.actions.task.results import strict_json
    from orchestrator.language.values import Sensitive

    kinds = {parameter.name: parameter.type for parameter in plan.parameters}

    def fits(name: str, value: Any) -> bool:
        return kinds[name].is_instance(wrapped(name, value))

    def wrapped(name: str, value: Any) -> Any:
        kind = kinds.get(name)
        if kind is None or value is None or kind.is_instance(value):
            return value
        # Also when it does not fit, so that the complaint cannot quote it.
        secret = kind.is_instance(Sensitive(value)) or "Sensitive" in str(kind)
        return Sensitive(value) if secret else value

    def from_text(name: str, text: str) -> Any:
        try:
            value = strict_json(text)
        except ValueError:
            return text
        return text if name in kinds and not fits(name, value) and fits(name, text) else value

    given = read_parameters(assignments, params, from_text)
    return {name: wrapped(name, value) for name, value in given.items()}


def _fill_targets(job: "Job", plan: "Plan", arguments: dict[str, Any], *, sharded: bool) -> None:
    takers = [
        parameter.name
        for parameter in plan.parameters
        if parameter.name == "nodes"
        or (parameter.name == "targets" and "TargetSpec" in str(parameter.type))
    ]
    if len(takers) != 1:
        has = "both $nodes and $targets" if takers else "no parameter 'TargetSpec $targets'"
        if sharded:  # Every shard would run all of the plan.
            raise InputError(f"--shard cannot split {plan.name}, since it has {has}")
        job.screen.warn(f"--targets and --rerun have no effect, since {plan.name} has {has}")
        job.targets.clear()
    elif takers[0] in arguments:
        raise InputError(f"'{takers[0]}' is given both as a parameter and by --targets or --rerun")
    else:
        arguments[takers[0]] = ",".join(target.name for target in job.targets) or []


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
    from orchestrator.cli.jobs.job import open_project
    from orchestrator.inventory.inventory import Inventory
    from orchestrator.inventory.plugins.resolver import Resolver
    from orchestrator.inventory.tree import Tree
    from orchestrator.plans.runtime import PlanRuntime
    from orchestrator.plans.yaml_plan import YamlPlan

    setting = open_project(options)
    project = setting.project
    # Loading the real inventory could prompt, or run a plugin.
    nobody = Inventory(Tree(None, ""), "", False, project, {}, Resolver(project, None))
    runtime = PlanRuntime(project, nobody, YamlPlan)
    if name is None:
        _list(setting, runtime, containing)
    elif setting.json:
        setting.screen.print_json(_as_json(runtime, runtime.find(name)))
    else:
        setting.screen.out.print(*_as_lines(runtime.find(name)))


def _list(setting: "Setting", runtime: "PlanRuntime", containing: str) -> None:
    rows = []
    for name in runtime.paths:
        if containing in name and setting.project.listed_plans.match(name):
            try:
                plan = runtime.find(name)
            except OrchError as error:
                setting.screen.warn(f"{name} is left out: {str(error).splitlines()[0]}")
                continue
            if not plan.private:
                rows.append((name, (plan.description or "").strip().partition("\n")[0] or None))
    if setting.json:
        setting.screen.print_json({"plans": rows, "modulepath": runtime.modules.modulepath})
    else:
        width = max((len(name) for name, _ in rows), default=0)
        lines = [Line(f"{name:{width}}  {summary or ''}".rstrip()) for name, summary in rows]
        setting.screen.out.print(*lines or [Line("No plans were found.")])


def _as_json(runtime: "PlanRuntime", plan: "Plan") -> dict[str, Any]:
    def entry(parameter: "PlanParameter") -> dict[str, Any]:
        fields = {
            "type": parameter.type_text,
            "sensitive": "Sensitive" in str(parameter.type),
            "default_value": parameter.default_text,
            "description": parameter.description,
        }
        return {key: value for key, value in fields.items() if value is not None}

    return {
        "name": plan.name,
        "description": plan.description,
        "parameters": {parameter.name: entry(parameter) for parameter in plan.parameters},
        "module_dir": runtime.modules.paths.get(plan.name.partition("::")[0]),
        "private": plan.private,
    }


def _as_lines(plan: "Plan") -> list[Line]:
    words = [
        f"{each.name}=VALUE" if each.required else f"[{each.name}=VALUE]"
        for each in plan.parameters
    ]
    lines = [Line(plan.name, "bold")]
    if plan.description:
        lines.append(Line("  " + plan.description.strip().replace("\n", "\n  ")))
    lines += [Line("\nUsage", "bold"), Line(" ".join(["  orch plan run", plan.name, *words]))]
    if plan.parameters:
        lines.append(Line("\nParameters", "bold"))
    for each in plan.parameters:
        lines.append(Line(f"  {each.name}  {each.type_text}"))
        notes = (each.description, each.default_text and f"Default: {each.default_text}")
        lines += [Line("    " + note.strip().replace("\n", "\n    ")) for note in notes if note]
    return [*lines, Line("\nFile", "bold"), Line(f"  {plan.path}")]
