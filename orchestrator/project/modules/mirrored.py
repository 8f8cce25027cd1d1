"""Giving a mirror of a project the modules that it declares, and fetching only what is lacking."""

import os
from collections.abc import Callable
from pathlib import Path

from orchestrator.errors import InputError
from orchestrator.project.mirror import Mirror
from orchestrator.project.modules.declarations import Declaration, Source
from orchestrator.project.modules.settings import InstallSettings
from orchestrator.project.modules.wanted import Wanted, read_wanted


def declares_the_same(one: Path, other: Path) -> bool:
    def asked_for(wanted: Wanted) -> object:
        return wanted.text, [str(each) for each in wanted.specs]

    return asked_for(read_wanted(one)) == asked_for(read_wanted(other))


def declared_modules(mirror: Mirror, folder: Path) -> dict[Path, Source]:
    """By each one's folder in the working tree."""
    found = {}
    for module in read_wanted(mirror.of(folder)).parse().modules:
        place = Path(os.path.normpath(module.folder))
        if module.source:
            found[mirror.original(place) if mirror.holds(place) else place] = module.source
    return found


def provide_modules(
    mirror: Mirror,
    folder: Path,
    on_other_side: dict[Path, Source],
    branch: str | None,
    settings: Callable[[], InstallSettings],
) -> list[str]:
    """Gives warnings. A module that both sides declare alike is the working tree's, as it is."""
    from orchestrator.project.modules.installing import install_modules
    from orchestrator.project.modules.record import read_record
    from orchestrator.project.modules.sources import is_settled
    from orchestrator.project.modules.syncing import forge_origin

    def is_provided(module: Declaration) -> bool:
        place = Path(os.path.normpath(module.folder))
        installed = mirror.original(place) if mirror.holds(place) else place
        is_alike = on_other_side.get(installed) == module.source
        if module.source is None or (is_alike and not mirror.holds(place)):
            return True
        if not mirror.holds(place):
            problem = f"the module '{module.name}' has changed, and belongs outside the project"
            raise InputError(problem, module.position, hint="Keep 'moduledir' inside it.")
        mirror.vacate(place)
        if place.exists():  # It is committed.
            return True
        record = read_record(installed)
        origin = record.origin if record else forge_origin(installed)
        if installed.is_dir() and (is_alike or (origin and is_settled(module.source, origin))):
            place.symlink_to(installed)
        return place.exists()

    mirror.open(mirror.of(folder))
    for moduledir in read_wanted(mirror.of(folder)).parse().moduledirs:
        if not mirror.holds(moduledir):  # An installation would remove what is not declared.
            problem = (
                f"the Puppetfile has changed, and its modules are far outside it, in {moduledir}"
            )
            raise InputError(problem, hint="Keep 'moduledir' inside the project.")
        mirror.open(Path(os.path.normpath(moduledir)))
    for installed in on_other_side.keys() - declared_modules(mirror, folder).keys():
        if mirror.holds(mirror.of(installed)):
            mirror.vacate(mirror.of(installed))
    report = install_modules(
        mirror.of(folder), branch=branch, settings=settings, is_provided=is_provided
    )
    return report.warnings
