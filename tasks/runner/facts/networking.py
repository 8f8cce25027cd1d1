"""The `networking` fact: the host's names, its interfaces and the primary one."""

import os
from typing import Dict, Iterator, List, Optional

from . import netlink
from .reading import Facts, gather, read

_BINDINGS = {"bindings": "", "bindings6": "6"}
# Of an IPv6 address, from the lowest bit.
_FLAGS = "temporary noad optimistic dadfailed homeaddress deprecated tentative permanent"


def describe() -> Facts:
    return {"networking": gather(_names, _interfaces)}


def _rows(path: str) -> Iterator[List[str]]:
    return (line.partition("#")[0].split() for line in read(path).splitlines())


def _names() -> Facts:
    hostname, _, domain = os.uname().nodename.partition(".")
    domain = (domain or _domain_in_hosts(hostname) or _resolver_domain()).strip(".")
    fqdn = f"{hostname}.{domain}" if domain else hostname
    return {"hostname": hostname, "domain": domain, "fqdn": fqdn}


def _domain_in_hosts(hostname: str) -> str:
    hostname = hostname.lower()
    for row in _rows("/etc/hosts"):
        if hostname in (name.lower() for name in row[1:]):
            for name in row[1:]:
                if name.lower().startswith(hostname + "."):
                    return name[len(hostname) + 1 :]
    return ""


def _resolver_domain() -> str:
    first = {row[0]: row[1] for row in _rows("/etc/resolv.conf") if len(row) > 1}
    return first.get("domain") or first.get("search", "")


def _interfaces() -> Facts:
    links = netlink.links()
    interfaces: Dict[str, Facts] = {
        link.name: {"mac": link.mac, "mtu": link.mtu} for link in links.values()
    }
    for address in netlink.addresses():
        if address.link in links:
            interface = interfaces.setdefault(address.label or links[address.link].name, {})
            kind = "bindings" if len(address.packed) == 4 else "bindings6"
            interface.setdefault(kind, []).append(_binding(address))
    for interface in interfaces.values():
        for kind, suffix in _BINDINGS.items():
            if kind in interface:
                best = min(interface[kind], key=_is_local)
                interface["ip" + suffix] = best["address"]
                interface["netmask" + suffix] = best["netmask"]
                interface["network" + suffix] = best["network"]
                interface["scope6"] = best.get("scope6")
    primary = _default_route() or _first_reachable(interfaces)
    own = {
        key: item for key, item in interfaces.get(primary or "", {}).items() if key not in _BINDINGS
    }
    return {**own, "interfaces": interfaces, "primary": primary}


def _binding(address: netlink.Address) -> Facts:
    size = len(address.packed)
    number = int.from_bytes(address.packed, "big")
    mask = ((1 << address.prefix) - 1) << (8 * size - address.prefix)
    binding: Facts = {
        "address": netlink.written(address.packed),
        "netmask": netlink.written(mask.to_bytes(size, "big")),
        "network": netlink.written((number & mask).to_bytes(size, "big")),
    }
    if size == 16:
        scopes = {0xFE80 >> 6: "link", 0xFEC0 >> 6: "site"}
        binding["scope6"] = "host" if number == 1 else scopes.get(number >> 118, "global")
        flags = enumerate(_FLAGS.split())
        binding["flags"] = [name for bit, name in flags if address.flags >> bit & 1]
    return binding


def _is_local(binding: Facts) -> bool:
    scope = binding.get("scope6")
    return scope in ("host", "link") or binding["address"].startswith(("127.", "169.254."))


def _default_route() -> Optional[str]:
    routes = [
        (int(row[6]), row[0])
        for row in _rows("/proc/net/route")
        if len(row) > 7 and row[1] == row[7] == "00000000" and row[0] != "*"
    ] or [
        (int(row[5], 16), row[9])
        for row in _rows("/proc/net/ipv6_route")
        if len(row) > 9 and row[1] == "00" and row[9] != "lo"
    ]
    return min(routes)[1] if routes else None


def _first_reachable(interfaces: Dict[str, Facts]) -> Optional[str]:
    for name, interface in interfaces.items():
        if not all(_is_local(one) for kind in _BINDINGS for one in interface.get(kind, ())):
            return name
    return None
