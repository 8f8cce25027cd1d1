"""What all probes share: forgiving reads, and Facter's way of writing amounts."""

import os
from typing import Any, Callable, Dict, List

Facts = Dict[str, Any]


def gather(*probes: Callable[[], Facts]) -> Facts:
    """Merge what the probes find. One that fails costs only its own facts."""
    facts: Facts = {}
    for probe in probes:
        try:
            facts.update(known(probe()))
        except Exception:
            continue
    return facts


def known(facts: Facts) -> Facts:
    """Without what is empty, at any depth: an unknown fact is absent, never null."""
    pruned = {key: known(item) if isinstance(item, dict) else item for key, item in facts.items()}
    return {key: item for key, item in pruned.items() if item not in (None, "", {}, [])}


def read(path: str) -> str:
    """A file's text without the space around it; empty if it cannot be read."""
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read().decode("utf-8", "replace").strip()
    except OSError:
        return ""


def names_in(folder: str) -> List[str]:
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []


def settings(path: str, separator: str = "=") -> Dict[str, str]:
    pairs = (line.partition(separator) for line in read(path).splitlines())
    return {key.strip(): value.strip().strip("\"'") for key, found, value in pairs if found}


def amounts(**counts: int) -> Facts:
    """Each count of bytes twice: `size_bytes` as it is, and `size` as `1.50 GiB`."""
    facts: Facts = {}
    for name, count in counts.items():
        scaled, unit = float(count), "bytes"
        for larger in ("KiB", "MiB", "GiB", "TiB", "PiB", "EiB"):
            if round(scaled, 2) >= 1024:
                scaled, unit = scaled / 1024, larger
        facts[name] = f"{count} bytes" if unit == "bytes" else f"{scaled:.2f} {unit}"
        facts[name + "_bytes"] = count
    return facts


def capacity(used: int, total: int) -> str:
    if used == total:
        return "100%"
    return f"{100 * used / total:.2f}%" if used > 0 else "0%"
