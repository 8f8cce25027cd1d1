"""The verdict of `validate`."""

import os
from collections.abc import Awaitable, Callable, Collection
from pathlib import Path
from typing import Any

import trio

from orchestrator.compile.result import CompileResult
from orchestrator.errors import InputError, Position
from orchestrator.language.diagnostics import ERRORS_IN_PUPPET_8
from orchestrator.project.settings import Project
from orchestrator.session.core import in_thread
from orchestrator.session.flags import PathLike

Compile = Callable[[PathLike | None], Awaitable[dict[str, CompileResult]]]
_MOST_ERRORS = 50


async def validate(
    project: Project,
    manifest: PathLike | None,
    compile_nodes: Compile,
    known_variables: Callable[[], Collection[str]] | None,
) -> dict[str, Any]:
    """With `known_variables`, the code is compiled as by Puppet 7 and held against Puppet 8."""
    verdict: dict[str, Any] = {"valid": True}
    breaks = {}
    compiles = True
    if manifest is not None and await trio.Path(manifest).is_dir():
        from orchestrator.session.folder_checks import FolderCheck

        folder = Path(manifest)
        check = await in_thread(lambda: FolderCheck(project, folder))
        if errors := await in_thread(check.errors):
            raise _together(errors)
        verdict["files"] = check.checked
        if known_variables:
            found = await in_thread(lambda: check.strict_findings(known_variables()))
            breaks = {each.position: each.cause for each in found}
        compiles, manifest = _what_to_compile(project, folder)
    results = await compile_nodes(manifest) if compiles else {}
    verdict["nodes"] = [_node(name, result) for name, result in results.items()]
    if known_variables:
        messages = (message for result in results.values() for message in result.messages)
        strict = (each for each in messages if each.code in ERRORS_IN_PUPPET_8)
        by_place = {_place(position): text for position, text in breaks.items()}
        by_place |= {_place(each.position): each.text for each in strict}
        verdict["breaks_in_puppet_8"] = [
            {"file": file, "line": line, "message": text}
            for (file, line, _), text in sorted(by_place.items())
        ]
        verdict["valid"] = not by_place
    return verdict


def _place(position: Position | None) -> tuple[str, int, int]:
    if position is None:
        return "", 0, 0
    file = os.path.relpath(position.file) if os.path.exists(position.file) else position.file
    return file, position.line or 0, position.column or 0


def _what_to_compile(project: Project, folder: Path) -> tuple[bool, Path | None]:
    """Whether the folder has nodes to compile, and from which manifest; None is the project's."""
    from orchestrator.session.folder_checks import holds_entry_manifests

    if holds_entry_manifests(folder):
        return any(folder.rglob("*.pp")), folder
    own = project.environment
    has_manifest = own.manifest or any(
        (own.folder / name).exists() for name in ("manifests", "site.pp")
    )
    return bool(has_manifest) and folder.samefile(own.folder), None


def _node(name: str, result: CompileResult) -> dict[str, Any]:
    labels = (label for label in result.steps.labels if label.why_ruby)
    needs = [{"resource": label.ref, "reason": label.why_ruby} for label in labels]
    return {"node": name, "resources": result.resource_count} | ({"ruby": needs} if needs else {})


def _together(errors: list[InputError]) -> InputError:
    first, *others = errors
    lines = [first.hint, *map(str, others[: _MOST_ERRORS - 1])]
    if len(errors) > _MOST_ERRORS:
        lines.append(f"... and {len(errors) - _MOST_ERRORS} more.")
    hint = "\n".join(filter(None, lines))
    return InputError(first.message, first.position, hint=hint, kind=first.kind)
