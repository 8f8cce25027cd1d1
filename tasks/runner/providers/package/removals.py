"""What a transaction removes besides its own package, and whether orch can do without it."""

import os
import re
from typing import List, Sequence, Set

from ...provider import Change
from .manager import Manager
from .transactions import Plan


def taken_along(manager: Manager, plan: Plan) -> List[str]:
    return sorted(set(plan.outgoing) - set(manager.own_names()))


def as_changes(others: List[str]) -> List[Change]:
    """For the report only: the change before this one removes them."""
    return [Change("other_packages", lambda: None, others, "absent")] if others else []


def keep_way_in(manager: Manager, plan: Plan) -> None:
    """Fail if a package that would go has a file that the next login needs."""
    needed = _needed_files(manager) if plan.outgoing else set()
    vital = owners_of(manager, plan.outgoing, needed) if needed else None
    if not vital:
        return
    others = taken_along(manager, plan)
    along = f" (the change takes along {', '.join(others)})" if others else ""
    manager.host.way_in.refuse(f"removing {', '.join(sorted(vital))}{along}")


def owners_of(manager: Manager, names: Sequence[str], paths: Set[str]) -> Set[str]:
    """Which of some packages have one of these paths. Halving keeps the queries few."""
    if not names or not _has_any(manager.files_of(names), paths):
        return set()
    if len(names) == 1:
        return set(names)
    half = len(names) // 2
    return owners_of(manager, names[:half], paths) | owners_of(manager, names[half:], paths)


def _needed_files(manager: Manager) -> Set[str]:
    commands, programs = manager.host.commands, manager.host.way_in.programs()
    libraries = []
    # An option such as `--nodeps` lets a library go while the program that needs it stays.
    if programs and manager.resource.get("uninstall_options") and commands.find("ldd"):
        libraries = re.findall(r"=> (/\S+)", commands.run(["ldd", *programs], check=False).stdout)
    return {*programs, *map(os.path.realpath, libraries)}


def _has_any(paths: List[str], needed: Set[str]) -> bool:
    """A package may list /bin/bash where the file is /usr/bin/bash."""
    names = set(map(os.path.basename, needed))
    return any(
        os.path.join(os.path.realpath(folder), name) in needed
        for folder, name in map(os.path.split, paths)
        if name in names
    )
