"""The code that a call applies, and the name by which the store knows it."""

import hashlib
import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from orchestrator.actions.project_code import code_paths, evaluation_settings
from orchestrator.compile.request import Product, Recipe
from orchestrator.errors import InputError
from orchestrator.fleet.learned import OWN_MANIFEST
from orchestrator.project.settings import Project
from orchestrator.session.flags import PathLike
from orchestrator.session.sources import find_manifest

_MANIFEST = "manifest:"
_BLOCK = "block:"


@dataclass(frozen=True)
class Code:
    source: str
    # For the project in a host's environment.
    recipe: Callable[[Project], Recipe]
    # Whether a node classifier's classes are added to it.
    takes_classes: bool = False
    # Whether it is part of a plan's preview, in which Ruby may change nothing.
    only_reads: bool = False

    @property
    def is_block(self) -> bool:
        return self.source.startswith(_BLOCK)

    def other(self, project: Project, source: str) -> "Code | None":
        """The code of that source, to be compiled on behalf of this."""
        code = self if source == self.source else code_named(project, source)
        if code is None or code.only_reads == self.only_reads:
            return code

        def recipe(project: Project) -> Recipe:
            usual = code.recipe(project)
            return replace(usual, paths=replace(usual.paths, only_reads=True))

        return replace(code, recipe=recipe, only_reads=True)


def given_code(project: Project, manifest: PathLike | None, text: str | None) -> Code:
    """Without either, the project's own manifest."""

    def recipe(project: Project) -> Recipe:
        return Recipe(
            code_paths(project, find_manifest(project, manifest, text), text),
            Product.EXPORTS,
            evaluation_settings(project, to_apply=True),
            cloud_facts=project.cloud_facts,
        )

    if text is not None:
        # Too short to confirm a guess at a secret in the code.
        digest = hashlib.sha256(text.encode(errors="replace")).hexdigest()[:6]
        return Code(f"snippet:{digest}", recipe)
    if manifest is None:
        return Code(OWN_MANIFEST, recipe, takes_classes=True)
    path = Path(os.path.abspath(manifest))
    own = _own_manifest(project)
    is_own = own is not None and path in (own, own / "site.pp")
    return Code(OWN_MANIFEST if is_own else f"{_MANIFEST}{path}", recipe)


def block_code(recipe: Recipe) -> Code:
    """A plan's `apply` block."""
    assert recipe.block is not None
    for_exports = replace(recipe, product=Product.EXPORTS)
    source = f"{_BLOCK}{recipe.block.program.token.position}"
    return Code(source, lambda _: for_exports, only_reads=recipe.paths.only_reads)


def code_named(project: Project, source: str) -> Code | None:
    """None if the code is gone. The store keeps no snippet, and no plan's variables."""
    if source == OWN_MANIFEST:
        return given_code(project, None, None) if project.enc or _own_manifest(project) else None
    path = Path(source.removeprefix(_MANIFEST))
    return given_code(project, path, None) if path.is_absolute() and path.exists() else None


def _own_manifest(project: Project) -> Path | None:
    try:
        found = find_manifest(project, None, None)
    except InputError:
        return None
    return found and Path(os.path.abspath(found))
