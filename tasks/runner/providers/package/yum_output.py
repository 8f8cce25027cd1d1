"""Reading what dnf 4, dnf 5 and yum 3 print. yum 3 wraps a row that is too long."""

import re
from typing import List, Optional, Set, Tuple

from .transactions import Build, Plan

_VERSION = r"[\w:.+~^]+-[\w.+~^]+"
_LISTED = re.compile(rf"^(\S+)\.(\w+)\s+({_VERSION})\s+(\S+) *$", re.MULTILINE)
_SECTION = re.compile(r"^(\w[^\n:]*):\s*\n((?: .*\n)+)", re.MULTILINE)
_PLANNED = re.compile(rf"^ (\S+)\s+(\w+)\s+({_VERSION})\s", re.MULTILINE)
_REPLACED = re.compile(rf"^ +replacing\s+(\S+)(?:\.|\s+)\w+\s+{_VERSION}", re.MULTILINE)
_INCOMING = ("Installing", "Upgrading", "Updating", "Downgrading", "Reinstalling")
_DEAD = re.compile(
    r"""download metadata.* for repo(?:sitory)? ['"]([^'"]+)"""
    r"|(?:repomd\.xml from|baseurl for repo:|(?:metalink|\(repomd\.xml\)) for repository:) "
    r"([\w.:-]*\w)"
)


def rows(listing: str) -> List[Tuple[Build, str]]:
    """Each build of `list` or `check-update`, with its repository."""
    table = re.split(r"(?im)^Obsoleting packages", listing)[0]
    return [
        (Build(name, version, arch), origin.lstrip("@"))
        for name, arch, version, origin in _LISTED.findall(table)
    ]


def origins(listing: str) -> Tuple[Set[str], Set[str]]:
    """The repositories that what is installed came from, and those that offer a build."""
    installed, available, *_ = [*re.split(r"(?im)^Available packages", listing), ""]
    return {origin for _, origin in rows(installed)}, {origin for _, origin in rows(available)}


def plan(output: str) -> Optional[Plan]:
    """What a transaction's table shows. None if there is no table."""
    table, summary, _ = output.partition("Transaction Summary")
    if not summary:
        return None
    incoming, outgoing = [], set(_REPLACED.findall(table))
    for heading, section in _SECTION.findall(table):
        builds = [Build(name, version, arch) for name, arch, version in _PLANNED.findall(section)]
        if heading.startswith("Removing"):
            outgoing.update(build.name for build in builds)
        elif heading.startswith(_INCOMING):
            incoming += builds
    return Plan(incoming, sorted(outgoing - {build.name for build in incoming}))


def dead_repository(output: str) -> Optional[str]:
    found = _DEAD.search(output)
    return found.group(1) or found.group(2) if found else None
