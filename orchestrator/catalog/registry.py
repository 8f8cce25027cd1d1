"""Which resource types orch can apply."""

import functools
import importlib
import pkgutil

from orchestrator.catalog import types
from orchestrator.catalog.spec import ResourceType
from orchestrator.language.compiled import TypeSignature


@functools.cache
def builtin_types() -> dict[str, ResourceType]:
    names = (module.name for module in pkgutil.iter_modules(types.__path__))
    modules = (importlib.import_module(f"{types.__name__}.{name}") for name in names)
    return {kind.name: kind for module in modules for kind in getattr(module, "TYPES", ())}


class TypeRegistry:
    def find(self, name: str) -> ResourceType | None:
        return builtin_types().get(name)

    def signature(self, name: str) -> TypeSignature | None:
        kind = self.find(name)
        return kind.signature() if kind else None
