"""Which package manager serves a resource: the one it names, or else the system's own."""

from typing import Callable

from ...errors import Failure
from ...host import Host
from ...provider import Resource
from .manager import Manager

MANAGERS = (
    "dnf",
    "yum",
    "rpm",
    "apt",
    "dpkg",
    "zypper",
    "pip",
    "pip2",
    "pip3",
    "gem",
    "puppet_gem",
)
# The family comes first because a host may carry another system's tools, to build images say.
BY_FAMILY = {"RedHat": "yum", "Debian": "apt", "Suse": "zypper"}
BY_PROGRAM = {"dnf": "dnf", "dnf5": "dnf", "yum": "yum", "zypper": "zypper", "apt-get": "apt"}


def choose(resource: Resource, host: Host) -> Manager:
    family = host.facts.get("os", {}).get("family")
    present = (name for program, name in BY_PROGRAM.items() if host.commands.find(program))
    name = resource.get("provider") or BY_FAMILY.get(family) or next(present, None)
    if name not in MANAGERS:
        raise Failure(
            f"the package manager of this {family} host is not supported; "
            f"`provider` can be {', '.join(MANAGERS)}"
        )
    manager = _maker(name)(resource, host)
    if resource.get("mark") == "hold" and not manager.can_hold:
        resource.log(f"`mark` holds packages only with apt and dpkg, not with {name}", "warning")
    return manager


def _maker(name: str) -> Callable[[Resource, Host], Manager]:
    """It raises Unusable while its programs are missing. Loading them all would slow every run."""
    if name in ("apt", "dpkg"):
        from . import apt, dpkg

        return apt.Apt if name == "apt" else dpkg.Dpkg
    if name in ("dnf", "yum", "rpm"):
        from . import rpm, yum

        return yum.dnf if name == "dnf" else yum.yum_or_dnf if name == "yum" else rpm.Rpm
    if name == "zypper":
        from . import zypper

        return zypper.Zypper
    from . import gem, pip

    return pip.Pip if name.startswith("pip") else gem.Gem
