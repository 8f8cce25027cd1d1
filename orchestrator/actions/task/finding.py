"""Finding tasks, and the files that they name, in modules."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from orchestrator.actions.task.metadata import (
    INVALID,
    NAME_PART,
    Implementation,
    Metadata,
    read_metadata,
)
from orchestrator.errors import InputError, Position, suggest
from orchestrator.language.modules import Modules
from orchestrator.shipped import TASKS

_BUILT_IN = TASKS / "modules"
_MOUNTS = ("files", "lib", "scripts", "tasks")
_NOT_TASKS = (".md", ".conf")


@dataclass(frozen=True)
class Task:
    name: str
    folder: Path
    metadata: Metadata
    written: dict[str, Any]
    implementations: tuple[Implementation, ...]
    warnings: list[str]
    modules: Modules = field(repr=False)

    @property
    def module(self) -> str:
        return self.name.partition("::")[0]

    @property
    def is_built_in(self) -> bool:
        return self.folder.is_relative_to(_BUILT_IN)

    @property
    def position(self) -> Position:
        return Position(str(self.folder / f"{self.name.partition('::')[2] or 'init'}.json"))

    def shared_files(self, implementation: Implementation) -> dict[str, Path]:
        """The files that go along with an implementation, by their paths under `_installdir`."""
        entries = (*self.metadata.files, *implementation.files)
        return dict(pair for entry in entries for pair in self._expand(entry))

    def _expand(self, entry: str) -> Iterator[tuple[str, Path]]:
        def refuse(why: str, hint: str | None = None) -> InputError:
            return InputError(f"'{entry}' in 'files' {why}", self.position, hint=hint, kind=INVALID)

        module, *parts = entry.removesuffix("/").split("/")
        if not parts or parts[0] not in _MOUNTS:
            raise refuse(f"must start with MODULE/ and one of {', '.join(_MOUNTS)}")
        if ".." in parts or "\\" in entry:
            raise refuse("must not hold '..' or a backslash")
        root = None if self.is_built_in else self.modules.paths.get(module)
        root = root or next((each for each in _BUILT_IN.iterdir() if each.name == module), None)
        if root is None:
            why = f"needs the module '{module}', which is not on the module path"
            raise refuse(why, self.modules.advice_on("module", module))
        path = root.joinpath(*parts)
        if not os.path.exists(path):
            raise refuse("does not exist")
        if path.is_dir() != entry.endswith("/"):
            raise refuse("must end in '/' if it is a folder, and only then")
        for file in filter(Path.is_file, sorted(path.rglob("*")) if path.is_dir() else [path]):
            yield f"{module}/{file.relative_to(root).as_posix()}", file


def find_task(modules: Modules, name: str) -> Task:
    """A module's task, or else a built-in one. Raises InputError."""
    module, separator, base = name.partition("::")
    base = base if separator else "init"
    if NAME_PART.fullmatch(module) and NAME_PART.fullmatch(base):
        for root in filter(None, (modules.paths.get(module), _BUILT_IN / module)):
            if files := [file for file in _task_files(root) if file.stem == base]:
                return _load(_full_name(module, base), files, modules)
    raise InputError(
        f"Could not find a task named '{name}'",
        hint=modules.advice_on("task", name)
        or suggest(name, task_names(modules))
        or "'orch task show' lists the tasks.",
        kind="bolt/unknown-task",
    )


def task_names(modules: Modules) -> list[str]:
    """Every task's name, private ones too. No metadata is read."""
    roots = [*modules.paths.items(), *((root.name, root) for root in _BUILT_IN.iterdir())]
    return sorted({_full_name(name, file.stem) for name, at in roots for file in _task_files(at)})


def _full_name(module: str, base: str) -> str:
    return module if base == "init" else f"{module}::{base}"


def _task_files(root: Path) -> Iterable[Path]:
    return [
        file
        for file in sorted((root / "tasks").glob("*"))
        if NAME_PART.fullmatch(file.stem)
        and file.suffix not in _NOT_TASKS
        and not file.name.endswith("~")
        and os.path.isfile(file)
    ]


def _load(name: str, files: list[Path], modules: Modules) -> Task:
    folder = files[0].parent
    path = files[0].with_suffix(".json")
    written, metadata, warnings = read_metadata(path)
    implementations = metadata.implementations
    if not implementations:
        implementations = tuple(Implementation(file.name) for file in files if file != path)
        if len(implementations) != 1:
            found = ", ".join(each.name for each in implementations) or "none"
            raise InputError(
                f"the task {name} needs exactly one executable, and has {found}",
                Position(str(path if path in files else folder)),
                hint="To choose among several, list them under 'implementations'.",
                kind=INVALID,
            )
    for each in implementations:
        if "/" in each.name or not os.path.isfile(folder / each.name):
            message = f"the implementation '{each.name}' is not a file in {folder}"
            raise InputError(message, Position(str(path)), kind=INVALID)
    return Task(name, folder, metadata, written, implementations, warnings, modules)
