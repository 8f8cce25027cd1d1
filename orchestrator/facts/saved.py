"""Facts for compiling without a target: from a file, or those of an invented host."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from orchestrator.errors import InputError, Position
from orchestrator.facts.documents import parse_facts
from orchestrator.language.version import LANGUAGE_VERSION
from orchestrator.textfiles import read_text

# Modules ask these to learn which language and which facts they can count on.
VERSION_FACTS: dict[str, Any] = {"puppetversion": LANGUAGE_VERSION, "facterversion": "4.3.0"}
_RELEASE = {"full": "9.4", "major": "9", "minor": "4"}
STAND_IN_FACTS: dict[str, Any] = {
    **VERSION_FACTS,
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
        "ip": "192.0.2.1",
        "interfaces": {},
    },
    "identity": {"user": "root", "uid": 0, "group": "root", "gid": 0, "privileged": True},
    "memory": {"system": {"total": "4.00 GiB", "total_bytes": 4 << 30}},
    "processors": {"count": 2, "physicalcount": 1},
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
