"""Which resource types orch can apply: its own, and those that modules bring."""

import functools
import importlib
import os
import pkgutil
from collections.abc import Callable
from pathlib import Path

from orchestrator.catalog import types
from orchestrator.catalog.ruby_choice import RubyChoice
from orchestrator.catalog.single_file import SingleFileType, read_type
from orchestrator.catalog.spec import ResourceType
from orchestrator.language.compiled import TypeSignature
from orchestrator.language.memo import Memo
from orchestrator.language.modules import Modules
from orchestrator.language.ports import why_not_ported
from orchestrator.shipped import RUNNER


@functools.cache
def _module_names() -> tuple[str, ...]:
    return tuple(module.name for module in pkgutil.iter_modules(types.__path__))


@functools.cache
def builtin_types(providers: Path = RUNNER / "providers") -> dict[str, ResourceType]:
    modules = (importlib.import_module(f"{types.__name__}.{name}") for name in _module_names())
    found = {kind.name: kind for module in modules for kind in getattr(module, "TYPES", ())}
    for path in providers.glob("*.py"):
        if path.stem not in found and (own := _in_one_file(path)):
            found[path.stem] = own
    return found


@functools.cache
def _builtin_type(name: str) -> ResourceType | None:
    """A type is in the module of its name or its first word, which spares a run the others."""
    for each in dict.fromkeys([name, name.partition("_")[0]]):
        if each in _module_names():
            module = importlib.import_module(f"{types.__name__}.{each}")
            kinds: list[ResourceType] = getattr(module, "TYPES", [])
            if found := next((kind for kind in kinds if kind.name == name), None):
                return found
    path = RUNNER / f"providers/{name}.py"
    return _in_one_file(path) if name.isidentifier() and os.path.isfile(path) else None


def _in_one_file(provider: Path) -> SingleFileType | None:
    return read_type(provider) if b"\nTYPE = " in provider.read_bytes() else None


class TypeRegistry:
    def __init__(self, modules: Callable[[], Modules]) -> None:
        self._modules = modules
        self._read: dict[str, SingleFileType] = {}
        # What came of holding resources against these types.
        self.declared: Memo[bytes] = Memo()

    @functools.cached_property
    def _module_files(self) -> dict[str, Path]:
        folders = reversed(self._modules().paths.values())
        return {path.stem: path for folder in folders for path in folder.glob("orch/types/*.py")}

    @functools.cached_property
    def ruby(self) -> RubyChoice:
        return RubyChoice(self._modules(), self.find)

    def find(self, name: str) -> ResourceType | None:
        # A module's type wins, so that a type which orch gains later displaces nobody's.
        if name in self._module_files and name not in self._read:
            self._read[name] = read_type(self._module_files[name])
        return self._read.get(name) or _builtin_type(name)

    def signature(self, name: str) -> TypeSignature | None:
        """None also where a module's own type runs in place of the port."""
        kind = self.find(name)
        if kind is None or isinstance(kind, SingleFileType):
            return kind.signature() if kind else None
        return None if why_not_ported(self._modules(), "type", name) else kind.signature()
