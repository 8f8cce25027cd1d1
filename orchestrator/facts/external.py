"""External facts (`facts.d`), from modules and from a target's own folders."""

import base64
import functools
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from orchestrator.errors import InputError
from orchestrator.facts.documents import parse_facts
from orchestrator.language.version import DEFAULT_PUPPET
from orchestrator.platforms import Platform
from orchestrator.textfiles import read_text

_DATA_SUFFIXES = (".txt", ".json", ".yaml", ".yml")
_WINDOWS_SUFFIXES = (".ps1", ".exe", ".com", ".bat", ".cmd")


@dataclass
class ModuleFacts:
    """What the modules on the module path add to every target's facts."""

    texts: list[tuple[str, str]] = field(default_factory=list)
    programs: dict[Platform, dict[str, str]] = field(
        default_factory=lambda: {"posix": {}, "windows": {}}
    )
    # Whether to gather the facts that take long and that only the systemd module reads.
    slow: bool = False
    puppet_version: int = DEFAULT_PUPPET


def read_module_facts(
    module_folders: Iterable[Path], puppet_version: int = DEFAULT_PUPPET
) -> ModuleFacts:
    found = ModuleFacts(puppet_version=puppet_version)
    for folder in reversed(list(module_folders)):
        found.slow |= folder.name == "systemd"
        for path in sorted(filter(Path.is_file, folder.glob("facts.d/[!.]*"))):
            name = f"{folder.name}/facts.d/{path.name}"
            if path.suffix.lower() in _DATA_SUFFIXES:
                found.texts.append((name, read_text(path)))
            elif path.suffix.lower() in _WINDOWS_SUFFIXES:
                found.programs["windows"][name] = base64.b64encode(path.read_bytes()).decode()
            elif path.stat().st_mode & 0o100:
                found.programs["posix"][name] = base64.b64encode(path.read_bytes()).decode()
    return found


def parse_external(
    texts: Iterable[tuple[str, str]], warn: Callable[[str], None], fail: Callable[[str], None]
) -> dict[str, Any]:
    """Of two that give the same fact, the later wins. `fail` hears of those that are malformed."""
    facts: dict[str, Any] = {}
    for name, text in texts:
        try:
            found, warnings = _parse(name, text.removeprefix("\ufeff"))
        except InputError as error:
            fail(f"an external fact cannot be read: {error}")
            continue
        facts |= found
        for warning in warnings:
            warn(warning)
    return facts


@functools.lru_cache(maxsize=256)
def _parse(name: str, text: str) -> tuple[dict[str, Any], list[str]]:
    warnings: list[str] = []
    is_data = name.lower().endswith(_DATA_SUFFIXES)
    # A program prints either NAME=VALUE lines or a document.
    if name.lower().endswith(".txt") or (not is_data and re.match(r"\s*[^\s:={]+ *=", text)):
        lines = (line.partition("=") for line in text.splitlines() if not line.startswith("#"))
        data: Any = {key.strip(): value.strip() for key, equals, value in lines if equals}
    else:
        data = parse_facts(text, name, warnings) or {}
    if not isinstance(data, dict):
        raise InputError(f"{name} does not hold a map from names to values")
    return {str(key).lower(): value for key, value in data.items()}, warnings
