"""The language's entry: manifests, modules and Hiera data, parsed once and evaluated many times."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from orchestrator.errors import InputError, Position
from orchestrator.language.compiled import Catalog, FindType, TypeSignature
from orchestrator.language.compiler.builder import CatalogBuilder
from orchestrator.language.diagnostics import EvaluationSettings
from orchestrator.language.evaluation.calls import CallSite
from orchestrator.language.evaluation.evaluator import Evaluator
from orchestrator.language.evaluation.function import Block
from orchestrator.language.evaluation.interfaces import Dialect
from orchestrator.language.evaluation.loader import Loader
from orchestrator.language.functions.registry import ManifestDialect
from orchestrator.language.host.built_ins import Server
from orchestrator.language.host.inputs import HostInputs
from orchestrator.language.modules import Modules
from orchestrator.language.ports import why_not_ported
from orchestrator.language.resource_types import CORE_TYPES, VENDORED_TYPES
from orchestrator.language.syntax import nodes
from orchestrator.language.syntax.parser import parse_manifest
from orchestrator.language.values import PuppetError
from orchestrator.textfiles import read_text

if TYPE_CHECKING:
    from orchestrator.language.hiera.answer import Answer
    from orchestrator.language.hiera.search import Search
    from orchestrator.language.hiera.store import Store
    from orchestrator.language.ruby_bridge.bridge import RubyBridge


@dataclass(frozen=True)
class CodePaths:
    """Where a codebase is."""

    # A file or a folder of them; `code` is evaluated after it.
    manifest: Path | None = None
    code: str | None = None
    modulepath: Sequence[Path] = ()
    # The project's name and folder, if it is a module itself.
    project_module: tuple[str, Path] | None = None
    hiera_config: Path | None = None
    server: Server = field(default_factory=Server)
    # An environment may have functions of its own, outside any module.
    environment_folder: Path | None = None
    # Those that the project lists and has not installed.
    absent_modules: tuple[str, ...] = ()
    # Whether its Ruby is stopped when it would change anything, as in a plan's preview.
    only_reads: bool = False


class Codebase:
    """For one thread at a time. Closing it ends its Ruby."""

    def __init__(
        self,
        paths: CodePaths,
        find_type: FindType = lambda _: None,
        find_ruby: Callable[[], str] = lambda: "ruby",
    ) -> None:
        """`find_type` knows the resource types that orch can apply, and `find_ruby` a program."""
        self.modules = Modules(
            paths.modulepath, paths.project_module, paths.environment_folder, paths.absent_modules
        )
        self.server = paths.server
        self._hiera_config = paths.hiera_config
        self._environment_folder = paths.environment_folder
        self._find_own_type = find_type
        self._ruby = LazyRuby(self.modules, find_ruby, paths.server.release, paths.only_reads)
        self._signatures: dict[str, TypeSignature | None] = {}
        files = _manifest_files(paths.manifest) if paths.manifest else []
        self.programs = [parse_manifest(read_text(path), str(path)) for path in files]
        if paths.code is not None:
            self.programs.append(parse_manifest(paths.code, "<code>"))
        # This reports a name that is defined twice before any host is contacted.
        self._node_definitions = self._loader(self.programs).node_definitions

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._ruby.close()

    def evaluator(
        self,
        host: HostInputs,
        settings: EvaluationSettings | None = None,
        dialect: Dialect | None = None,
        *,
        programs: list[nodes.Program] | None = None,
        in_plan: bool = False,
    ) -> Evaluator:
        """`programs` take the manifest's place. A plan has a hierarchy of its own in Hiera."""
        return Evaluator(
            host,
            self._loader(self.programs if programs is None else programs),
            dialect or ManifestDialect(),
            settings or EvaluationSettings(),
            lambda: self._search(in_plan),
            self._ruby,
        )

    def compile(self, host: HostInputs, settings: EvaluationSettings | None = None) -> Catalog:
        return CatalogBuilder(self.evaluator(host, settings)).build()

    def lookup(self, key: str, merge: Any, host: HostInputs, *, in_plan: bool = False) -> "Answer":
        """What Hiera has for a host before any manifest is evaluated, or for a plan."""
        from orchestrator.language.hiera.answer import Answer

        evaluator = self.evaluator(host, programs=[])
        search = evaluator.data = self._search(in_plan)
        search.consulted = []
        CatalogBuilder(evaluator).build()
        with evaluator.secrets.hidden_in_errors():
            try:
                value = search.value(key, CallSite(evaluator.top, None), merge)
            except PuppetError as error:
                raise InputError(str(error)) from None
        evaluator.conclude()
        secrets = evaluator.secrets
        messages = [each._replace(text=secrets.text(each.text)) for each in evaluator.messages]
        return Answer(value, [step.without(secrets) for step in search.consulted], messages)

    def check_erb(self, path: Path) -> None:
        """Raises InputError if the template's Ruby does not parse. None of it is run."""
        self._ruby.bridge.check_syntax(self.modules.erb_source(path), path)

    def start_ruby_early(self) -> None:
        """If a module has ERB, so that Ruby loads while the connections open."""
        if any(any(path.glob("templates/**/*.erb")) for path in self.modules.paths.values()):
            self._ruby.bridge.start_early()

    def further_ruby(self, *, only_reads: bool = False) -> "LazyRuby":
        """Another process for the same code, which the caller closes."""
        return self._ruby.another(only_reads)

    def node_names(self) -> tuple[list[str], list[str]]:
        """The names, and the sources of the patterns, that node definitions match."""
        definitions = self._node_definitions
        names = [name for definition in definitions for name in definition.names]
        return names, [regex.source for definition in definitions for regex in definition.patterns]

    def _loader(self, programs: list[nodes.Program]) -> Loader:
        return Loader(programs, self.modules, self.signature)

    def signature(self, name: str) -> TypeSignature | None:
        if name not in self._signatures:
            found = self._defined_signature(name)
            if found and found.attributes:
                added = self.modules.attributes_from_providers(name)
                found = found._replace(attributes=found.attributes | added)
            self._signatures[name] = found
        return self._signatures[name]

    def _defined_signature(self, name: str) -> TypeSignature | None:
        core, own = CORE_TYPES.get(name), self._find_own_type(name)
        path = self.modules.ruby_type(name)
        if path and (not (core or own) or why_not_ported(self.modules, "type", name)):
            return self._ruby.bridge.signature(name, path)
        core = core or VENDORED_TYPES.get(name)
        if core and own:
            return core._replace(attributes=core.attributes | own.attributes)
        return core or own

    @cached_property
    def hiera(self) -> "Store":
        """Many manifests look nothing up, so Hiera is loaded when it is first asked."""
        from orchestrator.language.hiera.store import Store

        return Store(self._hiera_config, self._environment_folder)

    def _search(self, in_plan: bool) -> "Search":
        from orchestrator.language.hiera.search import Search

        return Search(self.hiera, in_plan=in_plan)


