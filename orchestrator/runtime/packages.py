"""The files inside a .deb, an .rpm or a .gem, read without their package managers."""

import bz2
import gzip
import lzma
import stat
import struct
import sys
import tarfile
import zlib
from pathlib import Path

from orchestrator.errors import InputError, Position
from orchestrator.runtime.archive import read_tar
from orchestrator.runtime.basics import Files

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

SUFFIXES = (".deb", ".rpm", ".gem")
DAMAGE = (
    *(tarfile.TarError, lzma.LZMAError, zlib.error, zstd.ZstdError, gzip.BadGzipFile),
    *(struct.error, EOFError, LookupError, ValueError),
)
_RPM_LEAD = 96
_CPIO_HEADER = 110


def read_package(path: Path) -> Files:
    data = path.read_bytes()
    try:
        if path.suffix == ".deb":
            return _read_deb(data)
        if path.suffix == ".rpm":
            return _read_cpio(_decompressed(_rpm_payload(data)))
        files = read_tar(read_tar(data)["data.tar.gz"])
        return {f"{path.stem}/{name}": content for name, content in files.items()}
    except DAMAGE:
        message = f"this is not a whole {path.suffix} package"
        raise InputError(message, Position(str(path))) from None


def _decompressed(data: bytes) -> bytes:
    for magic, module in (b"\x1f\x8b", gzip), (b"\xfd7z", lzma), (b"(\xb5/", zstd), (b"BZh", bz2):
        if data.startswith(magic):
            return bytes(module.decompress(data))
    return data


def _read_deb(data: bytes) -> Files:
    at = len(b"!<arch>\n")
    while True:
        name, size = data[at : at + 16], int(data[at + 48 : at + 58])
        if size < 0:
            raise ValueError
        if name.startswith(b"data.tar"):
            return read_tar(_decompressed(data[at + 60 : at + 60 + size]))
        at += 60 + size + size % 2


def _rpm_payload(data: bytes) -> bytes:
    at = _RPM_LEAD
    for alignment in 8, 1:  # the signature, then the header
        entries, size = struct.unpack_from("!8xII", data, at)
        at = _aligned(at + 16 + 16 * entries + size, alignment)
    return data[at:]


def _read_cpio(data: bytes) -> Files:
    files: Files = {}
    # Of names that are hard links to one file, only the last comes with the content.
    names_by_inode: dict[int, list[str]] = {}
    at = 0
    while True:
        if not data.startswith(b"07070", at):
            raise ValueError
        fields = struct.unpack("!13I", bytes.fromhex(data[at + 6 : at + _CPIO_HEADER].decode()))
        inode, mode, links, size, name_size = (fields[index] for index in (0, 1, 4, 6, 11))
        at += _CPIO_HEADER
        name = data[at : at + name_size - 1].decode(errors="replace").removeprefix("./")
        if name == "TRAILER!!!":
            return files
        at = _aligned(at + name_size, 4)
        if stat.S_ISREG(mode) and ".." not in name.split("/"):
            names = names_by_inode.setdefault(inode, []) if links > 1 else []
            names.append(name)
            files |= dict.fromkeys(names, data[at : at + size])
        at = _aligned(at + size, 4)


def _aligned(at: int, alignment: int) -> int:
    return at + -at % alignment
