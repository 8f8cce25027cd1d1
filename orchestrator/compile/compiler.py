"""The one way from a request to its result."""

from functools import cached_property
from typing import TYPE_CHECKING, Self

from orchestrator.catalog.checked import check_catalog
from orchestrator.catalog.drawing import Drawing
from orchestrator.catalog.graph import is_container
from orchestrator.catalog.keeping import KnownResource, keepsake
from orchestrator.catalog.outline import outline_of
from orchestrator.catalog.payload import Payload
from orchestrator.catalog.registry import TypeRegistry
from orchestrator.catalog.steps import flatten_catalog
from orchestrator.compile.request import CompileRequest, Product
from orchestrator.compile.result import CompileResult
from orchestrator.errors import InputError
from orchestrator.language.codebase import Codebase, CodePaths
from orchestrator.language.compiled import Catalog
from orchestrator.language.compiler.builder import CatalogBuilder
from orchestrator.language.diagnostics import GapError
from orchestrator.language.evaluation.queries import AskQuery, refuse_queries
from orchestrator.language.host.gaps import wanted_facts
from orchestrator.language.host.inputs import HostInputs, Reads
from orchestrator.language.memo import Memo
from orchestrator.language.values import PuppetError
from orchestrator.runtime.own_ruby import find_ruby

if TYPE_CHECKING:
    from orchestrator.catalog.libraries import Libraries


class Compiler:
    """Serves the requests for one codebase, which it parses once. For one thread at a time."""

    def __init__(self, paths: CodePaths) -> None:
        self.types = TypeRegistry(lambda: self.codebase.modules)
        self.codebase: Codebase = Codebase(paths, self.types.signature, find_ruby)
        self._kept: Memo[KnownResource] = Memo()

    @cached_property
    def libraries(self) -> "Libraries":
        from orchestrator.catalog.libraries import Libraries

        return Libraries(self.codebase.modules)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.codebase.close()

    def compile(self, request: CompileRequest, ask: AskQuery = refuse_queries) -> CompileResult:
        result = self._compile(request, ask)
        if result.reads and result.reads.probes:
            from orchestrator.language.hiera.probes import data_found

            # From the files as this compile read them, which may have been edited since.
            result.data_found = data_found(result.reads, request.inputs(), self.codebase.hiera)
        return result

    def _compile(self, request: CompileRequest, ask: AskQuery) -> CompileResult:
        recipe, block = request.recipe, request.recipe.block
        host = request.inputs()

        def stop_if_wanted(name: str | None) -> None:
            if name in request.host.stop_at and self._asking_for_facts(request, host):
                raise InputError(f"the fact '{name}' has yet to be resolved")

        host.on_miss = stop_if_wanted
        if block is None:
            evaluator = self.codebase.evaluator(host, recipe.settings)
        else:
            evaluator = self.codebase.evaluator(
                host, recipe.settings, block.dialect, programs=[block.program]
            )
            evaluator.secrets.update(block.secrets)
        evaluator.ask_query = ask
        is_run = recipe.product in (Product.STEPS, Product.EXPORTS)
        builder = CatalogBuilder(evaluator, request.host.imports, with_barriers=is_run)
        try:
            catalog = builder.build()
        except InputError as error:
            # With those facts or exports the code may take another way, and not fail.
            if asking := self._asking_for_facts(request, host):
                return asking
            if not isinstance(error, GapError) and (asking := _asking_for_exports(builder, None)):
                return asking
            raise
        finally:
            host.on_miss = None
        reads = host.reads if evaluator.is_pure else None
        asking = self._asking_for_facts(request, host) or _asking_for_exports(builder, reads)
        exports = tuple(builder.exports or ())
        builder.release()
        if asking:
            return asking
        result = CompileResult(
            catalog.messages,
            reads,
            data_paths=host.data_paths,
            names_read=host.names_read(),
            exports=exports,
            resource_count=sum(not is_container(each) for each in catalog.resources),
            tags=frozenset().union(*(each.tags for each in catalog.resources)),
        )
        with catalog.secrets.hidden_in_errors():
            try:
                self._add_product(result, catalog, request)
            except PuppetError as error:  # A value that a query withheld is first read here.
                raise InputError(str(error), hint=error.hint) from None
        return result

    def _asking_for_facts(self, request: CompileRequest, host: HostInputs) -> CompileResult | None:
        if not request.host.can_be_asked:
            return None
        wanted = wanted_facts(host, self.codebase.modules, cloud=request.recipe.cloud_facts)
        return wanted and CompileResult([], wanted.reads, wanted_facts=wanted.names)

    def _add_product(
        self, result: CompileResult, catalog: Catalog, request: CompileRequest
    ) -> None:
        product = request.recipe.product
        if product is Product.EXPORTS:
            return
        if product in (Product.CATALOG, Product.CATALOG_WITH_SECRETS):
            from orchestrator.catalog.passwords import with_passwords_marked
            from orchestrator.language.catalog_json import catalog_to_data

            result.catalog = catalog_to_data(
                with_passwords_marked(catalog, self.types),
                reveal_sensitive=product is Product.CATALOG_WITH_SECRETS,
            )
            return
        checked = check_catalog(
            catalog, self.types, self.codebase.signature, request.host.platform, request.recipe.tags
        )
        # This finds the sources that are missing, which a graph should not hide either.
        payload = Payload(self.codebase.modules.paths)
        steps = flatten_catalog(checked, payload, lambda: self.libraries)
        if product is Product.OUTLINE:
            result.outline = outline_of(checked, steps)
            return
        result.steps = steps
        if product is Product.GRAPH:
            result.drawing = Drawing.of(checked)
        else:
            result.keepsake = keepsake(catalog.resources, result.exports, steps.secrets, self._kept)


def _asking_for_exports(builder: CatalogBuilder, reads: Reads | None) -> CompileResult | None:
    if builder.importer is None or not builder.importer.wanted or builder.exports is None:
        return None
    wanted = frozenset(builder.importer.wanted)
    return CompileResult([], reads, wanted_exports=wanted, exports=tuple(builder.exports))