class LazyRuby:
    """Spares code without Ruby the import of the bridge."""

    def __init__(
        self, modules: Modules, find_ruby: Callable[[], str], release: str, only_reads: bool
    ) -> None:
        self._only_reads = only_reads
        self._modules = modules
        self._release = release
        self._find_ruby = find_ruby
        self._bridge: RubyBridge | None = None

    @property
    def bridge(self) -> "RubyBridge":
        from orchestrator.language.ruby_bridge.bridge import RubyBridge

        self._bridge = self._bridge or RubyBridge(
            self._modules, self._find_ruby, self._release, self._only_reads
        )
        return self._bridge

    def call(
        self, site: CallSite, name: str, path: Path, arguments: list[Any], block: Block | None
    ) -> Any:
        return self.bridge.call(site, name, path, arguments, block)

    def render(self, site: CallSite, source: str, path: str | None) -> str:
        return self.bridge.render(site, source, path)

    def another(self, only_reads: bool) -> "LazyRuby":
        return LazyRuby(self._modules, self._find_ruby, self._release, only_reads)

    def close(self) -> None:
        if self._bridge:
            self._bridge.close()


def _manifest_files(manifest: Path) -> list[Path]:
    if not manifest.is_dir():
        return [manifest]
    files = sorted(
        (path for path in manifest.rglob("*.pp") if not path.name.startswith(".")), key=str
    )
    if not files:
        raise InputError("this folder holds no .pp files", Position(str(manifest)))
    return files
