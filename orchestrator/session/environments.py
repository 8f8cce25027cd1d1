"""The project as one call sees it: in an environment, and under the flags that shape its code."""

import copy
import os
import shlex
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from orchestrator.fleet.action import Action
from orchestrator.inventory.target import Target
from orchestrator.project.environments import in_environment
from orchestrator.project.settings import Project
from orchestrator.session.events import Ask
from orchestrator.session.flags import Flags

if TYPE_CHECKING:
    from orchestrator.actions.classification import Classifier
    from orchestrator.project.modules.settings import InstallSettings


class ProjectView:
    def __init__(
        self, project: Project, flags: Flags, warn: Callable[[str], None], ask: Ask
    ) -> None:
        """`project` has the code of its own folder."""
        enc = os.fspath(given) if (given := flags.get("enc")) else project.enc
        if given and os.path.isfile(given):
            enc = shlex.quote(os.path.abspath(given))
        version = flags.get("puppet_version") or project.puppet_version
        self.project = replace(project, enc=enc, puppet_version=version)
        self.chosen = flags.get("environment")
        self._is_enc_given = bool(given)
        self._warn = warn
        self._ask = ask
        self._checked: set[Path] = set()

    def in_environment(self, name: str | None = None, *, loads_code: bool = True) -> Project:
        """The one that was chosen for all, else `name`, else the project's default."""
        project = in_environment(
            self.project, self.chosen or name, self._warn, self.install_settings
        )
        if loads_code and project.environment.folder not in self._checked:
            self._checked.add(project.environment.folder)
            warn_of_absent_modules(project, self._warn)
        return project

    def install_settings(self) -> "InstallSettings":
        from orchestrator.session.modules import install_settings

        return install_settings(self.project, self._ask)

    def without_choice(self) -> "ProjectView":
        view = copy.copy(self)
        view.chosen = None
        return view

    def classifier(self, *, runs_own_manifest: bool = True) -> "Classifier":
        """The project's classifier adds no classes to a snippet or to another manifest."""
        from orchestrator.actions.classification import Classifier

        return Classifier(self.project, with_classes=runs_own_manifest or self._is_enc_given)

    def classified(
        self,
        targets: Sequence[Target],
        make: Callable[[Project], Action],
        *,
        runs_own_manifest: bool = True,
        node: str | None = None,
    ) -> Action:
        """An action that gives each target to the one that `make` makes for its environment."""
        from orchestrator.actions.classification import Classified

        return Classified(
            self.classifier(runs_own_manifest=runs_own_manifest),
            lambda name: make(self.in_environment(name)),
            [self.chosen or each.vars.get("node_environment") for each in targets] or [None],
            chosen=self.chosen,
            node=node,
        )


def warn_of_absent_modules(project: Project, warn: Callable[[str], None]) -> Project:
    """For calls that load code, since no error would tell of a module that holds only data."""
    from orchestrator.project.modules.wanted import absent_modules

    if absent := absent_modules(project.environment.folder, project.modulepath):
        warn(f"Not installed: {', '.join(absent)}. Run 'orch module install'.")
    return project
