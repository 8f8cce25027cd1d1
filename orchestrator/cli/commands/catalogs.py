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
    options: SubjectOptions,
    arguments: ManifestArgument = None,
    code: CodeOption = None,
    for_puppet_8: Annotated[
        bool, typer.Option("--for-puppet-8", help="List what Puppet 7 lets pass and 8 refuses.")
    ] = False,
) -> int:
    """Check syntax, attributes, values, references and cycles, changing nothing.

    Without --facts or --targets, each node is compiled for an invented Rocky 9 host.
    In a folder, every manifest, template and data file is checked too.

    For example: orch validate site.pp --facts web1.json
    """
    from orchestrator.cli.running import value_of

    console, given = _open(options, arguments, code)
    verdict = value_of(
        console, lambda: console.session.validate(**given, for_puppet_8=for_puppet_8)
    )
    if console.json:
        console.screen.print_json(verdict)
    else:
        if "files" in verdict:
            console.screen.out.print(Line(f"{counted(verdict['files'], 'file')}: valid", "green"))
        for each in verdict["nodes"]:
            text = f"{each['node']}: valid, {counted(each['resources'], 'resource')}"
            console.screen.out.print(Line(text, "green"), *_ruby_lines(each.get("ruby", [])))
        if (breaks := verdict.get("breaks_in_puppet_8")) is not None:
            lines = [Line(f"{each['file']}:{each['line']}: {each['message']}") for each in breaks]
            total = Line(f"{counted(len(breaks), 'place')} would break in Puppet 8")
            console.screen.out.print(*lines, total)
    return 0 if verdict["valid"] else 2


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
