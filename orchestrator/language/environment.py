"""The compiler's public entry: a body of Puppet code, from which catalogs are compiled."""

import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from orchestrator.errors import InputError, Position
from orchestrator.language.compiled import Catalog, FindType
from orchestrator.language.compiler.compilation import Compilation
from orchestrator.language.compiler.host import Host
from orchestrator.language.compiler.loader import Loader
from orchestrator.language.evaluation.calls import CallSite
from orchestrator.language.gaps import GapSettings
from orchestrator.language.identity import Identity
from orchestrator.language.modules import Modules
from orchestrator.language.syntax import nodes
from orchestrator.language.syntax.parser import parse_manifest
from orchestrator.language.values import PuppetError
from orchestrator.textfiles import read_text

if TYPE_CHECKING:
    from orchestrator.language.hiera.answer import Answer
    from orchestrator.language.hiera.search import Search
    from orchestrator.language.hiera.store import Store

# A call of a Puppet function takes about a dozen Python frames.
_RECURSION_LIMIT = 5000


class Environment:
    def __init__(
        self,
        *,
        manifest: Path | None = None,
        code: str | None = None,
        modulepath: Sequence[Path] = (),
        project_module: tuple[str, Path] | None = None,
        hiera_config: Path | None = None,
        find_type: FindType,
        settings: GapSettings | None = None,
    ) -> None:
        """`manifest` is a file or a folder of them; `code` is evaluated after it."""
        sys.setrecursionlimit(max(sys.getrecursionlimit(), _RECURSION_LIMIT))
        self._modules = Modules(modulepath, project_module)
        self._hiera_config = hiera_config
        self._hiera: Store | None = None
        self._loading_hiera = threading.Lock()
        self._find_type = find_type
        self._settings = settings or GapSettings()
        self._programs = [_parse(path) for path in _manifest_files(manifest)] if manifest else []
        if code is not None:
            self._programs.append(parse_manifest(code, "<code>"))
        self._loader()  # Reports a name that is defined twice before any host is contacted.

    def _loader(self) -> Loader:
        return Loader(self._programs, self._modules, self._find_type)

    def _search(self, in_plan: bool = False) -> "Search":
        """Many manifests look nothing up, so Hiera is loaded when it is first asked."""
        from orchestrator.language.hiera.search import Search
        from orchestrator.language.hiera.store import Store

        with self._loading_hiera:
            self._hiera = self._hiera or Store(self._hiera_config)
        return Search(self._hiera, in_plan=in_plan)

    def parts(
        self, *programs: nodes.Program, in_plan: bool = False
    ) -> tuple[Loader, Callable[[], "Search"], GapSettings]:
        """What a compilation needs that sees the modules and Hiera, but not the manifest."""
        loader = Loader(list(programs), self._modules, self._find_type)
        return loader, lambda: self._search(in_plan), self._settings

    def compile(
        self,
        node: str,
        facts: dict[str, Any],
        variables: Mapping[str, Any] | None = None,
        identity: Identity | None = None,
    ) -> Catalog:
        return self.compile_for(Host(node, facts, variables or {}, identity))

    def compile_for(self, host: Host) -> Catalog:
        """Afterwards `host` knows what was read of it."""
        return Compilation(host.name, self._loader(), self._search, self._settings).run(host)

    def lookup(self, key: str, merge: Any, host: Host) -> "Answer":
        """What Hiera has for a host before any manifest is evaluated."""
        from orchestrator.language.hiera.answer import Answer
        from orchestrator.language.hiera.search import Request

        search = self._search()
        search.steps = []
        loader = Loader([], self._modules, self._find_type)
        compilation = Compilation(host.name, loader, lambda: search, self._settings)
        compilation.run(host)
        with compilation.secrets.hidden_in_errors():
            try:
                value = search.find(key, Request(CallSite(compilation.top, None)), merge)
            except PuppetError as error:
                raise InputError(str(error)) from None
        compilation.report_gaps()
        return Answer(value, search.steps, compilation.messages)

    def node_names(self) -> tuple[list[str], list[str]]:
        """The names, and the sources of the patterns, that node definitions match."""
        definitions = self._loader().node_definitions
        names = [name for definition in definitions for name in definition.names]
        return names, [regex.source for definition in definitions for regex in definition.patterns]

    def module_folders(self) -> list[Path]:
        """In order of precedence."""
        return list(self._modules.paths.values())

    def module_path(self, name: str) -> Path | None:
        return self._modules.paths.get(name)

    def check_syntax(self, path: Path) -> None:
        if path.suffix == ".epp":
            self._modules.template(path)
        else:
            _parse(path)


def _parse(path: Path) -> nodes.Program:
    return parse_manifest(read_text(path), str(path))


def _manifest_files(manifest: Path) -> list[Path]:
    if not manifest.is_dir():
        return [manifest]
    files = sorted(
        (path for path in manifest.rglob("*.pp") if not path.name.startswith(".")), key=str
    )
    if not files:
        raise InputError("this folder holds no .pp files", Position(str(manifest)))
    return files
