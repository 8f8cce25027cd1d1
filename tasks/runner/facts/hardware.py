"""Memory, processors, firmware tables, and whether the machine is a virtual one."""

import os
from typing import Dict, List

from .reading import Facts, amounts, capacity, read, settings

# By SMBIOS number, from 1.
_CHASSIS = (
    "Other,,Desktop,Low Profile Desktop,Pizza Box,Mini Tower,Tower,Portable,Laptop,Notebook,"
    "Hand Held,Docking Station,All in One,Sub Notebook,Space-Saving,Lunch Box,Main System Chassis,"
    "Expansion Chassis,SubChassis,Bus Expansion Chassis,Peripheral Chassis,Storage Chassis,"
    "Rack Mount Chassis,Sealed-Case PC,Multi-system,CompactPCI,AdvancedTCA,Blade,Blade Enclosure,"
    "Tablet,Convertible,Detachable"
)
# What the firmware's product or vendor contains, most specific first.
_HYPERVISORS = (
    ("VMware", "vmware"),
    ("VirtualBox", "virtualbox"),
    ("Parallels", "parallels"),
    ("Google Compute Engine", "gce"),
    ("RHEV Hypervisor", "rhev"),
    ("oVirt", "ovirt"),
    ("HVM domU", "xenhvm"),
    ("Virtual Machine Microsoft", "hyperv"),
    ("BHYVE", "bhyve"),
    ("KVM", "kvm"),
    ("QEMU", "kvm"),
    ("OpenStack", "kvm"),
    ("Bochs", "bochs"),
)


def memory() -> Facts:
    fields = settings("/proc/meminfo", ":")

    def size(name: str) -> int:
        return int(fields.get(name, "0").split()[0]) * 1024

    def usage(total: int, free: int) -> Facts:
        used = total - free
        sizes = amounts(total=total, available=free, used=used)
        return {**sizes, "capacity": capacity(used, total)} if total else {}

    free = size("MemAvailable") or size("MemFree") + size("Buffers") + size("Cached")
    return {
        "memory": {
            "system": usage(size("MemTotal"), free),
            "swap": usage(size("SwapTotal"), size("SwapFree")),
        }
    }


def processors() -> Facts:
    fields: Dict[str, List[str]] = {}
    for line in read("/proc/cpuinfo").splitlines():
        name, _, value = line.partition(":")
        fields.setdefault(name.strip(), []).append(value.strip())
    count = len(fields.get("processor", ())) or os.cpu_count() or 1
    topology = "/sys/devices/system/cpu/cpu{}/topology/{}"
    packages, cores = (
        fields.get(field) or [read(topology.format(number, file)) for number in range(count)]
        for field, file in (("physical id", "physical_package_id"), ("core id", "core_id"))
    )
    core_count = len(set(zip(packages, cores))) if any(cores) else count
    megahertz = float(fields.get("cpu MHz", ["0"])[0])
    speed = f"{megahertz / 1000:.2f} GHz" if megahertz >= 1000 else f"{megahertz:.2f} MHz"
    return {
        "processors": {
            "count": count,
            "physicalcount": len(set(packages)),
            "cores": core_count // len(set(packages)),
            "threads": count // core_count,
            "models": fields.get("model name") or fields.get("cpu"),
            "isa": os.uname().machine,
            "speed": speed if megahertz else None,
        }
    }


def _firmware(name: str) -> str:
    return read("/sys/class/dmi/id/" + name)


def dmi() -> Facts:
    chassis_types = {str(number): name for number, name in enumerate(_CHASSIS.split(","), 1)}
    return {
        "dmi": {
            "manufacturer": _firmware("sys_vendor"),
            "bios": {
                "vendor": _firmware("bios_vendor"),
                "version": _firmware("bios_version"),
                "release_date": _firmware("bios_date"),
            },
            "board": {
                "manufacturer": _firmware("board_vendor"),
                "product": _firmware("board_name"),
                "serial_number": _firmware("board_serial"),
                "asset_tag": _firmware("board_asset_tag"),
            },
            "chassis": {
                "type": chassis_types.get(_firmware("chassis_type")),
                "asset_tag": _firmware("chassis_asset_tag"),
            },
            "product": {
                "name": _firmware("product_name"),
                "version": _firmware("product_version"),
                "serial_number": _firmware("product_serial"),
                "uuid": _firmware("product_uuid"),
            },
        }
    }


def virtualisation() -> Facts:
    kind = _container() or _hypervisor() or "physical"
    return {"virtual": kind, "is_virtual": kind not in ("physical", "xen0", "openvzhn")}


def _container() -> str:
    for marker, kind in (("/run/.containerenv", "podman"), ("/.dockerenv", "docker")):
        if os.path.exists(marker):
            return kind
    declared = read("/run/systemd/container")
    if declared and declared != "wsl":
        return declared.replace("-", "_")
    groups = read("/proc/1/cgroup")
    for kind in ("docker", "lxc"):
        if "/" + kind in groups:
            return kind
    if os.path.isdir("/proc/vz"):
        return "openvzhn" if os.path.isdir("/proc/bc") else "openvzve"
    return ""


def _hypervisor() -> str:
    if "control_d" in read("/proc/xen/capabilities"):
        return "xen0"
    product, vendor = _firmware("product_name"), _firmware("sys_vendor")
    for mark, kind in _HYPERVISORS:
        if mark in f"{product} {vendor}":
            return kind
    if read("/sys/hypervisor/type") == "xen":
        return "xenu"
    clocks = read("/sys/devices/system/clocksource/clocksource0/available_clocksource")
    if "kvm-clock" in clocks or (vendor == "Amazon EC2" and ".metal" not in product):
        return "kvm"
    return "hyperv" if "hyperv" in clocks else ""
