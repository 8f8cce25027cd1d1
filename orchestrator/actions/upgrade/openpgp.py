"""Just enough of OpenPGP (RFC 9580) to tell public keys apart, since a host may have no gpg."""

import base64
import hashlib
import re
from collections.abc import Iterator
from typing import NamedTuple

_BLOCK = re.compile(rb"-----BEGIN PGP PUBLIC KEY BLOCK-----(.*?)-----END", re.DOTALL)
_PUBLIC_KEY = 6
_KEYRING_TRUST = 12


class PublicKey(NamedTuple):
    fingerprint: str
    packets: bytes

    @property
    def armored(self) -> str:
        body = base64.encodebytes(self.packets).decode()
        checksum = base64.b64encode(_crc24(self.packets)).decode()
        frame = "-----{} PGP PUBLIC KEY BLOCK-----"
        return f"{frame.format('BEGIN')}\n\n{body}={checksum}\n{frame.format('END')}"


def read_keys(data: bytes) -> list[PublicKey]:
    """The keys in a binary or armored file. Raises ValueError for anything else."""
    if blocks := _BLOCK.findall(data):
        data = b"".join(_unarmor(block) for block in blocks)
    keys: list[tuple[str, bytearray]] = []
    for tag, body, packet in _packets(data):
        if tag == _PUBLIC_KEY:
            keys.append((_fingerprint(body), bytearray()))
        if not keys:
            break
        if tag != _KEYRING_TRUST:
            keys[-1][1].extend(packet)
    if not keys:
        raise ValueError("no public key")
    return [PublicKey(fingerprint, bytes(packets)) for fingerprint, packets in keys]


def _unarmor(block: bytes) -> bytes:
    lines = (line.strip() for line in block.splitlines())
    return base64.b64decode(b"".join(x for x in lines if b":" not in x and x[:1] != b"="))


def _packets(data: bytes) -> Iterator[tuple[int, bytes, bytes]]:
    at = 0
    while at < len(data):
        first, second, third = data[at : at + 3].ljust(3, b"\0")
        if not first & 0x80:
            raise ValueError("not a packet")
        if not first & 0x40:
            tag, header = first >> 2 & 0x0F, 1 + (1 << (first & 3))
            size = int.from_bytes(data[at + 1 : at + header])
        elif second < 192:
            tag, header, size = first & 0x3F, 2, second
        elif second < 224:
            tag, header, size = first & 0x3F, 3, (second - 192 << 8) + third + 192
        else:
            tag, header, size = first & 0x3F, 6, int.from_bytes(data[at + 2 : at + 6])
        end = at + header + size
        if end > len(data):
            raise ValueError("truncated")
        yield tag, data[at + header : end], data[at:end]
        at = end


def _fingerprint(body: bytes) -> str:
    if body[:1] == b"\x06":
        return hashlib.sha256(b"\x9b" + len(body).to_bytes(4) + body).hexdigest().upper()
    if len(body) > 0xFFFF:
        raise ValueError("oversized key")
    return hashlib.sha1(b"\x99" + len(body).to_bytes(2) + body).hexdigest().upper()


def _crc24(data: bytes) -> bytes:
    crc = 0xB704CE
    for byte in data:
        crc ^= byte << 16
        for _ in range(8):
            crc = crc << 1 ^ (0x1864CFB if crc & 0x800000 else 0)
    return crc.to_bytes(3)
