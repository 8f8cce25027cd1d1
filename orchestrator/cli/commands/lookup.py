"""`orch lookup`."""

import enum
from functools import partial
from itertools import groupby
from textwrap import indent
from typing import Annotated, Any

import typer

from orchestrator.cli import exits
from orchestrator.cli.arguments.options import SubjectOptions, with_options
from orchestrator.cli.output.screen import Line


class Strategy(enum.StrEnum):
    FIRST = "first"
    UNIQUE = "unique"
    HASH = "hash"
    DEEP = "deep"


@with_options
def lookup(
    options: SubjectOptions,
    key: Annotated[str, typer.Argument(metavar="KEY", help="Such as ntp::servers or users.0.")],
    words: Annotated[
        list[str] | None,
        typer.Argument(metavar="[NAME=VALUE]...", help="Variables.", show_default=False),
    ] = None,
    plan_hierarchy: Annotated[
        bool, typer.Option("--plan-hierarchy", help="Look it up as a plan does, for no target.")
    ] = False,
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
    from orchestrator.cli.output.results import json_document
    from orchestrator.cli.running import open_session, show_results, value_of

    console = open_session(options)
    pairs = [word.partition("=") for word in words or ()]
    stray = [name for name, equals, _ in pairs if not equals]
    call = partial(
        console.session.lookup,
        key,
        {name: value for name, equals, value in pairs if equals},
        plan_hierarchy=plan_hierarchy,
        facts=options.facts,
        node=options.node,
        merge=merge.value if merge else None,
        explain=explain,
        show_sensitive=show_sensitive,
        targets=None if options.facts and not stray else console.select_if_given(stray),
    )
    if not options.facts and not plan_hierarchy:
        return show_results(console, call, lambda result: _describe(result.data))
    results = value_of(console, call)
    if console.json and plan_hierarchy and not explain:  # The bare value, as in Bolt.
        if error := results[0].error:
            console.screen.print_json({"kind": error.kind, "msg": error.message, "details": {}})
        else:
            console.screen.print_json(results[0].data["value"])
    elif console.json:
        console.screen.out.write("".join(json_document(results)))
    else:
        console.screen.out.print(*_describe(results[0].data))
        if not results.ok:
            console.screen.err.print(Line(f"Error: {results[0].error}", "red"))
    return exits.SUCCESS if results.ok else exits.FAILURE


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
            lines += [Line(indent(note, " " * 11)) for note in step.get("notes", ())]
    if "value" in value:
        lines.append(Line(to_yaml(value["value"]).removesuffix("\n...\n").rstrip("\n")))
    return lines
