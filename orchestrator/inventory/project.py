"""A Bolt project: where it is, and what bolt-project.yaml and bolt-defaults.yaml say."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Project:
    directory: Path
    # Search order, ending with the project's .modules. Folders need not exist.
    modulepath: tuple[Path, ...]
    # Need not exist, unless it was configured.
    hiera_config: Path
    # With a name, the project's directory is itself a module of that name.
    name: str | None = None
    # None where no file sets it.
    concurrency: int | None = None
    format: str = "human"
    color: bool = True
    spinner: bool = True
    stream: bool = False
    show_diff: bool = False
    warnings: tuple[str, ...] = ()


def find_project(directory: Path | None = None) -> Project:
    """`directory` (from `--project`), else `$BOLT_PROJECT`, else the nearest one above the cwd."""
    raise NotImplementedError
