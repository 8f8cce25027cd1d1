"""Facts for compiling without a target: from a file, or those of an invented host."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from orchestrator.errors import InputError, Position
from orchestrator.facts.documents import parse_facts
from orchestrator.language.version import DEFAULT_PUPPET, PUPPET_RELEASES, version_facts
from orchestrator.textfiles import read_text

_RELEASE = {"full": "9.4", "major": "9", "minor": "4"}
_ADDRESSES = {
    "ip": "192.0.2.1",
    "netmask": "255.255.255.0",
    "network": "192.0.2.0",
    "mac": "00:00:5e:00:53:01",
    "mtu": 1500,
}
_BINDING = {"address": "192.0.2.1", "netmask": "255.255.255.0", "network": "192.0.2.0"}
_MEMORY = {
    "total": "4.00 GiB",
    "available": "3.00 GiB",
    "used": "1.00 GiB",
    "capacity": "25.00%",
    "total_bytes": 4 << 30,
    "available_bytes": 3 << 30,
    "used_bytes": 1 << 30,
}
_DISK = {"size": "20.00 GiB", "size_bytes": 20 << 30}
# Whatever every real host has, since modules reach into such facts without looking first.
STAND_IN_FACTS: dict[str, Any] = {
    **version_facts(DEFAULT_PUPPET),
    "aio_agent_version": PUPPET_RELEASES[DEFAULT_PUPPET],
    "service_provider": "systemd",
    "package_provider": "dnf",
    "systemd": True,
    "root_home": "/root",
    "kernel": "Linux",
    "kernelrelease": "5.14.0",
    "kernelversion": "5.14.0",
    "kernelmajversion": "5.14",
    "os": {
        "name": "Rocky",
        "family": "RedHat",
        "release": _RELEASE,
        "architecture": "x86_64",
        "hardware": "x86_64",
        "distro": {"id": "Rocky", "codename": "Blue Onyx", "release": _RELEASE},
        "selinux": {"enabled": False},
    },
    "networking": {
        "hostname": "host",
        "domain": "example.com",
        "fqdn": "host.example.com",
        **_ADDRESSES,
        "primary": "eth0",
        "interfaces": {"eth0": {**_ADDRESSES, "bindings": [_BINDING]}},
    },
    "identity": {"user": "root", "uid": 0, "group": "root", "gid": 0, "privileged": True},
    "memory": {"system": _MEMORY},
    "processors": {
        "count": 2,
        "physicalcount": 1,
        "cores": 2,
        "threads": 1,
        "isa": "x86_64",
        "models": ["Example CPU"] * 2,
    },
    "dmi": {"manufacturer": "Example", "product": {"name": "Example"}},
    "disks": {"sda": _DISK},
    "partitions": {"/dev/sda1": {**_DISK, "filesystem": "xfs", "mount": "/"}},
    "mountpoints": {"/": {**_DISK, "device": "/dev/sda1", "filesystem": "xfs", "options": ["rw"]}},
    "filesystems": "xfs",
    "system_uptime": {"seconds": 86400, "hours": 24, "days": 1, "uptime": "1 day"},
    "load_averages": {"1m": 0.0, "5m": 0.0, "15m": 0.0},
    "fips_enabled": False,
    "is_pe": False,
    "puppet_vardir": "/var/lib/orch",
    "systemd_version": "252",
    "path": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
    "virtual": "physical",
    "is_virtual": False,
    "timezone": "UTC",
}


def read_facts(path: Path, warn: Callable[[str], None]) -> tuple[dict[str, Any], str]:
    """A host's facts and its name. Facter's, `puppet facts`' and `orch facts`' output all do."""
    warnings: list[str] = []
    data = parse_facts(read_text(path), str(path), warnings)
    for warning in warnings:
        warn(warning)
    match data:
        case {"items": [{"target": str(name), "value": dict(facts)}], "target_count": 1}:
            return facts, name
        case {"items": list(), "target_count": int(count)}:
            raise InputError(f"this holds the facts of {count} targets", Position(str(path)))
        case {"name": str(name), "values": dict(facts)}:
            return facts, name
        case dict():
            return data, node_name(data)
    raise InputError("facts must be a map from names to values", Position(str(path)))


def node_name(facts: dict[str, Any]) -> str:
    networking = facts.get("networking")
    fqdn = networking.get("fqdn") if isinstance(networking, dict) else None
    return str(facts.get("clientcert") or fqdn or facts.get("fqdn") or "localhost")
