import os
import re
import shutil
import stat
from functools import partial
from typing import Callable, Dict, Iterator, Optional, Tuple

from ... import accounts
from ...errors import Failure, Unusable
from ...files import staging
from ...files.paths import Place, locate
from ...files.store import bytes_of
from ...formats.urls import without_logins
from ...provider import Change, Provider
from .git import Git

_HEADS = "refs/heads/"
_CLONE = "a working copy"
_BARE = "a bare repository"
_OTHER = "something that is not a repository"


def _kind_at(path: str) -> Optional[str]:
    if os.path.exists(os.path.join(path, ".git")):
        return _CLONE
    if all(os.path.exists(os.path.join(path, name)) for name in ("HEAD", "objects", "refs")):
        return _BARE
    vacant = not os.listdir(path) if os.path.isdir(path) else not os.path.lexists(path)
    return None if vacant else _OTHER


def _remove(path: str) -> None:
    if os.path.isdir(path) and not os.path.islink(path):
        shutil.rmtree(path)
    elif os.path.lexists(path):
        os.unlink(path)


def _own_a_copy(place: Place, uid: int, gid: int) -> None:
    """Git hard-links the objects of a local submodule. Only what anyone may read is copied."""
    status = place.status()
    if status is None or not stat.S_ISREG(status.st_mode):
        return
    place.vouched = status
    with open(place.open(), "rb") as file:
        if os.fstat(file.fileno()).st_mode & stat.S_IROTH:
            staging.replace(place, staging.read_chunks(file.fileno()), uid, gid)


