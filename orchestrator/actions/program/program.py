"""A file to run on a target, with everything that it is given."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

from orchestrator.errors import InputError
from transports.base import Shell
from transports.content import Content
from transports.errors import FileError


@dataclass(frozen=True, repr=False)
class Program:
    # Its own key in `files`, whose keys are relative paths with slashes.
    path: str
    files: Mapping[str, Content]
    arguments: Sequence[str] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    parameters: Mapping[str, Any] = field(default_factory=dict)
    by_stdin: bool = False
    by_environment: bool = False
    by_name: bool = False
    # Whether `_installdir`, which only the target knows, joins the parameters.
    tell_folder: bool = False
    # On Unix: commands without which nothing is done on the target, and the caller is told so.
    needs: Sequence[str] = ()
    # What runs the file in place of its first line, unless the user has named something.
    runs_with: Sequence[str] = ()

    @property
    def extension(self) -> str:
        return PurePosixPath(self.path).suffix.lower()

    def interpreter(self, shell: Shell) -> list[str]:
        for extension, command in shell.options.interpreters.items():
            if dotted(extension) == self.extension:
                return [command] if isinstance(command, str) else list(command)
        return list(self.runs_with)

    def variables(self) -> dict[str, str]:
        passed = self.parameters if self.by_environment else {}
        return dict(self.env) | {
            f"PT_{name}": value if isinstance(value, str) else _compact(value, escape=False)
            for name, value in passed.items()
        }

    def stdin(self) -> str:
        return _compact(self.parameters, escape=True) if self.by_stdin else ""


def dotted(extension: str) -> str:
    return "." + extension.lower().removeprefix(".")


def read_files(paths: Mapping[str, Path]) -> dict[str, Content]:
    try:
        return {name: Content.of_file(path) for name, path in paths.items()}
    except FileError as error:
        raise InputError(str(error), kind="bolt/file-error") from None


def _compact(value: Any, *, escape: bool) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=escape)
