"""Facter's flat legacy facts, derived from the structured ones so that no runner has to."""

from collections.abc import Iterator
from typing import Any

_ALIASES = {
    "architecture": "os.architecture",
    "hardwaremodel": "os.hardware",
    "operatingsystem": "os.name",
    "operatingsystemrelease": "os.release.full",
    "operatingsystemmajrelease": "os.release.major",
    # Not Facter's, but manifests spell it so, and an empty string would end up in a URL.
    "operatingsystemmajorrelease": "os.release.major",
    "osfamily": "os.family",
    "lsbdistcodename": "os.distro.codename",
    "lsbdistdescription": "os.distro.description",
    "lsbdistid": "os.distro.id",
    "lsbdistrelease": "os.distro.release.full",
    "lsbmajdistrelease": "os.distro.release.major",
    "lsbminordistrelease": "os.distro.release.minor",
    "selinux": "os.selinux.enabled",
    "selinux_config_mode": "os.selinux.config_mode",
    "selinux_config_policy": "os.selinux.config_policy",
    "selinux_current_mode": "os.selinux.current_mode",
    "selinux_enforced": "os.selinux.enforced",
    "selinux_policyversion": "os.selinux.policy_version",
    "system32": "os.windows.system32",
    "windows_display_version": "os.windows.display_version",
    "windows_edition_id": "os.windows.edition_id",
    "windows_installation_type": "os.windows.installation_type",
    "windows_product_name": "os.windows.product_name",
    "windows_release_id": "os.windows.release_id",
    "domain": "networking.domain",
    "fqdn": "networking.fqdn",
    "hostname": "networking.hostname",
    "id": "identity.user",
    "gid": "identity.group",
    "hardwareisa": "processors.isa",
    "processorcount": "processors.count",
    "physicalprocessorcount": "processors.physicalcount",
    "uptime": "system_uptime.uptime",
    "uptime_days": "system_uptime.days",
    "uptime_hours": "system_uptime.hours",
    "uptime_seconds": "system_uptime.seconds",
    "bios_release_date": "dmi.bios.release_date",
    "bios_vendor": "dmi.bios.vendor",
    "bios_version": "dmi.bios.version",
    "boardassettag": "dmi.board.asset_tag",
    "boardmanufacturer": "dmi.board.manufacturer",
    "boardproductname": "dmi.board.product",
    "boardserialnumber": "dmi.board.serial_number",
    "chassisassettag": "dmi.chassis.asset_tag",
    "chassistype": "dmi.chassis.type",
    "manufacturer": "dmi.manufacturer",
    "productname": "dmi.product.name",
    "serialnumber": "dmi.product.serial_number",
    "uuid": "dmi.product.uuid",
}
_OF_INTERFACES = {
    "ipaddress": "ip",
    "ipaddress6": "ip6",
    "macaddress": "mac",
    "netmask": "netmask",
    "netmask6": "netmask6",
    "network": "network",
    "network6": "network6",
    "scope6": "scope6",
}
_OF_MEMORY = {
    "memorysize": "memory.system.total",
    "memoryfree": "memory.system.available",
    "swapsize": "memory.swap.total",
    "swapfree": "memory.swap.available",
}
_OF_DISKS = {"size": "size_bytes", "model": "model", "vendor": "vendor"}

Named = Iterator[tuple[str, Any]]


def with_legacy_facts(facts: dict[str, Any]) -> dict[str, Any]:
    """A copy of `facts` with the legacy names that it lacks. Malformed facts yield none."""
    if not facts:
        return {}
    derived = (
        *((name, _dig(facts, path)) for name, path in _ALIASES.items()),
        *_networking(facts),
        *_hardware(facts),
        *_ssh(facts),
    )
    return {name: value for name, value in derived if value is not None} | facts


def _dig(value: Any, path: str) -> Any:
    for key in path.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _entries(facts: dict[str, Any], path: str) -> dict[str, Any]:
    table = _dig(facts, path)
    return {str(name): entry for name, entry in table.items()} if isinstance(table, dict) else {}


def _networking(facts: dict[str, Any]) -> Named:
    interfaces = _entries(facts, "networking.interfaces")
    yield "interfaces", ",".join(sorted(interfaces)) or None
    for legacy, key in _OF_INTERFACES.items():
        yield legacy, _dig(facts, f"networking.{key}")
    for name, interface in interfaces.items():
        for legacy, key in {**_OF_INTERFACES, "mtu": "mtu"}.items():
            yield f"{legacy}_{name}", _dig(interface, key)


def _hardware(facts: dict[str, Any]) -> Named:
    for legacy, path in _OF_MEMORY.items():
        yield legacy, _dig(facts, path)
        count = _dig(facts, f"{path}_bytes")
        if isinstance(count, int) and abs(count) < 1 << 64:
            yield f"{legacy}_mb", count / (1 << 20)
    models = _dig(facts, "processors.models")
    for number, model in enumerate(models if isinstance(models, list) else ()):
        yield f"processor{number}", model
    disks = _entries(facts, "disks")
    yield "blockdevices", ",".join(sorted(disks)) or None
    for name, disk in disks.items():
        for legacy, key in _OF_DISKS.items():
            yield f"blockdevice_{name}_{legacy}", _dig(disk, key)


def _ssh(facts: dict[str, Any]) -> Named:
    for algorithm, key in _entries(facts, "ssh").items():
        yield f"ssh{algorithm}key", _dig(key, "key")
        records = [_dig(key, f"fingerprints.{digest}") for digest in ("sha1", "sha256")]
        yield (
            f"sshfp_{algorithm}",
            "\n".join(one for one in records if isinstance(one, str)) or None,
        )
