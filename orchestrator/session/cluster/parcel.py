"""An action, packed for the workers. What belongs to the whole run stays on the controller."""

import io
import pickle
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import FunctionType
from typing import Any

from orchestrator import relocation
from orchestrator.actions.apply.remarks import Remarks
from orchestrator.actions.exporting import Exchange
from orchestrator.actions.task.finding import Task
from orchestrator.compile.pool import CompilePool
from orchestrator.fleet.action import Action
from orchestrator.language.codebase import CodePaths
from orchestrator.language.modules import Modules
from orchestrator.session.cluster.snapshot import Snapshot
from orchestrator.shipped import TASKS

# Keeps an object on the controller, and gives the number by which a deputy can name it.
Lend = Callable[[object], int]


class Parcel:
    def __init__(self, action: Action, lend: Lend) -> None:
        self.number = lend(action)
        self.files = Snapshot()
        buffer = io.BytesIO()
        self._packer = _Packer(buffer, self.files, lend)
        self._packer.dump(action)
        self.data = buffer.getvalue()
        self.compiles = self._packer.compiles

    def read_files(self) -> None:
        """This blocks."""
        for add in self._packer.additions.values():
            add()


class _Packer(pickle.Pickler):
    def __init__(self, buffer: io.BytesIO, files: Snapshot, lend: Lend) -> None:
        super().__init__(buffer, pickle.HIGHEST_PROTOCOL)
        self.additions: dict[object, Callable[[], None]] = {}
        self.compiles = False
        self._files = files
        self._lend = lend

    def persistent_id(self, value: Any) -> tuple[Any, ...] | None:
        """Each of these has its stand-in in `stand_ins.py`."""
        if isinstance(value, CompilePool):
            self.compiles = True
            return ("pool",)
        if isinstance(value, Exchange):
            return "exchange", self._lend(value), value.source
        if isinstance(value, Remarks):
            return "remarks", self._lend(value)
        if isinstance(value, FunctionType) and value.__closure__:
            return "callback", self._lend(value)
        return None

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, Path):
            if value.is_relative_to(TASKS):
                return _shipped, (str(value.relative_to(TASKS)),)
            if value.is_file():
                self.additions[value] = partial(self._files.add, value)
            return _copied, (str(value),)
        if isinstance(value, CodePaths):
            self.additions[id(value)] = partial(self._files.add_code, value)
            return _code_paths, (vars(value),)
        if isinstance(value, Modules):
            places = value.modulepath, value.project, value.environment
            self.additions[id(value)] = partial(self._files.add_modules, *places)
        if isinstance(value, Task):  # Its files have been found, so the modules need not go.
            return Task, tuple(vars(replace(value, modules=Modules((), None))).values())
        return NotImplemented


def _shipped(name: str) -> Path:
    return TASKS / name


def _copied(name: str) -> Path:
    return Path(relocation.in_copy(name))


def _code_paths(fields: dict[str, Any]) -> CodePaths:
    paths = CodePaths(**fields)
    settings = tuple(
        (name, relocation.in_copy(value) if name == "vardir" else value)
        for name, value in paths.server.settings
    )
    return replace(paths, server=replace(paths.server, settings=settings))
