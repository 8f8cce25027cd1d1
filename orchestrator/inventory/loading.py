"""Finding and reading a project's inventory."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from orchestrator.errors import InputError
from orchestrator.inventory.given_text import VARIABLE, GivenText, given_text
from orchestrator.inventory.inventory import Inventory
from orchestrator.inventory.plugins.call import Controller
from orchestrator.inventory.plugins.resolver import ReadingResolver, Resolver
from orchestrator.inventory.plugins.structure import names_in, resolve_structure, without_queries
from orchestrator.inventory.tree import Tree
from orchestrator.project.settings import Project
from orchestrator.yamlfiles import parse_yaml, read_yaml


def load_inventory(
    project: Project,
    path: Path | None = None,
    overrides: Mapping[str, Any] | None = None,
    controller: Controller | None = None,
    offer_listed: Callable[[Callable[[], Inventory]], None] = lambda _: None,
    given: GivenText | None = None,
) -> Inventory:
    """Read `$BOLT_INVENTORY`, else `path`, else the project's inventory.yaml.

    `overrides` holds the connection flags under Bolt's option names, such as
    `{"transport": "ssh", "user": "deploy", "run-as": "root", "host-key-check": False}`.
    None means "not given". Each applies to the transports that have such an option.
    `controller` serves the plugins that prompt or run a task. Before any query is made,
    `offer_listed` gets a way to the inventory as it is without the targets that queries add.
    `given` is the text of an inventory without a file, if the caller has read it already.
    """

    def listed() -> Inventory:
        part = without_queries(document, plugins)
        resolve_structure(part, plugins)
        return Inventory(Tree(part, source), source, exists, project, {}, plugins)

    document, source, exists = _read_document(project, path, given or given_text(path))
    plugins = Resolver(project, controller)
    document = plugins.outermost(document)
    offer_listed(listed)
    resolve_structure(document, plugins)
    tree = Tree(document, source)
    if not exists and os.path.exists(misnamed := project.directory / "inventory.yml"):
        raise InputError(
            f"{misnamed} is not read unless --inventoryfile names it",
            hint="Rename it to inventory.yaml.",
        )
    flags = {
        key: str(value) if isinstance(value, Path) else value
        for key, value in (overrides or {}).items()
        if value is not None
    }
    return Inventory(tree, source, exists, project, flags, plugins)


def list_names(project: Project, path: Path | None = None) -> list[str]:
    """The groups, targets and aliases that can be known without a prompt or a program."""
    plugins = ReadingResolver(project)
    document = plugins.outermost(_read_document(project, path, given_text(path))[0])
    resolve_structure(document, plugins)
    return sorted({"all", *names_in(document)})


def _read_document(
    project: Project, path: Path | None, given: GivenText | None
) -> tuple[Any, str, bool]:
    """The document, where it is from, and whether that exists."""
    if given is None:
        file = path or project.directory / "inventory.yaml"
        exists = path is not None or os.path.lexists(file)
        return read_yaml(file) if exists else None, str(file), exists
    if given.source == VARIABLE and path is not None:
        raise InputError("both $BOLT_INVENTORY and --inventoryfile are set; use only one")
    document = parse_yaml(given.text, given.source)
    if given.source == VARIABLE and isinstance(document, str):
        raise InputError(
            "$BOLT_INVENTORY must hold the text of an inventory",
            hint="To name a file, use --inventoryfile.",
        )
    return document, given.source, True
