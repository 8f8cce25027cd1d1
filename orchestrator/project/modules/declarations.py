"""A module as a Puppetfile declares it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from orchestrator.errors import OrchError, Position

LATEST = "latest"


class ModuleError(OrchError):
    """One module cannot be had, or cannot be put in its place."""

    kind = "orch/module-error"


class FromForge(NamedTuple):
    slug: str
    """`owner-name`."""
    version: str | None
    """Exact, or LATEST. With None, any version that is installed will do."""


class FromGit(NamedTuple):
    url: str
    ref: str | None = None
    default_ref: str | None = None
    is_branch: bool = False
    """Whether a branch wins over a tag of the same name."""
    follows_control_branch: bool = False


class FromTarball(NamedTuple):
    url: str
    sha256: str | None


Source = FromForge | FromGit | FromTarball


@dataclass(frozen=True)
class Declaration:
    name: str
    folder: Path
    source: Source | None = field(repr=False)
    """None for a local module, which is part of the project."""
    position: Position
    without_spec: bool = True
    has_install_path: bool = False


@dataclass
class Puppetfile:
    moduledirs: list[Path]
    modules: list[Declaration] = field(default_factory=list)
    forge: str | None = field(default=None, repr=False)
    warnings: list[str] = field(default_factory=list)
