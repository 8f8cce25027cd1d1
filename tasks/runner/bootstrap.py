"""The first code to run on a target: it makes modules that came over stdin importable.

The controller runs this file's text and calls `start`. Nothing is written to disk.
"""

import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Dict, Optional

PACKAGE = "orch_runner"


class MemoryImporter:
    """Finds and loads modules in `sources`, which is keyed by path: `providers/file.py`."""

    def __init__(self, sources: Dict[str, str]) -> None:
        self.sources = sources

    def find_spec(self, name: str, *_: object) -> Optional[ModuleSpec]:
        top, *parts = name.split(".")
        if top == PACKAGE:
            for path in ("/".join([*parts, "__init__.py"]), "/".join(parts) + ".py"):
                if path in self.sources:
                    is_package = path.endswith("__init__.py")
                    return ModuleSpec(name, self, origin=path, is_package=is_package)  # type: ignore[arg-type]
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        path = str(module.__spec__ and module.__spec__.origin)
        exec(compile(self.sources[path], path, "exec", dont_inherit=True), module.__dict__)


def start(sources: Dict[str, str]) -> None:
    sys.meta_path.insert(0, MemoryImporter(sources))
    __import__(PACKAGE + ".main", fromlist=["serve"]).serve(sources)
