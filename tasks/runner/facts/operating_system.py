"""The `os` fact, and which service and package managers the host has."""

import os
from typing import Dict, Tuple

from .reading import Facts, gather, read, settings

# Facter's names for the IDs of os-release, where they are not the first word of NAME.
_NAMES = {
    "rhel": "RedHat",
    "ol": "OracleLinux",
    "arch": "Archlinux",
    "manjaro": "Manjarolinux",
    "linuxmint": "Linuxmint",
    "mariner": "Mariner",
    "azurelinux": "AzureLinux",
    "photon": "PhotonOS",
    "sles": "SLES",
    "sles_sap": "SLES",
    "sled": "SLED",
    "virtuozzo": "VirtuozzoLinux",
}
_DISTRO_IDS = {"RedHat": "RedHatEnterprise", "OracleLinux": "OracleServer", "SLES": "SUSE"}
_FAMILIES = {
    "RedHat": "rhel fedora centos rocky almalinux ol amzn scientific cloudlinux virtuozzo photon "
    "mariner azurelinux xenenterprise xcp-ng",
    "Debian": "debian ubuntu linuxmint devuan raspbian",
    "Suse": "suse sles sled sles_sap opensuse opensuse-leap opensuse-tumbleweed",
    "Archlinux": "arch manjaro",
    "Gentoo": "gentoo",
    "Mandrake": "mandrake mandriva mageia",
}
# These say more than VERSION_ID, which is 12 for Debian 12.5.
_VERSION_FILES = {
    "debian": "/etc/debian_version",
    "raspbian": "/etc/debian_version",
    "alpine": "/etc/alpine-release",
}
_RELEASE_LINES = ("/etc/oracle-release", "/etc/redhat-release", "/etc/system-release")


def describe() -> Facts:
    return {"os": gather(_machine, _distribution, _selinux)}


def _machine() -> Facts:
    uname = os.uname()
    name, machine = uname.sysname, uname.machine
    architecture = "i386" if machine in ("i486", "i586", "i686") else machine
    return {
        "name": name,
        "family": name,
        "hardware": machine,
        "architecture": architecture,
        "release": _release(uname.release),
    }


def _release(version: str) -> Dict[str, str]:
    parts = dict(zip(("major", "minor"), version.split(".")))
    return {"full": version, **parts}


def _release_line() -> Tuple[str, str, str, str]:
    """`Rocky Linux release 9.4 (Blue Onyx)`: whole, and its product, version and codename."""
    line = next(filter(None, map(read, _RELEASE_LINES)), "").partition("\n")[0]
    product, _, rest = line.partition(" release ")
    return line, product, rest.partition(" ")[0], _bracketed(rest)


def _bracketed(text: str) -> str:
    return text.partition("(")[2].partition(")")[0]


def _distribution() -> Facts:
    fields = settings("/etc/os-release") or settings("/usr/lib/os-release")
    line, product, line_version, line_codename = _release_line()
    if not fields and product:
        own_id = "rhel" if product.startswith("Red Hat") else product.split()[0].lower()
        fields = {"ID": own_id, "NAME": product, "ID_LIKE": "rhel"}
    if not fields:
        return {}
    own_id = fields.get("ID", "linux").lower()
    name = _NAMES.get(own_id) or (fields.get("NAME") or own_id.capitalize()).split()[0]
    lineage = [own_id, *fields.get("ID_LIKE", "").lower().split()]
    families = (family for id in lineage for family, ids in _FAMILIES.items() if id in ids.split())
    family = next(families, name)

    version = fields.get("VERSION_ID", "")
    codename = fields.get("VERSION_CODENAME") or _bracketed(fields.get("VERSION", ""))
    description = fields.get("PRETTY_NAME")
    if family == "RedHat" and line_version:
        description, codename = line, line_codename or codename
        # Amazon Linux 2023's line has the date of its build in the version.
        version = version if own_id == "amzn" and version else line_version
    elif own_id in _VERSION_FILES:
        version = read(_VERSION_FILES[own_id]) or version
    elif family == "Suse" and version.isdigit():
        version += ".0"
    release = {"full": version, "major": version} if own_id == "ubuntu" else _release(version)
    if family == "Debian" and release.get("minor", "").isdigit():
        release["minor"] = str(int(release["minor"]))

    distro_id = "CentOSStream" if product == "CentOS Stream" else _DISTRO_IDS.get(name, name)
    facts = {
        "name": name,
        "family": family,
        "release": release,
        "distro": {
            "id": distro_id,
            "codename": codename or "n/a",
            "description": description,
            "release": release,
        },
    }
    if family == "Debian" and os.uname().machine == "x86_64":
        facts["architecture"] = "amd64"
    return facts


def _selinux() -> Facts:
    enforce = read("/sys/fs/selinux/enforce")
    config = settings("/etc/selinux/config")
    if not (enforce and config):
        return {"selinux": {"enabled": False}}
    return {
        "selinux": {
            "enabled": True,
            "enforced": enforce == "1",
            "current_mode": "enforcing" if enforce == "1" else "permissive",
            "config_mode": config.get("SELINUX"),
            "config_policy": config.get("SELINUXTYPE"),
            "policy_version": read("/sys/fs/selinux/policyvers"),
        }
    }


def providers() -> Facts:
    """The facts that modules expect from stdlib and from the systemd module."""
    family = gather(_distribution).get("family", "")
    booted = os.path.isdir("/run/systemd/system")
    scripts = {"Debian": "debian", "RedHat": "redhat", "Alpine": "openrc", "Gentoo": "openrc"}
    managers = {
        "Debian": "apt",
        "RedHat": "dnf" if os.path.exists("/usr/bin/dnf") else "yum",
        "Suse": "zypper",
        "Archlinux": "pacman",
        "Gentoo": "portage",
        "Alpine": "apk",
    }
    return {
        "systemd": booted,
        "service_provider": "systemd" if booted else scripts.get(family, "init"),
        "package_provider": managers.get(family),
    }
