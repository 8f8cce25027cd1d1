"""Which Puppet code a command is about."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from orchestrator.errors import InputError, Position

if TYPE_CHECKING:
    from orchestrator.inventory.project import Project

# A list, so that what a shell has made of an unquoted `web*` can be explained.
ManifestArgument = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[MANIFEST]",
        help="A file or a folder; by default the project's manifests/, else its site.pp.",
        show_default=False,
    ),
]
CodeOption = Annotated[
    str | None,
    typer.Option("--execute", "-e", metavar="CODE", help="Puppet code, in place of a manifest."),
]
AllowLockoutOption = Annotated[
    bool, typer.Option("--allow-lockout", help="Make changes that end orch's own access.")
]
ShowSensitiveOption = Annotated[
    bool, typer.Option("--show-sensitive", help="Show secrets, and private files' old content.")
]


def split_arguments(arguments: list[str] | None) -> tuple[str | None, list[str]]:
    """The manifest, and the arguments that have no meaning."""
    words = list(arguments or ())
    plausible = [
        word
        for word in words
        if word.endswith(".pp") or not Path(word).exists() or any(Path(word).glob("**/*.pp"))
    ]
    if not plausible:
        # One odd file may be a manifest all the same; the selector will say if it is not.
        return (words[0], []) if len(words) == 1 else (None, words)
    words.remove(plausible[0])
    return plausible[0], words


def find_manifest(project: "Project", given: str | None, code: str | None) -> Path | None:
    if code is not None:
        if given is not None:
            raise InputError(f"give either a manifest ({given}) or --execute, not both")
        return None
    if given is not None:
        if not Path(given).exists():
            hint = "Give Puppet code with -e, or run a shell command with 'orch command'."
            is_path = given.endswith(".pp")
            raise InputError(
                "there is no such manifest", Position(given), hint=None if is_path else hint
            )
        return Path(given)
    for default in (project.directory / "manifests", project.directory / "site.pp"):
        if default.exists():
            return default.relative_to(Path.cwd()) if Path.cwd() in default.parents else default
    raise InputError(
        f"no manifest was given, and {project.directory} has neither manifests/ nor site.pp",
        hint="Name a file or folder, or give code with -e.",
    )
