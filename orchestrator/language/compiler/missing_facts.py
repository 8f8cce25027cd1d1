"""Noticing that a manifest has read a fact which only a module's Ruby would have supplied."""

import functools
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

_FACT_ADDED = re.compile(rb"""Facter\.add[( ]\s*[:'"]+(\w+)['"]?\s*[,){ ]""")
# orch gathers these modules' facts itself, so where one is missing it would be with Puppet too.
_GATHERED = re.compile(r"systemd.*|(is_)?pe(_.*)?|root_home|(package|service)_provider")


class WatchedFacts(dict[str, Any]):
    """`$facts`. It remembers the names that were asked for in vain."""

    def __init__(self, facts: dict[str, Any], missed: dict[str, None]) -> None:
        super().__init__(facts)
        self._missed = missed

    def get(self, key: Any, default: Any = None) -> Any:
        if isinstance(key, str) and key not in self:
            self._missed[key] = None
        return super().get(key, default)


@functools.cache
def _ruby_facts(module: Path) -> frozenset[str]:
    sources = (path.read_bytes() for path in module.glob("lib/facter/**/*.rb") if path.is_file())
    return frozenset(name.decode() for source in sources for name in _FACT_ADDED.findall(source))


def warnings(missed: Iterable[str], modules: dict[str, Path]) -> Iterator[str]:
    for name in missed:
        owners = (module for module, path in modules.items() if name in _ruby_facts(path))
        if not _GATHERED.fullmatch(name) and (owner := next(owners, None)):
            yield (
                f"The fact '{name}' is undef: it comes from Ruby in the module '{owner}', which "
                "orch does not run on targets. Set it in the inventory's facts or in facts.d."
            )
