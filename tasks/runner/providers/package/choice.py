"""Which package manager serves a resource: the one it names, or else the system's own."""

from typing import Callable, Dict

from ...errors import Failure
from ...host import Host
from ...provider import Resource
from . import apt, dpkg, gem, pip, rpm, yum, zypper
from .manager import Manager

# By the `provider` attribute. Each raises Unusable while its programs are missing.
MANAGERS: Dict[str, Callable[[Resource, Host], Manager]] = {
    "dnf": yum.dnf,
    "yum": yum.yum_or_dnf,
    "rpm": rpm.Rpm,
    "apt": apt.Apt,
    "dpkg": dpkg.Dpkg,
    "zypper": zypper.Zypper,
    **dict.fromkeys(["pip", "pip2", "pip3"], pip.Pip),
    **dict.fromkeys(["gem", "puppet_gem"], gem.Gem),
}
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
    manager = MANAGERS[name](resource, host)
    if resource.get("mark") == "hold" and not manager.can_hold:
        resource.log(f"`mark` holds packages only with apt and dpkg, not with {name}", "warning")
    return manager
