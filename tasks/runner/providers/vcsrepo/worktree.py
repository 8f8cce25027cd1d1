"""Moving a working copy to a commit, in a way that loses nothing and that a rerun can finish.

The move is owed as `move PATH` before the first file is written. It has the `commit` and the
`branch` to end on, the `tree` that the files are to match, and what was there before: `head`, the
branch's `tip`, and `base`, a commit with the files that need no backup.
"""

import os
import shutil
from typing import Any, Dict, Iterator, List, Optional, Sequence

from ...errors import Failure
from ...provider import Change
from . import local_work, settings
from .git import Git
from .progress import Progress

HEADS = "refs/heads/"
_AUTHOR = {
    f"GIT_{role}_{part}": "orch" for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")
}


class Worktree:
    def __init__(self, git: Git, progress: Progress) -> None:
        self.git = git
        self.progress = progress
        self._step = "move " + git.path

    def is_unfinished(self) -> bool:
        """A clone has no index until its first checkout has ended, whoever began it."""
        if self.progress.get(self._step):
            return True
        has_index = os.path.exists(os.path.join(self.git.data_folder(), "index"))
        return not has_index and self.git.commit("HEAD") is not None

    def finish(self) -> None:
        git, move = self.git, self.progress.get(self._step)
        head = git.commit("HEAD")
        if move:
            tip = git.commit(HEADS + move["branch"]) if move["branch"] else None
            # Otherwise someone has taken the repository elsewhere since.
            if head in (move["head"], move["commit"]) and tip in (move["tip"], move["commit"]):
                self._carry_out(move)
            self.progress.settle(self._step)
        elif head and self.is_unfinished():
            self.progress.clear_locks(since=0)
            self._narrow()
            if not local_work.has_own_commits(git, head, "--remotes", "--tags"):
                git.run("update-ref", local_work.DELIVERED, head)
            self._begin(head, git.branch(), None, head)

    def known_commits(self) -> List[str]:
        """Ask before a fetch, which forgets the source's former history if that was rewritten."""
        tips = self.git.run("rev-parse", *local_work.from_the_source(self.git)).stdout.split()
        return sorted(set(tips))

    def move(
        self, commit: str, branch: Optional[str], known: Sequence[str], keep_edits: bool
    ) -> None:
        git = self.git
        head = git.commit("HEAD")
        tip = git.commit(HEADS + branch) if branch else None
        if tip and self.is_ahead(tip, commit, known):
            commit = tip
        at_risk = {}
        if tip and local_work.has_own_commits(git, tip, commit, *known, "--remotes"):
            at_risk[str(branch)] = tip
        elsewhere = (commit, *known, "--remotes", "--branches", "--tags")
        if head and not git.branch() and local_work.has_own_commits(git, head, *elsewhere):
            at_risk["HEAD"] = head
        for name, last in at_risk.items():
            self._save_commits(name, last)
        edits = self._edits() if keep_edits and head else None
        if edits:
            self._begin(commit, branch, edits, self._merged(edits, commit))
        else:
            self._begin(commit, branch, head, commit)

    def is_ahead(self, tip: str, commit: str, known: Sequence[str]) -> bool:
        """Whether `tip` is `commit` with local commits on top, which are to be kept."""
        git = self.git
        return bool(
            git.resource["keep_local_changes"]
            and git.commit(commit)
            and not local_work.has_own_commits(git, commit, tip)
            and local_work.has_own_commits(git, tip, commit, *known)
        )

    def include_changes(self) -> Iterator[Change]:
        if self.git.resource.get("includes") is None:
            return
        differs = settings.lines_change(self.git, "sparse-checkout", "includes")
        if differs or self.progress.get("includes"):
            yield Change("includes", self._apply_includes, note="updated")

    def _apply_includes(self) -> None:
        git = self.git
        self.progress.owe("includes")
        head, edits = git.commit("HEAD"), self._edits()
        self._narrow()
        if head:
            self.progress.owe(self._step, self._plan(head, git.branch(), edits, edits or head))
            git.run("update-index", "-q", "--refresh", check=False)
            git.run("read-tree", "-mu", "HEAD")
            self.progress.settle(self._step)
        self.progress.settle("includes")

    def _narrow(self) -> None:
        git = self.git
        if git.resource.get("includes") is None or git.is_submodule:
            return
        # `git sparse-checkout` keeps its settings in a second file, which wins.
        for name in ("config", "config.worktree"):
            path = os.path.join(git.data_folder(), name)
            if os.path.exists(path):
                git.run("config", "--file=" + path, "core.sparseCheckout", "true")
                git.run("config", "--file=" + path, "core.sparseCheckoutCone", "false")
        for change in settings.lines_change(git, "sparse-checkout", "includes"):
            change.apply()

    def _save_commits(self, name: str, tip: str) -> None:
        git = self.git
        if git.resource["keep_local_changes"]:
            raise Failure(
                f"{name} in {git.path} has local commits that the new revision lacks. Push or "
                "rebase them, or remove keep_local_changes to have them set aside on a branch"
            )
        saved = f"orch-saved/{name}-{tip[:12]}"
        git.run("update-ref", HEADS + saved, tip)
        message = f"local commits on {name} in {git.path} were set aside on the branch {saved}"
        git.resource.log(message, "warning")

    def _edits(self) -> Optional[str]:
        """A commit of the edited files, made without touching them."""
        if not local_work.edited(self.git):
            return None
        self.git.run("update-index", "-q", "--refresh", check=False)
        return self.git.run("stash", "create", env=_AUTHOR).stdout.strip() or None

    def _merged(self, edits: str, commit: str) -> str:
        """The commit's tree with the edits. It is made aside, so a conflict changes no file."""
        git = self.git
        aside = os.path.join(git.data_folder(), "orch-merge")
        shutil.rmtree(aside, ignore_errors=True)
        git.host.commands.run(["mkdir", "--", aside], user=git.resource.get("user"))
        env = {"GIT_DIR": git.data_folder(), "GIT_WORK_TREE": aside}
        env["GIT_INDEX_FILE"] = os.path.join(aside, ".git-index")
        whole = ("-c", "core.sparseCheckout=false")
        try:
            git.run(*whole, "read-tree", commit, env=env, cwd=aside)
            merge = ("merge-recursive", edits + "^", "--", commit, edits)
            done = git.run(*whole, *merge, env=env, cwd=aside, check=False)
            if done.code:
                entries = git.names("ls-files", "-uz", env=env, cwd=aside)
                names = sorted({entry.split("\t", 1)[1] for entry in entries})
                if not names:
                    raise done.failure()
                raise Failure(
                    f"local edits in {git.path} conflict with the new revision: "
                    f"{local_work.listed(names)}. Nothing was checked out. Undo or commit them"
                )
            return git.run("write-tree", env=env, cwd=aside).stdout.strip()
        finally:
            shutil.rmtree(aside, ignore_errors=True)

    def _plan(
        self, commit: str, branch: Optional[str], base: Optional[str], tree: str
    ) -> Dict[str, Any]:
        head, tip = self.git.commit("HEAD"), self.git.commit(HEADS + branch) if branch else None
        return {
            "commit": commit,
            "branch": branch,
            "tree": tree,
            "base": base,
            "head": head,
            "tip": tip,
        }

    def _begin(self, commit: str, branch: Optional[str], base: Optional[str], tree: str) -> None:
        self._carry_out(self._plan(commit, branch, base, tree))
        self.progress.settle(self._step)

    def _carry_out(self, move: Dict[str, Any]) -> None:
        git, commit, tree = self.git, move["commit"], move["tree"]
        in_the_way = local_work.in_the_way(git, move["base"], tree)
        local_work.back_up(git, in_the_way)
        # Even a forced checkout stops at these.
        for name in set(in_the_way) & set(local_work.flagged(git, "h")) if in_the_way else ():
            git.run("update-index", "--no-assume-unchanged", "--", name)
        self.progress.owe(self._step, move)
        where = ("--no-track", "-B", move["branch"]) if move["branch"] else ("--detach",)
        if tree == commit:
            git.run("checkout", "-q", "--force", *where, commit, "--")
            return
        # What the index has is not written again, so an edited file keeps its permissions.
        git.run("add", "-u", check=False)
        git.run("read-tree", "--reset", "-u", tree)
        git.run("update-ref", "--no-deref", "HEAD", commit)
        git.run("reset", "-q")
        git.run("checkout", "-q", *where, commit, "--")
