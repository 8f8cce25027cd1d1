"""`orch compile`, `orch validate` and `orch graph`: looking at a catalog without applying it."""

import enum
from typing import TYPE_CHECKING, Annotated, Any

import typer

from orchestrator.cli.arguments.manifests import CodeOption, ManifestArgument, split_arguments
from orchestrator.cli.arguments.options import SubjectOptions, with_options
from orchestrator.cli.output.screen import Line, counted

if TYPE_CHECKING:
    from orchestrator import AsyncSession
    from orchestrator.cli.console import Console


class Syntax(enum.StrEnum):
    DOT = "dot"
    MERMAID = "mermaid"


@with_options
def compile_catalog(
    options: SubjectOptions,
    arguments: ManifestArgument = None,
    code: CodeOption = None,
    show_sensitive: Annotated[
        bool, typer.Option("--show-sensitive", help="Print secrets and passwords.")
    ] = False,
) -> int:
    """Print one host's catalog in Puppet's JSON format.

    For example: orch compile site.pp --facts web1.json
    """
    from orchestrator.cli.running import value_of

    console, given = _open(options, arguments, code)
    catalog = value_of(
        console, lambda: console.session.compile(**given, show_sensitive=show_sensitive)
    )
    console.screen.print_json(catalog)
    return 0


@with_options
def validate(
    options: SubjectOptions, arguments: ManifestArgument = None, code: CodeOption = None
) -> int:
    """Check syntax, attributes, values, references and cycles, changing nothing.

    Without --facts or --targets, each node is compiled for an invented Rocky 9 host.

    For example: orch validate site.pp --facts web1.json
    """
    from orchestrator.cli.running import value_of

    console, given = _open(options, arguments, code)
    verdict = value_of(console, lambda: console.session.validate(**given))
    if console.json:
        console.screen.print_json(verdict)
    else:
        for each in verdict["nodes"]:
            text = f"{each['node']}: valid, {counted(each['resources'], 'resource')}"
            console.screen.out.print(Line(text, "green"), *_ruby_lines(each.get("ruby", [])))
    return 0


def _ruby_lines(needs: list[dict[str, str]]) -> list[Line]:
    by_reason: dict[str, list[str]] = {}
    for each in needs:
        by_reason.setdefault(each["reason"], []).append(each["resource"])
    return [
        Line(f"  Needs Ruby, since {reason}: {', '.join(refs)}")
        for reason, refs in by_reason.items()
    ]


@with_options
def graph(
    options: SubjectOptions,
    arguments: ManifestArgument = None,
    code: CodeOption = None,
    syntax: Annotated[Syntax, typer.Option("--syntax", help="How to write it.")] = Syntax.DOT,
) -> int:
    """Draw a catalog's order and refresh edges as DOT or Mermaid.

    For example: orch graph site.pp -t web1 | dot -Tsvg > site.svg
    """
    from orchestrator.cli.running import value_of

    console, given = _open(options, arguments, code)
    text = value_of(console, lambda: console.session.graph(**given, syntax=syntax.value))
    if console.json:
        console.screen.print_json({"syntax": syntax, "graph": text})
    else:
        console.screen.out.print(Line(text))
    return 0


def _open(
    options: SubjectOptions, arguments: list[str] | None, code: str | None
) -> tuple["Console[AsyncSession]", dict[str, Any]]:
    from orchestrator.cli.running import open_session

    manifest, stray = split_arguments(arguments)
    console = open_session(options)
    given = {"manifest": manifest, "code": code, "facts": options.facts, "node": options.node}
    return console, given | {"targets": console.select_if_given(stray)}
