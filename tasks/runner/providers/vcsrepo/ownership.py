"""Who owns a repository's files."""

import os
import stat
from functools import partial
from typing import Iterator, Sequence, Tuple

from ... import accounts
from ...files import staging
from ...files.paths import Place, locate
from ...provider import Change, Outcome, Resource
from .git import Git

Ids = Tuple[int, int]


def wanted(resource: Resource) -> Ids:
    owner, group = resource.get("owner"), resource.get("group")
    return (
        -1 if owner is None else accounts.uid_of(owner),
        -1 if group is None else accounts.gid_of(group),
    )


def changes(git: Git) -> Iterator[Change]:
    status, resource = os.stat(git.path), git.resource
    uid, gid = wanted(resource)
    apply = partial(hand_over, git)
    if uid not in (-1, status.st_uid):
        before, outcome = accounts.user_name(status.st_uid), Outcome(git.path, uid=uid)
        yield Change("owner", apply, before, resource["owner"], outcomes=[outcome])
    if gid not in (-1, status.st_gid):
        yield Change("group", apply, accounts.group_name(status.st_gid), resource["group"])


def hand_over(git: Git) -> None:
    """To `owner` and `group`. What `excludes` names keeps its own, as in Puppet."""
    ids = wanted(git.resource)
    if ids != (-1, -1):
        spared = [line.strip("/") for line in git.resource.get("excludes", ())]
        _give(git.path, ids, spared)


def give_to_user(git: Git) -> None:
    if git.resource.get("user") is not None and os.geteuid() == 0:
        _give(git.path, _ids_of_user(git), ())


def admit_user(git: Git) -> None:
    """Git refuses to work for `user` in a folder that is another's."""
    user = git.resource.get("user")
    if user is not None and os.geteuid() == 0 and os.stat(git.path).st_uid != accounts.uid_of(user):
        with locate(git.path, follow=False) as place:
            os.chown(place.name, *_ids_of_user(git), dir_fd=place.folder, follow_symlinks=False)


def make_folder(git: Git) -> None:
    user = git.resource.get("user")
    made = git.host.commands.run(
        ["mkdir", "-p", "--", git.path], user=user, check=False, umask=git.umask
    )
    if made.code and user is None:
        raise made.failure()
    if made.code:
        # The user may have the repository without being able to write next to it.
        os.makedirs(git.path, 0o777 & ~(git.umask or 0))
        admit_user(git)


def _ids_of_user(git: Git) -> Ids:
    account = accounts.user(git.resource["user"])
    return account.pw_uid, account.pw_gid


def _give(path: str, ids: Ids, spared: Sequence[str]) -> None:
    with locate(path) as place:
        for walked, folders, files, folder in os.fwalk(place.name, dir_fd=place.folder):
            above = (walked + "/").partition("/")[2]
            folders[:] = [name for name in folders if above + name not in spared]
            for name in (*folders, *(name for name in files if above + name not in spared)):
                status = os.stat(name, dir_fd=folder, follow_symlinks=False)
                if ids[0] in (-1, status.st_uid) and ids[1] in (-1, status.st_gid):
                    continue
                # A hard link is also a file somewhere else, which is not ours to give.
                if stat.S_ISDIR(status.st_mode) or status.st_nlink == 1:
                    os.chown(name, *ids, dir_fd=folder, follow_symlinks=False)
                else:
                    _own_a_copy(Place(folder, name, path), *ids)
        # Last, since the next run looks only at this one.
        os.chown(place.name, *ids, dir_fd=place.folder, follow_symlinks=False)


def _own_a_copy(place: Place, uid: int, gid: int) -> None:
    """Git hard-links the objects of a local submodule. Only what anyone may read is copied."""
    status = place.status()
    if status is None or not stat.S_ISREG(status.st_mode):
        return
    place.vouched = status
    with open(place.open(), "rb") as file:
        if os.fstat(file.fileno()).st_mode & stat.S_IROTH:
            staging.replace(place, staging.read_chunks(file.fileno()), uid, gid)
