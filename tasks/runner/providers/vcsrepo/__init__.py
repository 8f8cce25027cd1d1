import os
from functools import partial
from typing import Callable, Iterator, List

from ... import accounts
from ...errors import Failure, Unusable
from ...files.paths import locate
from ...provider import Change, Outcome, Provider
from . import folders, ownership, settings, submodules
from .folders import BARE, CLONE, Folder
from .git import Git
from .progress import Progress
from .revision import revision_changes
from .worktree import Worktree


class Vcsrepo(Provider):
    def changes(self) -> Iterator[Change]:
        resource, ensure = self.resource, self.resource["ensure"]
        try:
            with locate(resource["path"]) as place:
                path = place.path
        except FileNotFoundError:
            path = resource["path"]
        git = Git(resource, self.host, path)
        progress = Progress(git, self.host.unfinished)
        folder = Folder(git, progress)
        found, gone = folders.kind_at(path), [Outcome(path, "absent")]
        if ensure == "absent":
            if folder.is_arriving or found in (CLONE, BARE) or (found and resource["force"]):
                folder.check_removal()
                yield Change("ensure", folder.remove, "present", "absent", outcomes=gone)
            else:
                yield from folder.leftover_changes()
            yield from settings.trust_changes(git)
            return
        self._require()
        wanted = BARE if ensure in ("bare", "mirror") else CLONE
        create = partial(folder.replace, self._clone)
        if folder.is_arriving:
            finish = partial(self._then_update, folder.finish)
            yield Change("ensure", finish, "unfinished", ensure)
            return
        if found is None:
            yield Change("ensure", create, "absent", ensure)
        elif found == BARE and ensure == "present":
            # As in Puppet, a bare repository is present. Others may be pushing to it.
            yield from folder.leftover_changes()
        elif resource["force"] and (found == folders.OTHER or settings.has_other_source(git)):
            folder.check_replacement()
            before = "another source" if found == wanted else found
            yield Change("ensure", create, before, ensure, outcomes=gone)
        elif found == folders.OTHER:
            raise Failure(f"{path} is {found}; set force => true to replace it with {wanted}")
        elif found != wanted:
            git.config()
            folder.check_replacement()
            convert = partial(folder.replace, partial(self._convert, git), keeps_commits=True)
            yield Change("ensure", partial(self._then_update, convert), found, ensure)
            return
        else:
            yield from folder.leftover_changes()
            yield from self._updates(git, progress)
        yield from settings.trust_changes(git)

    def _require(self) -> None:
        self.host.commands.require("git")
        ownership.wanted(self.resource)
        if self.resource.get("user") is not None:
            accounts.user(self.resource["user"])
        identity = self.resource.get("identity")
        if identity and not os.path.exists(identity):
            raise Unusable(f"the identity {identity} does not exist")

    def _clone(self, stage: Git) -> None:
        resource = self.resource
        if stage.url is None:
            stage.run("init", "-q", *["--bare"] * stage.is_bare)
        else:
            # Hard links would give the files of a local source to this repository's owner.
            options = ["--no-local", *stage.depth]
            if stage.is_bare:
                options.append("--" + resource["ensure"])
            else:
                options += ["--origin=" + resource["remote"], "--no-checkout"]
            if resource.get("branch"):
                options.append("--branch=" + resource["branch"])
            stage.run("clone", "-q", *options, "--", stage.url, ".")
            if stage.is_bare and resource["remote"] != "origin":
                stage.run("remote", "rename", "origin", resource["remote"])
        for change in self._git_changes(stage, Progress(stage, None)):
            change.apply()
        ownership.hand_over(stage)

    def _convert(self, old: Git, stage: Git) -> None:
        """From a working copy to a bare repository or back, with every ref."""
        if stage.is_bare:
            folders.copy_contents(old.data_folder(), stage.path)
        else:
            folders.copy_contents(old.path, os.path.join(stage.path, ".git"))
        config = os.path.join(stage.path, "" if stage.is_bare else ".git", "config")
        ownership.give_to_user(stage)
        stage.run("config", "--file=" + config, "core.bare", str(stage.is_bare).lower())
        folders.delete(os.path.join(stage.data_folder(), "index"))
        if not stage.is_bare:
            settings.track_remotes(stage)
            Worktree(stage, Progress(stage, None)).finish()
        ownership.hand_over(stage)

    def _then_update(self, first: Callable[[], object]) -> None:
        first()
        for change in list(self.changes()):
            change.apply()

    def _updates(self, git: Git, progress: Progress) -> Iterator[Change]:
        changes = self._git_changes(git, progress)
        if progress.was_cut_short and not changes:
            changes.append(Change("ensure", lambda: None, "unfinished", self.resource["ensure"]))
        yield from ownership.changes(git)
        for change in changes:
            change.apply = partial(self._step, change.apply, git, progress)
            yield change

    def _git_changes(self, git: Git, progress: Progress) -> List[Change]:
        config = git.config()
        changes = list(settings.changes(git, config))
        if not git.is_bare:
            has_remote = bool(git.url or config.get(f"remote.{self.resource['remote']}.url"))
            changes += self._worktree_changes(Worktree(git, progress), has_remote)
        return changes

    def _worktree_changes(self, worktree: Worktree, has_remote: bool) -> List[Change]:
        def bring_up_to_date() -> List[Change]:
            moves = list(revision_changes(worktree, has_remote))
            return [*worktree.include_changes(), *(moves or submodules.changes(worktree))]

        def finish() -> None:
            worktree.finish()
            for change in bring_up_to_date():
                change.apply()

        if worktree.is_unfinished():
            return [Change("revision", finish, note="finished a checkout that was cut short")]
        return bring_up_to_date()

    def _step(self, apply: Callable[[], object], git: Git, progress: Progress) -> None:
        with progress.at_work():
            try:
                apply()
            finally:
                ownership.hand_over(git)


provider = Vcsrepo
