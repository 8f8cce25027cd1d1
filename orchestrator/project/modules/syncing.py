"""Bringing one module's folder to what is declared: look, then prepare, then put in place."""

import os
from pathlib import Path

from msgspec.structs import replace

from orchestrator.project.modules.declarations import Declaration, ModuleError
from orchestrator.project.modules.placing import Workbench
from orchestrator.project.modules.record import (
    FORMAT,
    Origin,
    Record,
    list_files,
    local_changes,
    read_metadata,
    read_record,
    write_record,
)
from orchestrator.project.modules.report import Outcome, reason
from orchestrator.project.modules.sources import Sources, is_settled


class Sync:
    def __init__(self, module: Declaration, project: Path, bench: Workbench, force: bool) -> None:
        self.module = module
        self.outcome = Outcome(module.name, module.folder, "unchanged")
        self.staged: Path | None = None
        self.changes: list[str] = []
        self.is_occupied = False
        self._project = project
        self._bench = bench
        self._force = force
        self._record: Record | None = None

    def look(self) -> bool:
        """Whether the module's source has to be asked."""
        source = self.module.source
        if source is None:
            self.outcome.status = "local"
            return False
        try:
            self._inspect()
        except OSError as error:
            self._fail(error)
            return False
        there = self._record.origin if self._record else forge_origin(self.module.folder)
        self.outcome.earlier = there
        if there and is_settled(source, there) and self._may_stay():
            self._leave(there)
            return False
        return True

    def prepare(self, sources: Sources) -> None:
        """Nothing that a run reads is changed yet."""
        try:
            self._prepare(sources)
        except (ModuleError, OSError) as error:
            self._fail(error)

    def put_in_place(self) -> None:
        try:
            self._inspect()  # Someone may have been editing during the download.
            self._refuse_loss()
            self.outcome.moved_to = self._bench.replace(
                self.module.folder, self.staged, keep_old=self._is_users
            )
            self.outcome.status = "updated" if self.is_occupied else "installed"
        except (ModuleError, OSError) as error:
            self._fail(error)

    def _prepare(self, sources: Sources) -> None:
        module, record, there = self.module, self._record, self.outcome.earlier
        assert module.source
        # A module with no version keeps the one that it has, also when it is installed again.
        origin = there if there and is_settled(module.source, there) else None
        if origin is None or origin.kind != "forge":
            origin = sources.identify(module.source)
        self.outcome.origin = origin
        is_same = there is not None and there.content == origin.content
        if not record and origin.kind == "git" and os.path.exists(module.folder / ".git"):
            is_same = sources.git.checked_out(module.folder) == origin.version
        if is_same and self._may_stay():
            if record and record.origin != origin and not self.changes:
                files = list_files(module.folder)
                write_record(module.folder, replace(record, origin=origin, files=files))
            return self._leave(origin)
        self._refuse_loss()
        staged = self._bench.staging(module.folder)
        sources.fetch(module, origin, staged)
        project, files = relative_project(self._project, module.folder), list_files(staged)
        write_record(
            staged, Record(FORMAT, module.name, project, origin, module.without_spec, files)
        )
        self.staged = staged
        return None

    def _inspect(self) -> None:
        folder = self.module.folder
        # An empty folder, as Git leaves for a submodule, is in nobody's way.
        self.is_occupied = os.path.lexists(folder) and (
            folder.is_symlink() or not folder.is_dir() or bool(os.listdir(folder))
        )
        self._record = read_record(folder)
        self.changes = local_changes(folder, self._record) if self._record else []

    @property
    def _is_users(self) -> bool:
        return bool(self.changes) or (self.is_occupied and not self._record)

    def _may_stay(self) -> bool:
        """Given that it is the right version."""
        if self._is_users:
            return not self._force
        return self._record is not None and self._record.without_spec == self.module.without_spec

    def _leave(self, origin: Origin) -> None:
        self.outcome.origin = origin
        self.outcome.status = "modified" if self.changes else "unchanged"

    def _refuse_loss(self) -> None:
        if self._is_users and not self._force:
            why = f"has local changes ({some(self.changes)})" if self.changes else "is not orch's"
            raise ModuleError(
                f"{self.module.folder} {why}, and is not the version that is declared. "
                "--force moves it aside"
            )

    def _fail(self, error: Exception) -> None:
        self.outcome.status, self.outcome.error = "failed", reason(error)


def forge_origin(folder: Path) -> Origin | None:
    """Of a module that another tool installed. r10k, too, goes by its metadata.json."""
    metadata = read_metadata(folder)
    if os.path.exists(folder / ".git") or not {"name", "version"} <= metadata.keys():
        return None
    return Origin("forge", str(metadata["name"]).replace("/", "-"), str(metadata["version"]))


def relative_project(project: Path, folder: Path) -> str:
    return os.path.relpath(project.resolve(), folder.parent.resolve())


def some(names: list[str]) -> str:
    return ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")
