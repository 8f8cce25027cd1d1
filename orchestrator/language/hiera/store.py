"""Hiera's files. One store serves all hosts, so nothing in it depends on a host or is changed."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from orchestrator.errors import InputError, Position
from orchestrator.jsonfiles import parse_json
from orchestrator.language.formats.psych import PsychReader
from orchestrator.language.hiera.config import Config, read_config
from orchestrator.language.hiera.data_providers import provided
from orchestrator.language.hiera.eyaml import Keyring
from orchestrator.language.hiera.unread_data import data_files
from orchestrator.textfiles import read_text
from orchestrator.yamlfiles import YamlMap, misread_numbers, parse_with


@dataclass(frozen=True, eq=False)
class DataFile:
    path: str
    values: dict[Any, Any]
    warnings: list[str] = field(default_factory=list)
    json_text: str = ""
    _misread: dict[str, list[str]] = field(default_factory=dict)

    def misread(self, key: str) -> list[str]:
        """Warnings for one key, so that data that no host uses makes no noise."""
        if key not in self._misread and isinstance(self.values, YamlMap):
            self._misread[key] = list(misread_numbers(self.values, key))
        return self._misread.get(key, [])

    def position(self, key: str) -> Position:
        if isinstance(self.values, YamlMap):
            return Position(self.path, self.values.key_sources[key].position.line)
        written = re.search(rf'"{re.escape(key)}"\s*:', self.json_text)
        line = self.json_text.count("\n", 0, written.start()) + 1 if written else None
        return Position(self.path, line)


class Store:
    def __init__(self, project_config: Path | None, environment: Path | None = None) -> None:
        self.keyring = Keyring()
        self._project_config = project_config
        self._environment = environment
        self._configs: dict[Path | None, Config | None] = {}
        self._files: dict[tuple[str, bool], DataFile | None] = {}

    def project(self) -> Config | None:
        if None not in self._configs:
            path = self._project_config
            self._configs[None] = read_config(path, of_module=False) if path else None
        return self._configs[None]

    def module(self, folder: Path) -> Config | None:
        if folder not in self._configs:
            path = folder / "hiera.yaml"
            # A project is a module too, but its hiera.yaml is the project's layer.
            own = os.path.isfile(path) and not (
                self._project_config and path.samefile(self._project_config)
            )
            config = read_config(path, of_module=True) if own else None
            self._configs[folder] = provided(folder, config)
        return self._configs[folder]

    @cached_property
    def unread(self) -> dict[str, DataFile]:
        """By key, the environment's data that is passed over for want of a hiera.yaml."""
        found: dict[str, DataFile] = {}
        if self._environment and not self._project_config:
            for path in data_files(self._environment):
                with suppress(InputError):  # It may not be Hiera's at all.
                    if data := self.file(str(path), path.suffix[1:]):
                        found |= dict.fromkeys(data.values, data)
        return found

    def file(self, path: str, backend: str) -> DataFile | None:
        key = (path, backend == "json")
        if key not in self._files:
            read = _read_json if backend == "json" else _read_yaml
            self._files[key] = read(path) if _is_file(path) else None
        return self._files[key]


def _is_file(path: str) -> bool:
    return exists(path) and os.path.isfile(path)


def exists(path: str) -> bool:
    try:
        os.stat(path)
    except PermissionError as error:
        # Taken for absent, it would silently give way to a lower level.
        raise InputError(f"cannot read it: {error.strerror}", Position(path)) from None
    except (OSError, ValueError):
        return False
    return True


def _read_yaml(path: str) -> DataFile:
    values, reader = parse_with(PsychReader, read_text(Path(path)), path)
    if isinstance(values, dict):
        return DataFile(path, values, reader.warnings)
    return DataFile(path, {}, [f"{path}: this holds no map, and is left out"] if values else [])


def _read_json(path: str) -> DataFile:
    text = read_text(Path(path))
    warnings: list[str] = []
    values = parse_json(text, path, warnings)
    if not isinstance(values, dict):
        raise InputError("Hiera's data must be a JSON object", Position(path, 1))
    return DataFile(path, values, warnings, text)
