"""apt's lists of packages: where they come from, and fetching them once for each change.

A preview fetches them into a scratch folder, with the hooks of `apt-get update` switched off.
"""

import os
import re
from typing import List, Optional, Sequence, Tuple

from ...formats.urls import without_logins
from . import sources
from .manager import Manager

_PLACES = ("/etc/apt", "/usr/share/keyrings", "/usr/local/share/keyrings")
_LISTS = "/var/lib/apt/lists"
_HOOKS = ("Pre-Invoke", "Post-Invoke", "Post-Invoke-Success", "Post-Invoke-Stats")
# Paths in sources: keys that sign a repository, and repositories on this host.
_NAMED_PATH = re.compile(r"(?:signed-by[=:]\s*|\b(?:file|copy):/*(?=/))(/[^\s\]]+)", re.IGNORECASE)
# apt exits with 0 when it cannot reach a server, and goes on with the lists that it has.
_NOT_FETCHED = re.compile(r"^[WE]: (?:Failed to fetch|Some index files|An error occurred)", re.M)
_DEAD = re.compile(r"^(?:Err:\d+ |E: (?:The r|R)epository ')(\S+) (\S*) ", re.M)

Source = Tuple[str, str]  # an address, and a suite or a suite's component


def places(manager: Manager) -> List[str]:
    """The files and folders that decide what is on offer."""

    def read() -> List[str]:
        found = list(_PLACES)
        for path in sources.files_in(["/etc/apt/sources.list", "/etc/apt/sources.list.d"]):
            text = (manager.host.files.read(path) or b"").decode("utf-8", "surrogateescape")
            found += [one for named in _NAMED_PATH.findall(text) for one in named.split(",")]
        return [os.path.realpath(path) for path in found if path.strip("/")]

    return manager.host.cached("apt.places", read)


def refresh(manager: Manager, options: Sequence[str]) -> Optional[str]:
    """Fetch the lists unless this run has. Returns what went wrong, if anything did."""

    def update() -> Optional[str]:
        done = manager.run(["apt-get", "-q", *location(manager), *options, "update"])
        if not (done.code or _NOT_FETCHED.search(done.stderr)):
            return None
        failed = [line for line in done.stdout.splitlines() if line.startswith("Err:")]
        refused = [line for line in done.stderr[:-4000].splitlines() if _DEAD.match(line)]
        return "\n".join([str(done.failure()), *failed, *refused])

    key = "apt.refreshed " + repr((manager.resource.noop, options))
    return sources.once_per_state(manager.host, key, places(manager), update)


def dead_sources(trouble: str) -> List[Source]:
    """The sources that `refresh` has complained of."""
    return sorted(set(_DEAD.findall(trouble)))


def is_among(manager: Manager, source: Source, dead: Sequence[Source]) -> bool:
    def configured() -> List[str]:
        query = ["apt-get", *location(manager), "indextargets", "--no-release-info"]
        done = manager.host.commands.run([*query, "--format", "$(REPO_URI)"], check=False)
        return [_plain(address) for address in done.stdout.split()]

    known = manager.host.cached("apt.addresses", configured)
    address, suite = source
    # After a redirect, or with a list of mirrors, apt names an address that no source has.
    return any(
        (_plain(dead_address) == _plain(address) or _plain(dead_address) not in known)
        and (suite == dead_suite or suite.startswith(dead_suite + "/"))
        for dead_address, dead_suite in dead
    )


def _plain(address: str) -> str:
    return without_logins(address).rstrip("/")


def location(manager: Manager) -> List[str]:
    """The options that make apt use the lists that `refresh` fetches."""
    if not manager.resource.noop:
        return []
    folder = os.path.join(manager.scratch(), "apt")
    if not os.path.exists(folder):
        _prepare(folder)
    return ["-c", f"{folder}/apt.conf"]


def _prepare(folder: str) -> None:
    import shutil

    for part in ("lists/partial", "cache/archives/partial"):
        os.makedirs(f"{folder}/{part}")
    # apt downloads as a user of its own.
    for path in (os.path.dirname(folder), folder, f"{folder}/lists"):
        os.chmod(path, 0o711)
    # With the host's lists to start from, only what has changed is downloaded.
    for entry in os.scandir(_LISTS) if os.path.isdir(_LISTS) else ():
        if entry.name != "lock" and entry.is_file() and os.access(entry.path, os.R_OK):
            shutil.copy2(entry.path, f"{folder}/lists")
    with open(f"{folder}/apt.conf", "w") as settings:
        settings.write(f'Dir::State::lists "{folder}/lists";\nDir::Cache "{folder}/cache";\n')
        settings.writelines(f"#clear APT::Update::{hook};\n" for hook in _HOOKS)
