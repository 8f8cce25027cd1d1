"""`orch compile`, `orch validate` and `orch graph`: looking at a catalog without applying it."""

import enum
from typing import TYPE_CHECKING, Annotated

import typer

from orchestrator.cli.arguments.manifests import (
    CodeOption,
    ManifestArgument,
    find_manifest,
    split_arguments,
)
from orchestrator.cli.arguments.options import with_options
from orchestrator.cli.jobs.subject import Subject, SubjectOptions, find_subject, open_setting
from orchestrator.cli.output.screen import Line, counted
from orchestrator.errors import InputError

if TYPE_CHECKING:
    from orchestrator.catalog.checked import CheckedCatalog
    from orchestrator.catalog.site import Site
    from orchestrator.cli.jobs.job import Setting
    from orchestrator.language.compiled import Catalog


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
    from orchestrator.catalog.passwords import with_passwords_marked
    from orchestrator.language.catalog_json import catalog_to_data

    setting, site = _open(options, arguments, code)
    subject = find_subject(setting, options)
    if subject is None:
        raise InputError("a catalog needs facts", hint="Give --facts FILE or --targets TARGET.")
    catalog = _compile(setting, site, subject)
    catalog = with_passwords_marked(catalog, site.types)
    setting.screen.print_json(catalog_to_data(catalog, reveal_sensitive=show_sensitive))
    return 0


@with_options
def validate(
    options: SubjectOptions, arguments: ManifestArgument = None, code: CodeOption = None
) -> int:
    """Check syntax, attributes, values, references and cycles, changing nothing.

    Without --facts or --targets, each node is compiled for an invented Rocky 9 host.

    For example: orch validate site.pp --facts web1.json
    """
    setting, site = _open(options, arguments, code)
    counts = {
        subject.node: len(_check(setting, site, subject).declared)
        for subject in _subjects(setting, site, options)
    }
    if setting.json:
        nodes = [{"node": node, "resources": count} for node, count in counts.items()]
        setting.screen.print_json({"valid": True, "nodes": nodes})
    else:
        for node, count in counts.items():
            setting.screen.out.print(Line(f"{node}: valid, {counted(count, 'resource')}", "green"))
    return 0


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
    from orchestrator.catalog.drawing import to_dot, to_mermaid

    setting, site = _open(options, arguments, code)
    checked = _check(setting, site, _subjects(setting, site, options)[0])
    text = (to_dot if syntax is Syntax.DOT else to_mermaid)(checked)
    if setting.json:
        setting.screen.print_json({"syntax": syntax, "graph": text})
    else:
        setting.screen.out.print(Line(text))
    return 0


def _open(
    options: SubjectOptions, arguments: list[str] | None, code: str | None
) -> tuple["Setting", "Site"]:
    from orchestrator.actions.project_code import load_site

    given, stray = split_arguments(arguments)
    setting = open_setting(options, stray)
    manifest = find_manifest(setting.project, given, code)
    return setting, load_site(setting.project, manifest, code, to_apply=False)


def _subjects(setting: "Setting", site: "Site", options: SubjectOptions) -> list[Subject]:
    from orchestrator.catalog.facts.files import STAND_IN_FACTS, node_name

    if subject := find_subject(setting, options):
        return [subject]
    if options.node:
        return [Subject(options.node, STAND_IN_FACTS)]
    names, patterns = site.environment.node_names()
    for pattern in patterns:
        setting.screen.warn(f"node /{pattern}/ is left out: name a host for it with --node")
    if not names and not patterns:
        names = [node_name(STAND_IN_FACTS)]
    if not names:
        raise InputError("there is no node to compile", hint="Name one with --node.")
    return [Subject(name, STAND_IN_FACTS) for name in names]


def _compile(setting: "Setting", site: "Site", subject: Subject) -> "Catalog":
    catalog = site.compile(subject.node, subject.facts, subject.variables, subject.identity)
    for level, text, position in catalog.messages:
        said = f"{position}: {text}" if position else text
        if level == "notice":
            setting.screen.err.print(Line(f"Notice: {said}"))
        elif level not in ("debug", "info"):
            setting.screen.warn(said)
    return catalog


def _check(setting: "Setting", site: "Site", subject: Subject) -> "CheckedCatalog":
    from orchestrator.catalog.site import platform_of
    from orchestrator.catalog.tags import TagFilter

    catalog = _compile(setting, site, subject)
    checked = site.check(catalog, platform_of(subject.facts), TagFilter())
    site.steps(checked)  # Finds the sources that are missing.
    return checked
