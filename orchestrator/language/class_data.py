"""Values for the class parameters that a declaration leaves out."""

from pathlib import Path
from typing import Any

from orchestrator.language.functions.registry import Context
from orchestrator.language.values import PuppetError

NOT_FOUND: Any = object()


class ClassData:
    """The seam for automatic parameter lookup. One instance serves all hosts.

    Hiera is not read. Where its data could decide a parameter, compiling stops rather than fall
    back on a default that the user has overridden.
    """

    def __init__(self, hiera_config: Path | None) -> None:
        self._hiera_config = hiera_config
        self._module_data: dict[Path, bytes] = {}

    def lookup(self, key: str, context: Context) -> Any:
        """The value of `class::parameter`, as seen from the class's scope, or NOT_FOUND."""
        config = self._hiera_config
        module = context.module_path(key.partition("::")[0])
        if module and key.encode() in self._data_of(module):
            config = module / "hiera.yaml"
        if config:
            raise PuppetError(f"Hiera is not supported, and '{key}' may be set through {config}")
        return NOT_FOUND

    def _data_of(self, module: Path) -> bytes:
        if module not in self._module_data:
            files = (module / "data").rglob("*") if (module / "hiera.yaml").is_file() else ()
            self._module_data[module] = b"\n".join(f.read_bytes() for f in files if f.is_file())
        return self._module_data[module]
