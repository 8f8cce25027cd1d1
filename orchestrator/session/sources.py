"""Which manifest or file a call is about."""

from pathlib import Path

from orchestrator.errors import InputError, Position
from orchestrator.project.settings import Project
from orchestrator.session.flags import PathLike


def find_manifest(project: Project, given: PathLike | None, code: str | None) -> Path | None:
    if code is not None:
        if given is not None:
            raise InputError(f"give either a manifest ({given}) or --execute, not both")
        return None
    if given is not None:
        if not (path := Path(given)).exists():
            hint = "Give Puppet code with -e, or run a shell command with 'orch command'."
            is_path = path.suffix == ".pp"
            raise InputError(
                "there is no such manifest", Position(str(given)), hint=None if is_path else hint
            )
        return path
    folder, named = project.environment.folder, project.environment.manifest
    if named and not named.exists():
        raise InputError(
            f"'manifest' names {named}, which is missing",
            Position(str(folder / "environment.conf")),
        )
    for default in [named] if named else (folder / "manifests", folder / "site.pp"):
        if default.exists():
            return default.relative_to(Path.cwd()) if Path.cwd() in default.parents else default
    if project.enc:
        return None
    raise InputError(
        f"no manifest was given, and {folder} has neither manifests/ nor site.pp",
        hint="Name a file or folder, or give code with -e.",
    )


def find_upload(project: Project, source: str) -> Path:
    from orchestrator.actions.project_code import project_modules

    if not source:
        raise InputError("the source is empty")
    path = Path(source)
    if path.exists() or path.is_absolute():
        return path
    module, _, rest = source.partition("/")
    folder = project_modules(project).paths.get(module)
    candidates = [Path(folder, "files", rest), Path(folder, rest)] if folder and rest else []
    return next((candidate for candidate in candidates if candidate.exists()), path)
