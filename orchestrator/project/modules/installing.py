"""`install_modules`: everything is fetched first, and only then is any module replaced."""

import contextlib
import dataclasses
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from orchestrator.errors import InputError, Position
from orchestrator.project.modules import pinning
from orchestrator.project.modules.declarations import Declaration, FromGit, ModuleError, Puppetfile
from orchestrator.project.modules.git import Git
from orchestrator.project.modules.locks import locked
from orchestrator.project.modules.parallel import as_finished
from orchestrator.project.modules.placing import Workbench, place_to_keep
from orchestrator.project.modules.record import local_changes, read_record
from orchestrator.project.modules.report import InstallError, Outcome, Report, reason
from orchestrator.project.modules.settings import InstallSettings, cache_folder
from orchestrator.project.modules.sources import Sources
from orchestrator.project.modules.syncing import Sync, relative_project, some
from orchestrator.project.modules.wanted import Wanted, read_wanted

# A stage, and how many of how many modules have passed it.
Progress = Callable[[str, int, int], object]


def install_modules(
    directory: Path,
    *,
    force: bool = False,
    branch: str | None = None,
    progress: Progress = lambda *_: None,
    settings: Callable[[], InstallSettings] = InstallSettings,
    is_provided: Callable[[Declaration], bool] = lambda _: False,
) -> Report:
    """Install what the folder's Puppetfile or `modules:` lists, or raise InstallError.

    `branch` is what :control_branch means, and by default the branch that is checked out.
    `settings` may run plugins, so it is called only if something has to be fetched.
    A module that `is_provided` is left alone.
    """
    directory = Path(os.path.abspath(directory))
    waiting = "Waiting for another installation in this folder"
    try:
        with locked(directory, lambda: progress(waiting, 0, 0)), contextlib.ExitStack() as stack:
            installation = _Installation(directory, force, progress, settings, stack)
            report = installation.run(branch, is_provided)
    except OSError as error:
        raise ModuleError(f"cannot install modules: {reason(error)}") from None
    if report.failures:
        raise InstallError(report)
    return report


