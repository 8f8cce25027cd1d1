"""What an installation did."""

from dataclasses import dataclass, field
from pathlib import Path

from orchestrator.errors import OrchError
from orchestrator.project.modules.record import Origin


@dataclass
class Outcome:
    name: str
    folder: Path
    status: str
    """installed, updated, removed, unchanged, modified, local, held or failed."""
    origin: Origin | None = None
    earlier: Origin | None = None
    error: str | None = None
    moved_to: Path | None = None
    """Where `force` put what was in the way."""


@dataclass
class Report:
    puppetfile: Path | None = None
    is_pinned_anew: bool = False
    moduledirs: list[Path] = field(default_factory=list)
    modules: list[Outcome] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def failures(self) -> list[Outcome]:
        return [each for each in self.modules if each.status == "failed"]


class InstallError(OrchError):
    kind = "orch/module-error"

    def __init__(self, report: Report) -> None:
        lines = [f"  {each.name}: {each.error}" for each in report.failures]
        super().__init__("\n".join([f"cannot install all modules of {report.puppetfile}", *lines]))
        self.report = report


def reason(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)
