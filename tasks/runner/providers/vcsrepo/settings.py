"""A repository's remotes and other settings."""

import os
import re
from functools import partial
from typing import Dict, Iterator, List, Optional

from ...errors import Failure
from ...files.store import bytes_of
from ...formats.urls import without_logins
from ...provider import Change
from .git import Git

Config = Dict[str, str]
_NO_HOOKS = "/dev/null"


def changes(git: Git, config: Config) -> Iterator[Change]:
    resource = git.resource
    yield from _remote_changes(git, config)
    ensure = resource["ensure"]
    mirror = config.get(f"remote.{resource['remote']}.mirror") == "true"
    if ensure == ("bare" if mirror else "mirror"):
        before = "mirror" if mirror else "bare"
        yield Change("ensure", partial(_set_mirror, git, not mirror), before, ensure)
    skips = config.get("core.hookspath") == _NO_HOOKS
    if resource.get("skip_hooks", skips) != skips:
        words = ["--unset-all", "core.hooksPath"] if skips else ["core.hooksPath", _NO_HOOKS]
        apply = partial(git.run, "config", *words)
        yield Change("skip_hooks", apply, str(skips).lower(), str(not skips).lower())
    if resource.get("excludes") is not None:
        yield from lines_change(git, "exclude", "excludes")


def lines_change(git: Git, name: str, attribute: str) -> List[Change]:
    """What makes a file in git's `info` folder hold the lines of an attribute."""
    path = os.path.join(git.data_folder(), "info", name)
    content = bytes_of("".join(line + "\n" for line in git.resource[attribute]))
    edit = git.host.files.edit(path, lambda _: content, attribute, note="updated")
    if edit is None:
        return []
    write, user = edit.apply, git.resource.get("user")

    def apply() -> None:
        git.host.commands.run(["mkdir", "-p", os.path.dirname(path)], user=user, umask=git.umask)
        write()

    edit.apply = apply
    return [edit]


def trust_changes(git: Git) -> Iterator[Change]:
    """The path's entry under `safe.directory` in the system's settings."""
    resource, commands = git.resource, git.host.commands
    if resource.get("safe_directory") is None or not commands.find("git"):
        return
    wanted = resource["safe_directory"] and resource["ensure"] != "absent"
    path, config = resource["path"], ["git", "config", "--system"]
    listing = commands.run([*config, "-z", "--get-all", "safe.directory"], check=False).stdout
    if wanted != (path in listing.split("\0")):
        pattern = "^" + re.sub(r"[\\^$.|?*+()\[{]", r"\\\g<0>", path) + "$"
        option, value = ("--add", path) if wanted else ("--unset-all", pattern)
        apply = partial(commands.run, [*config, option, "safe.directory", value], umask=0o022)
        yield Change("safe_directory", apply, str(not wanted).lower(), str(wanted).lower())


def has_other_source(git: Git) -> bool:
    current = git.config().get(f"remote.{git.resource['remote']}.url")
    return git.url is not None and not _is_same(current, git.url)


def track_remotes(git: Git) -> None:
    """A mirror's settings would let a fetch overwrite the branches of a working copy."""
    for name in _remotes(git.config()):
        git.run("config", "--unset-all", f"remote.{name}.mirror", check=False)
        git.configure(f"remote.{name}.fetch", _tracking(name))


def _remotes(config: Config) -> List[str]:
    return re.findall(r"(?m)^remote\.(.+)\.url$", "\n".join(config))


def _tracking(remote: str) -> str:
    return f"+refs/heads/*:refs/remotes/{remote}/*"


def _is_same(current: Optional[str], url: str) -> bool:
    return current is not None and without_logins(current).rstrip("/") == url.rstrip("/")


def _remote_changes(git: Git, config: Config) -> Iterator[Change]:
    sources = git.resource["source"]
    for name, url in sorted(sources.items()):
        current = config.get(f"remote.{name}.url")
        if not _is_same(current, url):
            before = without_logins(current or "absent")
            yield Change("source", partial(_point, git, name, url, current is None), before, url)
    for name in _remotes(config) if git.resource["only_these_remotes"] else ():
        if name not in sources:
            remove = partial(git.run, "config", "--remove-section", f"remote.{name}")
            yield Change("source", remove, without_logins(config[f"remote.{name}.url"]), "absent")


def _point(git: Git, name: str, url: str, is_new: bool) -> None:
    if name == git.resource["remote"] and not _shares_history(git, url):
        raise Failure(
            f"{git.path} has no history in common with {url}; set force => true to replace it"
        )
    section = f"remote.{name}"
    if is_new:
        git.configure(section + ".fetch", _tracking(name))
        git.fetch("--", url, _tracking(name), remote=name)
        if git.resource["ensure"] == "mirror":
            git.configure(section + ".mirror", "true")
    # Last, since the next run looks only at this.
    git.configure(section + ".url", url)


def _shares_history(git: Git, url: str) -> bool:
    """Whether it is the same project at another address."""
    if not git.commit("HEAD"):
        return True
    refs = [line.split() for line in git.run("ls-remote", "--", url).stdout.splitlines()]
    heads = [(commit, ref) for commit, ref in refs if ref.startswith("refs/heads/")]
    if not heads or any(git.commit(commit) for commit, _ in heads[:20]):
        return True
    git.fetch("--no-tags", "--", url, *(ref for _, ref in heads[:500]))
    commits = [commit for commit, _ in heads[:500]]
    return not git.run("merge-base", "HEAD", *commits, check=False).code


def _set_mirror(git: Git, mirror: bool) -> None:
    section = "remote." + git.resource["remote"]
    if mirror:
        git.configure(section + ".fetch", "+refs/*:refs/*")
    git.configure(section + ".mirror", str(mirror).lower())
