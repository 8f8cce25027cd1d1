"""What `orch module show` lists. It reads only the disk."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from orchestrator.errors import InputError
from orchestrator.project.modules.declarations import LATEST, Declaration, FromForge, FromGit
from orchestrator.project.modules.dependencies import needs_of
from orchestrator.project.modules.puppetfile import VERSION
from orchestrator.project.modules.record import Origin, local_changes, read_metadata, read_record
from orchestrator.project.modules.sources import is_settled
from orchestrator.project.modules.syncing import forge_origin
from orchestrator.project.modules.wanted import absent_modules, read_wanted


def describe_modules(
    directory: Path, modulepath: Sequence[Path], used: Mapping[str, Path], warnings: list[str]
) -> dict[str, Any]:
    """`used` has the folder that each name leads to when code is loaded."""
    try:
        declared = {module.folder: module for module in read_wanted(directory).parse().modules}
    except InputError as error:
        warnings.append(str(error))
        declared = {}
    folders = [*used.values(), *filter(os.path.isdir, declared)]
    folders += [at / name for at in modulepath for name in used if os.path.isdir(at / name)]
    names = {folder: name for name, folder in used.items()}
    versions = {name: _version(read_metadata(folder)) for name, folder in used.items()}
    modules = [
        _describe(names.get(folder, folder.name), folder, declared.get(folder), versions)
        | {"used": folder in names}
        for folder in dict.fromkeys(folders)
    ]
    return {
        "modulepath": list(map(str, modulepath)),
        "modules": sorted(modules, key=lambda each: (each["name"], not each["used"])),
        "absent": list(absent_modules(directory, modulepath)),
    }


def describe_origin(origin: Origin | None) -> dict[str, Any] | None:
    if origin is None:
        return None
    described = {"kind": origin.kind, "address": origin.address, "version": origin.version}
    return described | {"ref": origin.ref} if origin.ref else described


def _describe(
    name: str, folder: Path, module: Declaration | None, versions: Mapping[str, str | None]
) -> dict[str, Any]:
    metadata, record = read_metadata(folder), read_record(folder)
    origin = record.origin if record else forge_origin(folder)
    unmet = [
        {"name": need.title, "requirement": need.requirement, "found": versions.get(need.name)}
        for need in needs_of(metadata)
        if need.name not in versions or not need.allows(versions[need.name])
    ]
    return {
        "name": name,
        "version": _version(metadata),
        "path": str(folder),
        "source": describe_origin(record.origin if record else None),
        "declared": module is not None,
        "outdated": _is_outdated(module, origin, is_own=record is not None),
        "local_changes": local_changes(folder, record) if record else [],
        "unmet_dependencies": unmet,
    }


def _is_outdated(module: Declaration | None, origin: Origin | None, *, is_own: bool) -> bool:
    """Whether a branch has moved, or a newer release is out, cannot be told from here."""
    source = module and module.source
    if not source or not origin:
        return False
    if isinstance(source, FromForge):
        version = None if source.version == LATEST else source.version
        return not is_settled(source._replace(version=version), origin)
    if is_own and isinstance(source, FromGit):
        refs = (source.ref, source.default_ref) if source.ref else (source.default_ref or "HEAD",)
        return origin.ref not in refs and not source.follows_control_branch
    return is_own and not is_settled(source, origin)


def _version(metadata: dict[str, Any]) -> str | None:
    version = str(metadata.get("version"))
    return version if VERSION.fullmatch(version) else None
