"""`orch lookup`."""

import enum
from itertools import groupby
from typing import TYPE_CHECKING, Annotated, Any

import typer

from orchestrator.cli import exits
from orchestrator.cli.arguments.options import with_options
from orchestrator.cli.jobs.subject import SubjectOptions
from orchestrator.cli.output.screen import Line
from orchestrator.errors import InputError

if TYPE_CHECKING:
    from orchestrator.actions.lookup import Question
    from orchestrator.cli.jobs.job import Setting


class Strategy(enum.StrEnum):
    FIRST = "first"
    UNIQUE = "unique"
    HASH = "hash"
    DEEP = "deep"


@with_options
def lookup(
    options: SubjectOptions,
    key: Annotated[str, typer.Argument(metavar="KEY", help="Such as ntp::servers or users.0.")],
    explain: Annotated[
        bool, typer.Option("--explain", help="Show each file that was consulted.")
    ] = False,
    merge: Annotated[
        Strategy | None, typer.Option("--merge", help="Instead of the one in lookup_options.")
    ] = None,
    show_sensitive: Annotated[
        bool, typer.Option("--show-sensitive", help="Print Sensitive values.")
    ] = False,
) -> int:
    """Show the value that Hiera gives a key on each target.

    For example: orch lookup ntp::servers -t web1 --explain
    """
    from orchestrator.actions.lookup import LookUp, Question
    from orchestrator.actions.project_code import all_module_facts, load_site
    from orchestrator.catalog.facts.files import read_facts
    from orchestrator.cli.jobs.execution import run_action
    from orchestrator.cli.jobs.job import open_project, select_targets

    if bool(options.targets or options.rerun) == bool(options.facts):
        raise InputError("give either --targets or --facts")
    if options.facts and options.shard is not None:
        raise InputError("--shard splits --targets, and cannot go with --facts")

    def question(setting: "Setting") -> Question:
        environment = load_site(setting.project, to_apply=False).environment
        return Question(environment, key, merge and merge.value, explain, show_sensitive)

    if options.facts:
        setting = open_project(options)
        facts, name = read_facts(options.facts, setting.screen.warn)
        return _answer_offline(setting, question(setting), options.node or name, facts)
    job = select_targets(options)
    action = LookUp(question(job), all_module_facts(job.project), options.node)
    return run_action(job, options, action, lambda result: _describe(result.value))


def _answer_offline(
    setting: "Setting", question: "Question", node: str, facts: dict[str, Any]
) -> int:
    from orchestrator.actions.lookup import KeyNotFoundError

    screen = setting.screen
    value: dict[str, Any] = {}
    try:
        question.answer(node, facts, {}, None, value, screen.warn)
    except KeyNotFoundError as error:
        details = {"outcome": "failed", "may_have_changed": False}
        value["_error"] = {"kind": error.kind, "msg": error.message, "details": details}
    failed = "_error" in value
    if setting.json:
        item = {"target": node, "action": "lookup", "object": question.key}
        items = [{**item, "status": "failure" if failed else "success", "value": value}]
        screen.print_json({"items": items, "target_count": 1, "elapsed_time": 0})
    else:
        for line in _describe(value):
            screen.out.print(line)
        if failed:
            screen.err.print(Line(f"Error: {value['_error']['msg']}", "red"))
    return exits.FAILURE if failed else exits.SUCCESS


def _describe(value: dict[str, Any]) -> list[Line]:
    from orchestrator.yamlfiles import to_yaml

    lines = []
    searches = groupby(value.get("explanation", ()), lambda s: (s["key"], s["layer"], s["merge"]))
    for (key, layer, merge), steps in searches:
        lines.append(Line(f"{key} ({layer}, merge: {merge})"))
        for step in steps:
            place = f"{step['file']}:{step['line']}" if step["line"] else step["file"]
            text = f"  {step['outcome']:<7}  {step['level']}: {place}"
            lines.append(Line(text, "green") if step["outcome"] == "found" else Line(text))
    if "value" in value:
        lines.append(Line(to_yaml(value["value"]).removesuffix("\n...\n").rstrip("\n")))
    return lines
