"""Asking the kernel for interfaces and addresses. Nothing leaves the host.

/proc has no list of IPv4 addresses, and /sys may show another network namespace.
"""

# `socket` takes longer to import than all facts take to collect.
import _socket
import struct
from typing import Dict, Iterator, List, NamedTuple, Tuple

_GET_LINKS, _GET_ADDRESSES = 18, 22
_ERROR, _DONE = 2, 3
_DUMP_REQUEST = 0x301
_LINK_ADDRESS, _LINK_NAME, _LINK_MTU = 1, 3, 4
_PEER, _LOCAL, _LABEL = 1, 2, 3


class Link(NamedTuple):
    name: str
    mac: str
    mtu: int


class Address(NamedTuple):
    link: int
    label: str  # `eth0:1` for an alias
    packed: bytes
    prefix: int
    flags: int


def links() -> Dict[int, Link]:
    found = {}
    for header, fields in _dump(_GET_LINKS, 16):
        hardware = fields.get(_LINK_ADDRESS, b"")
        has_mac = len(hardware) in (6, 20) and any(hardware)
        mac = ":".join(f"{byte:02x}" for byte in hardware) if has_mac else ""
        (number,), (mtu,) = (
            struct.unpack_from("=i", header, 4),
            struct.unpack("=I", fields[_LINK_MTU]),
        )
        found[number] = Link(_text(fields[_LINK_NAME]), mac, mtu)
    return found


def addresses() -> List[Address]:
    found = []
    for header, fields in _dump(_GET_ADDRESSES, 8):
        family, prefix, flags, link = struct.unpack("=BBBxI", header)
        if family in (_socket.AF_INET, _socket.AF_INET6):
            packed = fields.get(_LOCAL) or fields[_PEER]
            found.append(Address(link, _text(fields.get(_LABEL, b"")), packed, prefix, flags))
    return found


def written(packed: bytes) -> str:
    return _socket.inet_ntop(_socket.AF_INET if len(packed) == 4 else _socket.AF_INET6, packed)


def _text(field: bytes) -> str:
    return field.rstrip(b"\0").decode("utf-8", "replace")


def _records(data: bytes, layout: str) -> Iterator[Tuple[int, bytes]]:
    """Messages and their fields alike are a length, a kind and a body padded to four bytes."""
    offset, size = 0, struct.calcsize(layout)
    while offset + size <= len(data):
        length, kind = struct.unpack_from(layout, data, offset)
        yield kind, data[offset + size : offset + length]
        offset += (max(length, size) + 3) & ~3


def _dump(request: int, header_size: int) -> Iterator[Tuple[bytes, Dict[int, bytes]]]:
    kernel = _socket.socket(_socket.AF_NETLINK, _socket.SOCK_RAW, _socket.NETLINK_ROUTE)
    try:
        kernel.settimeout(2)
        header = struct.pack("=IHH8x", 16 + header_size, request, _DUMP_REQUEST)
        kernel.send(header + bytes(header_size))
        while True:
            for kind, body in _records(kernel.recv(1 << 16), "=IH10x"):
                if kind in (_ERROR, _DONE):
                    return
                yield body[:header_size], dict(_records(body[header_size:], "=HH"))
    finally:
        kernel.close()