class _Installation:
    def __init__(
        self,
        directory: Path,
        force: bool,
        progress: Progress,
        settings: Callable[[], InstallSettings],
        stack: contextlib.ExitStack,
    ) -> None:
        self._directory = directory
        self._force = force
        self._progress = progress
        self._settings = settings
        self._stack = stack
        self._report = Report()
        self._bench = Workbench(directory)
        self._sources: Sources | None = None

    def run(self, branch: str | None, is_provided: Callable[[Declaration], bool]) -> Report:
        report, wanted = self._report, read_wanted(self._directory)
        if wanted.text is None and not wanted.specs:
            return report
        puppetfile = self._puppetfile(wanted)
        report.puppetfile, report.moduledirs = wanted.path, puppetfile.moduledirs
        report.warnings += puppetfile.warnings
        modules = [each for each in puppetfile.modules if not is_provided(each)]
        provided = {each.folder for each in puppetfile.modules if each not in modules}
        modules = list(self._with_branch(modules, branch))
        parents = [*dict.fromkeys([*puppetfile.moduledirs, *(m.folder.parent for m in modules)])]
        syncs = [Sync(module, self._directory, self._bench, self._force) for module in modules]
        report.modules = [sync.outcome for sync in syncs]
        try:
            self._prepare([sync for sync in syncs if sync.look()], puppetfile.forge)
            # Ctrl-C reaches only the main thread, which then waits for these renames to end.
            with ThreadPoolExecutor(1) as executor:
                executor.submit(self._change, syncs, parents, provided).result()
        finally:
            if self._sources:
                self._sources.close()
            for parent in parents:
                self._bench.clear(parent)
        return report

    def _open_sources(self, forge: str | None) -> Sources:
        if self._sources is None:
            settings, warnings = self._settings(), self._report.warnings
            warnings += settings.warnings
            self._sources = Sources(self._directory, settings, forge, warnings.append)
            self._stack.callback(self._sources.close)
        return self._sources

    def _puppetfile(self, wanted: Wanted) -> Puppetfile:
        pinning.check_ranges(wanted.specs)
        is_users = wanted.text is not None and not pinning.is_managed(wanted.text)
        is_r10ks = is_users and wanted.is_control_repository
        if wanted.specs and self._force and not is_r10ks:
            return self._pin(wanted, None, keep_old=is_users)
        puppetfile = wanted.parse()
        unmet = pinning.unmet_specs(wanted, puppetfile)
        if unmet and not is_users:
            return self._pin(wanted, puppetfile, keep_old=False)
        if unmet:
            lacking = f"this lacks what 'modules' asks for: {', '.join(map(str, unmet))}"
            if not is_r10ks:
                hint = "Add that to it, or let --force write a new one and keep this one aside."
                raise InputError(lacking, Position(str(wanted.path)), hint=hint)
            puppetfile.warnings.append(f"{wanted.path}: {lacking}. Only the Puppetfile counts.")
        return puppetfile

    def _pin(self, wanted: Wanted, earlier: Puppetfile | None, *, keep_old: bool) -> Puppetfile:
        self._progress("Resolving dependencies", 0, 0)
        text = pinning.pinned_text(wanted, earlier, self._open_sources(None))
        puppetfile = wanted.parse(text)
        if text != wanted.text:
            partial = wanted.path.with_name(".Puppetfile.partial")
            partial.unlink(missing_ok=True)
            partial.write_text(text)
            if keep_old:
                kept = wanted.path.rename(place_to_keep(wanted.path))
                self._report.warnings.append(f"The earlier Puppetfile is now {kept}.")
            partial.replace(wanted.path)
            self._report.is_pinned_anew = True
        return puppetfile

    def _with_branch(self, modules: list[Declaration], branch: str | None) -> Iterator[Declaration]:
        for module in modules:
            source = module.source
            if isinstance(source, FromGit) and source.follows_control_branch:
                branch = branch or Git(self._directory, cache_folder()).current_branch()
                if not (branch or source.default_ref):
                    raise InputError(
                        f":control_branch means nothing, since {self._directory} is on no branch",
                        module.position,
                        hint="Check out a branch, or add :default_branch.",
                    )
                module = dataclasses.replace(module, source=source._replace(ref=branch))
            yield module

    def _prepare(self, syncs: list[Sync], forge: str | None) -> None:
        if not syncs:
            return
        sources = self._open_sources(forge)
        self._progress("Fetching modules", 0, len(syncs))
        for done, _ in enumerate(as_finished(lambda sync: sync.prepare(sources), syncs), 1):
            self._progress("Fetching modules", done, len(syncs))

    def _change(self, syncs: list[Sync], parents: list[Path], provided: set[Path]) -> None:
        """After a failure, what is absent is still added, but what is there stays as it is."""
        report = self._report
        has_failed = bool(report.failures)
        for sync in syncs:
            name, folder = sync.module.name, sync.module.folder
            if sync.staged and sync.is_occupied and has_failed:
                sync.outcome.status = "held"
            elif sync.staged:
                sync.put_in_place()
            elif sync.outcome.status == "modified":
                report.warnings.append(f"{folder} has local changes: {some(sync.changes)}.")
            elif sync.outcome.status == "local" and not folder.is_dir():
                report.warnings.append(f"{sync.module.position}: the local '{name}' is not there.")
        if not report.failures:
            declared = provided | {sync.module.folder for sync in syncs}
            for parent in filter(os.path.isdir, parents):
                for folder in sorted(set(parent.iterdir()) - declared):
                    self._remove_if_own(folder, declared)

    def _remove_if_own(self, folder: Path, declared: set[Path]) -> None:
        record = read_record(folder)
        if not record or record.project != relative_project(self._directory, folder):
            return
        # Two spellings can name one folder, through a link or where case does not count.
        if any(os.path.exists(each) and folder.samefile(each) for each in declared):
            return
        changes = local_changes(folder, record)
        if changes and not self._force:
            self._report.warnings.append(
                f"{folder} is no longer declared, but stays for its local changes: {some(changes)}."
            )
            return
        kept = self._bench.replace(folder, None, keep_old=bool(changes))
        outcome = Outcome(folder.name, folder, "removed", earlier=record.origin, moved_to=kept)
        self._report.modules.append(outcome)
