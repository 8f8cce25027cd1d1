"""Finding and saving what exists only in this copy: edits, other files and commits."""

import os
from typing import Dict, Iterator, List, Optional, Sequence, Set

from ...errors import Failure, Unusable
from ...files import mounts
from ...files.paths import locate
from .git import Git

# The last commit that came from the source, which a shallow or rewritten history no longer shows.
DELIVERED = "refs/orch/delivered"
_BATCH = 200


def listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - 10} more" if names[10:] else ""
    return ", ".join(names[:10]) + more


def files_in(top: str, name: str) -> Iterator[str]:
    """A name that is not a folder, or all such below it."""
    path = os.path.join(top, name)
    if os.path.isdir(path) and not os.path.islink(path):
        for inner in sorted(os.listdir(path)):
            yield from files_in(top, os.path.join(name, inner))
    elif os.path.lexists(path):
        yield name


def back_up(git: Git, names: Sequence[str], required: bool = True) -> None:
    """What is `required` is kept even beyond the limit on backups."""
    words = []
    for name in names:
        path = os.path.join(git.path, name)
        with locate(path, follow=False) as place:
            git.host.files.back_up(place, required=required)
        words.append(f"{name} (a link to {os.readlink(path)})" if os.path.islink(path) else name)
    if words:
        fate = _fate(git, "" if required else ", as far as they have room")
        git.resource.log(f"local files in {git.path} {fate}: {listed(words)}", "warning")


def _fate(git: Git, detail: str) -> str:
    if git.host.files.keeps_backups:
        return "went to the backups" + detail
    return "were not kept, since --backup-limit is 0"


def edited(git: Git) -> List[str]:
    """The tracked names that differ from HEAD."""
    entries = git.names("status", "--porcelain", "-z", "-uno", "--ignore-submodules=all")
    names = []
    for entry in entries:
        names.append(entry[3:])
        if "R" in entry[:2] or "C" in entry[:2]:
            next(entries)  # the former name
    return names


def in_the_way(git: Git, base: Optional[str], tree: str) -> List[str]:
    """What a forced checkout of `tree` would destroy, and neither it nor `base` can bring back."""
    old, new = _entries(git, base, "blob"), _entries(git, tree, "blob")
    names = {*edited(git), *flagged(git, "hs"), *(new.keys() - old.keys())}
    found: Set[str] = set()
    for name in names:
        obstacle = _obstacle(git.path, name)
        if obstacle and os.path.isdir(os.path.join(git.path, obstacle)):
            mounts.refuse_mounts_in(os.path.join(git.path, obstacle))
        found.update(files_in(git.path, obstacle) if obstacle else ())
    for name in _entries(git, tree, "commit"):
        obstacle = _obstacle(git.path, name)
        if obstacle and os.path.isfile(os.path.join(git.path, obstacle)):
            found.add(obstacle)
    return _unknown(git, sorted(found), old, new)


def has_own_commits(git: Git, tip: str, *known: str) -> bool:
    return bool(git.run("rev-list", "-1", tip, "--not", *known, "--").stdout)


def from_the_source(git: Git) -> List[str]:
    """Arguments of rev-list for the commits that are known not to have been made here."""
    return ["--remotes", *filter(None, [git.commit(DELIVERED)])]


def save_repository(git: Git, keeps_commits: bool) -> bool:
    """Before it is removed. False if git cannot tell what is local."""
    try:
        config = git.config()
        is_clone = os.path.exists(os.path.join(git.path, ".git"))
        edits = _edited_files(git) if is_clone else []
        names = _other_files(git) if is_clone else []
        is_mirror = config.get(f"remote.{git.resource['remote']}.mirror") == "true"
        bundle = None if keeps_commits or is_mirror else _bundle(git)
    except (Failure, Unusable):
        return False
    if bundle:
        with locate(bundle, follow=False) as place:
            git.host.files.back_up(place, required=is_clone)
        fate = _fate(git, f", as the git bundle {bundle}")
        git.resource.log(f"commits that no remote has {fate}", "warning")
    back_up(git, edits)
    # Another repository inside it, such as a submodule, is listed as a folder.
    inner = [name for name in names if git.inner(name)]
    for name in inner:
        if save_repository(git.at(name), keeps_commits=False):
            names.remove(name)
    back_up(git, [file for name in names for file in files_in(git.path, name)], required=False)
    return True


def _edited_files(git: Git) -> List[str]:
    names = sorted({*edited(git), *flagged(git, "hsS")})
    present = (name for name in names if _obstacle(git.path, name) == name)
    return [file for name in present for file in files_in(git.path, name)]


def _other_files(git: Git) -> List[str]:
    """Those that git ignores come last: the backups may lack the room for a build's output."""
    others = ("ls-files", "-z", "--others", "--directory", "--exclude=*.orch-new")
    names = [*git.names(*others, "--exclude-standard"), *git.gitlinks(), *git.names(*others)]
    return list(dict.fromkeys(name.rstrip("/") for name in names))


def _bundle(git: Git) -> Optional[str]:
    stashes = git.run("rev-list", "-g", "refs/stash", "--", check=False).stdout.split()
    for number, commit in enumerate(stashes):
        git.run("update-ref", f"refs/orch/stash/{number}", commit)
    known = from_the_source(git)
    if not git.run("rev-parse", "--all").stdout or not has_own_commits(git, "--all", *known):
        return None
    path = os.path.join(git.data_folder(), "local-commits.bundle")
    git.run("bundle", "create", path, "--all", "--not", *known)
    return path


def flagged(git: Git, flags: str) -> List[str]:
    """What git was told to assume unchanged (`h`), to skip (`S`), or both (`s`)."""
    return [entry[2:] for entry in git.names("ls-files", "-v", "-z") if entry[0] in flags]


def _entries(git: Git, tree: Optional[str], kind: str) -> Dict[str, str]:
    entries = (entry.split("\t", 1) for entry in git.names("ls-tree", "-rz", tree)) if tree else ()
    return {name: about.split()[2] for about, name in entries if about.split()[1] == kind}


def _obstacle(top: str, name: str) -> Optional[str]:
    """The name if it exists, or what is not a folder on the way to it."""
    parts = name.split("/")
    for count in range(1, len(parts) + 1):
        path = os.path.join(top, *parts[:count])
        if not os.path.lexists(path):
            return None
        if os.path.islink(path) or not os.path.isdir(path):
            return "/".join(parts[:count])
    return name


def _unknown(git: Git, names: Sequence[str], *trees: Dict[str, str]) -> List[str]:
    """Those whose content none of the trees has under that name."""
    ids = {}
    files = []
    for name in names:
        path = os.path.join(git.path, name)
        if os.path.islink(path):
            text = os.fsencode(os.readlink(path))
            ids[name] = git.run("hash-object", "--stdin", stdin=text).stdout.strip()
        elif os.path.isfile(path) and any(name in tree for tree in trees):
            files.append(name)
    for start in range(0, len(files), _BATCH):
        some = files[start : start + _BATCH]
        ids.update(zip(some, git.run("hash-object", "--", *some, check=False).stdout.split()))
    return [name for name in names if ids.get(name, "") not in [tree.get(name) for tree in trees]]
