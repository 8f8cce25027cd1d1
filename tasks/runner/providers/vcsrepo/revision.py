"""Which commit a working copy should be on, and fetching it."""

import os
import re
from functools import partial
from typing import Iterator, Optional, Tuple

from ...errors import Failure
from ...provider import Change
from . import local_work, submodules
from .git import Git
from .worktree import HEADS, Worktree


def revision_changes(worktree: Worktree, has_remote: bool) -> Iterator[Change]:
    git = worktree.git
    resource = git.resource
    head, branch, revision = git.commit("HEAD"), git.branch(), resource.get("revision")
    # Without a commit, it is a clone of an empty source, or one that was cut short.
    follow = has_remote and (resource["ensure"] == "latest" or (head is None and bool(git.url)))
    if follow and revision is None:
        # As in Puppet, a working copy that is on no branch has none to follow.
        revision = resource.get("branch") or (branch if head else _default_branch(git))
    if revision is None or (not follow and _is_on(git, revision, head, branch)):
        return
    ref, commit = _ask_source(git, revision) if has_remote else (None, None)
    commit = commit or git.commit(revision)
    if head is None and commit is None and resource.get("revision") is None:
        return
    is_branch = ref == HEADS + revision or (not ref and git.commit(HEADS + revision))
    new_branch = revision if is_branch else _branch_of(ref) if ref == revision else None
    if commit and head and new_branch in (None, branch):
        if commit == head:
            return
        if new_branch and worktree.is_ahead(head, commit, local_work.from_the_source(git)):
            return
    after = revision if commit in (None, revision) else f"{revision} ({commit})"
    apply = partial(_check_out, worktree, revision, ref, new_branch, has_remote)
    edits = local_work.edited(git) if resource.noop and not resource["keep_local_changes"] else []
    if edits:
        fate = "go to the backups" if git.host.files.keeps_backups else "not be kept"
        resource.log(
            f"local edits would give way, and {fate}: {local_work.listed(edits)}", "warning"
        )
    yield Change("revision", apply, head or "absent", after)


def _branch_of(ref: Optional[str]) -> Optional[str]:
    return ref[len(HEADS) :] if ref and ref.startswith(HEADS) else None


def _is_on(git: Git, revision: str, head: Optional[str], branch: Optional[str]) -> bool:
    if head is None or revision == branch:
        return head is not None
    if git.commit(HEADS + revision):
        return False
    return head == (git.commit("refs/tags/" + revision) or git.commit(revision))


def _default_branch(git: Git) -> Optional[str]:
    source = git.url or git.resource["remote"]
    listing = git.run("ls-remote", "--symref", "--", source, "HEAD", check=False).stdout
    named = re.match(r"ref: (\S+)", listing)
    return _branch_of(named.group(1)) if named else git.branch()


def _ask_source(git: Git, revision: str) -> Tuple[Optional[str], Optional[str]]:
    """The source's ref of this name and its commit, without fetching."""
    if re.fullmatch("[0-9a-f]{40}", revision):
        return None, None
    remote = git.resource["remote"]
    whole = revision == "HEAD" or revision.startswith("refs/")
    names = [revision] if whole else [HEADS + revision, "refs/tags/" + revision]
    if revision.startswith(remote + "/"):
        names.append(HEADS + revision[len(remote) + 1 :])
    patterns = [*names, *(name + "^{}" for name in names)]
    listing = git.run("ls-remote", "--", git.url or remote, *patterns).stdout
    refs = {line.split()[1]: line.split()[0] for line in listing.splitlines()}
    for name in names:
        if name in refs:
            return name, refs.get(name + "^{}", refs[name])
    return None, None


def _check_out(
    worktree: Worktree, revision: str, ref: Optional[str], branch: Optional[str], has_remote: bool
) -> None:
    git = worktree.git
    remote, known = git.resource["remote"], worktree.known_commits()
    is_fetched = bool(ref) or not git.commit(revision)
    name = revision
    if ref:
        on_source = _branch_of(ref)
        name = f"refs/remotes/{remote}/{on_source}" if on_source else ref
        git.fetch(*git.depth, "--", remote, ref if ref == "HEAD" else f"+{ref}:{name}")
    elif has_remote and is_fetched:
        git.fetch(*git.depth, "--", remote, revision, check=False)
        if not git.commit(revision):
            # Not every server gives out a commit by its id, and none by a short one.
            shallow = os.path.exists(os.path.join(git.data_folder(), "shallow"))
            every_branch = f"+{HEADS}*:refs/remotes/{remote}/*"
            git.fetch("--tags", *["--unshallow"] * shallow, "--", remote, every_branch)
    commit = git.commit("FETCH_HEAD" if ref == "HEAD" else name)
    if commit is None:
        raise Failure(f"there is no branch, tag or commit '{revision}'")
    if branch and ref:
        git.configure(f"branch.{branch}.remote", remote)
        git.configure(f"branch.{branch}.merge", ref)
    submodules.owe(worktree, commit)
    worktree.move(commit, branch, known, git.resource["keep_local_changes"])
    if is_fetched:
        git.run("update-ref", local_work.DELIVERED, commit)
    submodules.update(worktree)
