"""The releases and hashes in pins.toml, and the platforms that they are for."""

import functools
import os
import platform
import re
from pathlib import Path

import msgspec

from orchestrator.runtime.basics import NoRuntimeError

FILE = Path(__file__).with_name("pins.toml")
# conda-forge's names, by what `uname -m` says.
PLATFORMS = {"x86_64": "linux-64", "aarch64": "linux-aarch64", "ppc64le": "linux-ppc64le"}


class CondaFile(msgspec.Struct):
    size: int
    sha256: str


class Conda(msgspec.Struct):
    spec: str
    glibc: str
    files: dict[str, dict[str, CondaFile]]


class Gem(msgspec.Struct):
    version: str
    sha256: str | None = None


class Pins(msgspec.Struct):
    conda: Conda
    gems: dict[str, Gem]


@functools.cache
def pins() -> Pins:
    return msgspec.toml.decode(FILE.read_bytes(), type=Pins)


def platform_for(machine: str, glibc: str | None) -> str:
    """Both come from a target, so neither is repeated unless it looks as it should."""
    version = re.match(r"(\d{1,3})\.(\d{1,3})", glibc or "", re.ASCII)
    oldest = pins().conda.glibc
    if version is None:
        kind = "a system without glibc, such as Alpine with its musl"
    elif [*map(int, version.groups())] < [*map(int, oldest.split("."))]:
        kind = f"glibc {version[0]}, which is older than {oldest}"
    elif machine in PLATFORMS:
        return PLATFORMS[machine]
    else:
        is_plain = re.fullmatch(r"\w{1,20}", machine, re.ASCII)
        kind = f"{machine if is_plain else 'this kind of'} processors"
    raise NoRuntimeError(f"orch has no portable Ruby for {kind}.")


def own_platform() -> str:
    if platform.system() != "Linux":
        raise NoRuntimeError(f"orch has no portable Ruby for {platform.system()}.")
    try:
        glibc = (os.confstr("CS_GNU_LIBC_VERSION") or "").removeprefix("glibc ")
    except (OSError, ValueError):
        glibc = None
    return platform_for(platform.machine(), glibc)
