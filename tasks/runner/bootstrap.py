"""The first code to run on a target: it makes modules that came over stdin importable.

The first stage runs this file and calls `start`. Nothing is written to disk.
"""

import atexit
import marshal
import os
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Callable, Dict, Optional, Union

PACKAGE = "orch_runner"

# Each is source text, or bytecode that stays packed until it is imported.
Modules = Dict[str, Union[str, bytes]]


class MemoryImporter:
    """Finds and loads what is in `modules`, which is keyed by path: `providers/file.py`."""

    def __init__(self, modules: Modules) -> None:
        self.modules = modules

    def find_spec(self, name: str, *_: object) -> Optional[ModuleSpec]:
        top, *parts = name.split(".")
        if top == PACKAGE:
            for path in ("/".join([*parts, "__init__.py"]), "/".join(parts) + ".py"):
                if path in self.modules:
                    is_package = path.endswith("__init__.py")
                    return ModuleSpec(name, self, origin=path, is_package=is_package)  # type: ignore[arg-type]
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        path = str(module.__spec__ and module.__spec__.origin)
        code = self.modules[path]
        if isinstance(code, str):
            exec(compile(code, path, "exec", dont_inherit=True), module.__dict__)
        else:
            exec(marshal.loads(code), module.__dict__)


def start(modules: Modules, unpack: Callable[[bytes], Modules], bytecode: bool) -> None:
    def add_modules(bundle: bytes) -> None:
        modules.update(unpack(bundle))

    def leave_at_once() -> None:
        """Spares Python taking apart all that is loaded. Other exit handlers have run by now."""
        if has_served:
            sys.stdout.flush()
            os._exit(0)

    has_served = False
    atexit.register(leave_at_once)
    sys.meta_path.insert(0, MemoryImporter(modules))
    __import__(PACKAGE + ".main", fromlist=["serve"]).serve(add_modules, bytecode)
    has_served = True