class Vcsrepo(Provider):
    def changes(self) -> Iterator[Change]:
        resource, ensure = self.resource, self.resource["ensure"]
        try:
            with locate(resource["path"]) as place:
                path = place.path
        except FileNotFoundError:
            path = resource["path"]
        found = _kind_at(path)
        if ensure == "absent":
            if found in (_CLONE, _BARE) or (found and resource["force"]):
                yield Change("ensure", partial(_remove, resource["path"]), "present", "absent")
            return
        self._require()
        git = Git(resource, self.host, path)
        wanted = _BARE if ensure in ("bare", "mirror") else _CLONE
        if found == wanted:
            yield from self._updates(git)
        elif found is None:
            yield Change("ensure", partial(self._create, git), "absent", ensure)
        elif resource["force"]:
            yield Change("ensure", partial(self._replace, path), found, ensure)
        else:
            raise Failure(f"{path} is {found}; set force => true to replace it with {wanted}")

    def _require(self) -> None:
        self.host.commands.require("git")
        self._ownership()
        if self.resource.get("user") is not None:
            accounts.user(self.resource["user"])
        identity = self.resource.get("identity")
        if identity and not os.path.exists(identity):
            raise Unusable(f"the identity {identity} does not exist")

    @property
    def _url(self) -> Optional[str]:
        url: Optional[str] = self.resource["source"].get(self.resource["remote"])
        return url

    @property
    def _depth(self) -> Tuple[str, ...]:
        return (f"--depth={self.resource['depth']}",) if self.resource.get("depth") else ()

    def _create(self, git: Git) -> None:
        resource = self.resource
        self._make_folder(git.path)
        bare = resource["ensure"] in ("bare", "mirror")
        if self._url is None:
            git.run("init", "-q", *["--bare"] * bare)
        else:
            # Hard links would give the files of a local source to this repository's owner.
            options = ["--no-local", *self._depth]
            options.append("--" + resource["ensure"] if bare else "--origin=" + resource["remote"])
            if resource.get("branch"):
                options.append("--branch=" + resource["branch"])
            git.run("clone", "-q", *options, "--", self._url, ".")
            if bare and resource["remote"] != "origin":
                git.run("remote", "rename", "origin", resource["remote"])
        try:
            for change in self._updates(git):
                change.apply()
        finally:
            self._own(git.path)

    def _make_folder(self, path: str) -> None:
        user = self.resource.get("user")
        if os.path.isdir(path):
            return
        umask = self.resource.get("umask")
        made = self.host.commands.run(
            ["mkdir", "-p", "--", path], user=user, check=False, umask=umask and int(umask, 8)
        )
        if made.code and user is None:
            raise made.failure()
        if made.code:
            # The user may have the repository without being able to write next to it.
            account = accounts.user(user)
            os.makedirs(path, 0o777 & ~int(umask or "0", 8))
            with locate(path, follow=False) as place:
                owner = (account.pw_uid, account.pw_gid)
                os.chown(place.name, *owner, dir_fd=place.folder, follow_symlinks=False)

    def _replace(self, path: str) -> None:
        """What is there goes only once its replacement is complete."""
        staged = os.path.join(os.path.dirname(path), staging.staged_name(os.path.basename(path)))
        _remove(staged)
        try:
            self._create(Git(self.resource, self.host, staged))
            _remove(path)
            os.rename(staged, path)
        finally:
            _remove(staged)

    def _updates(self, git: Git) -> Iterator[Change]:
        resource = self.resource
        config = git.config()
        changes = list(self._remote_changes(git, config))
        working = resource["ensure"] in ("present", "latest")
        if working:
            url = self._url or config.get(f"remote.{resource['remote']}.url")
            changes += self._checkout_changes(git, url is not None)
        if resource.get("excludes") is not None:
            path = os.path.join(git.path, ".git" if working else "", "info", "exclude")
            content = bytes_of("".join(line + "\n" for line in resource["excludes"]))
            edit = self.host.files.edit(path, lambda _: content, "excludes", note="updated")
            changes += [edit] if edit else []
        status = os.stat(git.path)
        uid, gid = self._ownership()
        own = partial(self._own, git.path)
        if uid not in (-1, status.st_uid):
            yield Change("owner", own, accounts.user_name(status.st_uid), resource["owner"])
        if gid not in (-1, status.st_gid):
            yield Change("group", own, accounts.group_name(status.st_gid), resource["group"])
        for change in changes:
            change.apply = partial(self._apply_and_own, change.apply, git.path)
            yield change

    def _apply_and_own(self, apply: Callable[[], object], path: str) -> None:
        try:
            apply()
        finally:
            self._own(path)

    def _remote_changes(self, git: Git, config: Dict[str, str]) -> Iterator[Change]:
        for name, url in sorted(self.resource["source"].items()):
            current = config.get(f"remote.{name}.url")
            if current is None:
                apply = partial(git.run, "remote", "add", "--", name, url)
                yield Change("source", apply, "absent", url)
            elif without_logins(current) != url:
                configure = partial(git.configure, f"remote.{name}.url", url)
                yield Change("source", configure, without_logins(current), url)
        ensure = self.resource["ensure"]
        mirror = config.get(f"remote.{self.resource['remote']}.mirror") == "true"
        if ensure == ("bare" if mirror else "mirror"):
            before = "mirror" if mirror else "bare"
            yield Change("ensure", partial(self._set_mirror, git, not mirror), before, ensure)

    def _set_mirror(self, git: Git, mirror: bool) -> None:
        section = "remote." + self.resource["remote"]
        if mirror:
            git.configure(section + ".fetch", "+refs/*:refs/*")
        git.configure(section + ".mirror", str(mirror).lower())

    def _checkout_changes(self, git: Git, has_remote: bool) -> Iterator[Change]:
        resource = self.resource
        head, branch, revision = git.commit("HEAD"), git.branch(), resource.get("revision")
        follow = resource["ensure"] == "latest" and has_remote
        if follow and revision is None:
            revision = resource.get("branch") or branch or "HEAD"
        if revision is not None and (follow or not self._is_on(git, revision, head, branch)):
            ref, commit = self._ask_source(git, revision) if has_remote else (None, None)
            commit = commit or git.commit(revision)
            new_branch = ref[len(_HEADS) :] if ref and ref.startswith(_HEADS) else None
            # An empty source has nothing to follow yet.
            empty = head is None and commit is None and resource.get("revision") is None
            if not empty and (commit is None or commit != head or new_branch not in (None, branch)):
                apply = partial(self._check_out, git, revision, ref, has_remote)
                after = revision if commit in (None, revision) else f"{revision} ({commit})"
                yield Change("revision", apply, head or "absent", after)
                return
        if self._has_submodules(git):
            states = git.run("submodule", "status", "--recursive").stdout.splitlines()
            if any(line.startswith(("-", "+") if follow else "-") for line in states):
                yield Change("submodules", partial(self._update_submodules, git), note="updated")

    def _is_on(self, git: Git, revision: str, head: Optional[str], branch: Optional[str]) -> bool:
        if head is None or revision == branch:
            return head is not None
        if git.commit(_HEADS + revision):
            return False
        return head == (git.commit("refs/tags/" + revision) or git.commit(revision))

    def _ask_source(self, git: Git, revision: str) -> Tuple[Optional[str], Optional[str]]:
        """The source's ref of this name and its commit, without fetching."""
        if re.fullmatch("[0-9a-f]{40}", revision):
            return None, None
        whole = revision == "HEAD" or revision.startswith("refs/")
        names = [revision] if whole else [_HEADS + revision, "refs/tags/" + revision]
        source = self._url or self.resource["remote"]
        listing = git.run("ls-remote", "--", source, *names, names[-1] + "^{}").stdout
        refs = {line.split()[1]: line.split()[0] for line in listing.splitlines()}
        for name in names:
            if name in refs:
                return name, refs.get(name + "^{}", refs[name])
        return None, None

    def _check_out(self, git: Git, revision: str, ref: Optional[str], has_remote: bool) -> None:
        remote = self.resource["remote"]
        fetch = partial(git.run, "fetch", "-q", "--no-recurse-submodules")
        checkout = partial(
            git.run, "checkout", "-q", *([] if self.resource["keep_local_changes"] else ["--force"])
        )
        if ref and ref.startswith(_HEADS):
            branch = ref[len(_HEADS) :]
            tracking = f"refs/remotes/{remote}/{branch}"
            fetch(*self._depth, "--", remote, f"+{ref}:{tracking}")
            checkout("--no-track", "-B", branch, tracking, "--")
            git.configure(f"branch.{branch}.remote", remote)
            git.configure(f"branch.{branch}.merge", ref)
        elif ref:
            fetch(*self._depth, "--", remote, ref if ref == "HEAD" else f"+{ref}:{ref}")
            checkout("--detach", "FETCH_HEAD" if ref == "HEAD" else ref, "--")
        else:
            if has_remote and not git.commit(revision):
                fetch(*self._depth, "--", remote, revision, check=False)
            if has_remote and not git.commit(revision):
                # Not every server gives out a commit by its id, and none by a short one.
                shallow = os.path.exists(os.path.join(git.path, ".git", "shallow"))
                every_branch = f"+{_HEADS}*:refs/remotes/{remote}/*"
                fetch("--tags", *["--unshallow"] * shallow, "--", remote, every_branch)
            if not git.commit(revision):
                raise Failure(f"there is no branch, tag or commit '{revision}'")
            checkout(revision, "--")
        if self._has_submodules(git):
            self._update_submodules(git)

    def _has_submodules(self, git: Git) -> bool:
        return bool(self.resource["submodules"]) and os.path.exists(git.path + "/.gitmodules")

    def _update_submodules(self, git: Git) -> None:
        git.run("submodule", "-q", "sync", "--recursive")
        git.run("submodule", "-q", "update", "--init", "--checkout", "--recursive")

    def _ownership(self) -> Tuple[int, int]:
        owner, group = self.resource.get("owner"), self.resource.get("group")
        return (
            -1 if owner is None else accounts.uid_of(owner),
            -1 if group is None else accounts.gid_of(group),
        )

    def _own(self, path: str) -> None:
        uid, gid = self._ownership()
        if (uid, gid) == (-1, -1):
            return
        with locate(path) as place:
            for _, folders, files, folder in os.fwalk(place.name, dir_fd=place.folder):
                for name in (".", *folders, *files):
                    status = os.stat(name, dir_fd=folder, follow_symlinks=False)
                    # A hard link is also a file somewhere else, which is not ours to give.
                    if stat.S_ISDIR(status.st_mode) or status.st_nlink == 1:
                        os.chown(name, uid, gid, dir_fd=folder, follow_symlinks=False)
                    else:
                        _own_a_copy(Place(folder, name, path), uid, gid)


provider = Vcsrepo
