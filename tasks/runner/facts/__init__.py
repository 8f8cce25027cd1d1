"""Facts about the host, structured as Facter 4 does it.

They come from files and system calls alone: starting a program costs more than all of them
together, and a question to the network can hang. The controller derives the legacy names.
"""

from typing import Any, Dict

from . import hardware, modules, networking, operating_system, storage, system
from .reading import Facts, gather


def collect(request: Dict[str, Any]) -> Facts:
    return gather(
        operating_system.describe,
        operating_system.providers,
        networking.describe,
        hardware.memory,
        hardware.processors,
        hardware.dmi,
        hardware.virtualisation,
        storage.mountpoints,
        storage.disks,
        storage.partitions,
        storage.filesystems,
        system.kernel,
        system.identity,
        system.root_home,
        system.environment,
        system.uptime,
        system.load_averages,
        system.fips,
        system.ssh_keys,
        system.agent,
        modules.stdlib,
        modules.systemd_version,
        modules.systemd_services if request.get("slow") else dict,
    )
