"""A catalog that has passed every check which needs no target."""

import msgspec

from orchestrator.catalog.graph import Graph, Node, is_container
from orchestrator.catalog.index import ResourceIndex
from orchestrator.catalog.registry import TypeRegistry
from orchestrator.catalog.ruby_type import RubyType, declare_for_ruby
from orchestrator.catalog.spec import CatalogError, CheckedResource
from orchestrator.catalog.tags import TagFilter
from orchestrator.catalog.validation import check_metaparameters, declare_as_before
from orchestrator.language.compiled import Catalog, FindType, Resource
from orchestrator.platforms import Platform

_ERRORS_SHOWN = 10


class CheckedCatalog(msgspec.Struct, frozen=True):
    catalog: Catalog
    declared: dict[Resource, CheckedResource]
    index: ResourceIndex
    graph: Graph
    order: list[Node]
    tags: TagFilter


def check_catalog(
    catalog: Catalog,
    types: TypeRegistry,
    signature_of: FindType,
    platform: Platform,
    tags: TagFilter,
) -> CheckedCatalog:
    declared = {}
    errors: dict[object, CatalogError] = {}
    in_ruby = types.ruby.reasons(
        [each for each in catalog.resources if not is_container(each)], platform
    )
    for resource in catalog.resources:
        name, contains = resource.type.lower(), is_container(resource)
        kind = None if contains else types.find(name)
        kind = kind and kind.variant_for(resource, platform)
        try:
            if contains:
                check_metaparameters(resource)
            elif resource in in_ruby:
                ruby_type = RubyType(name, in_ruby[resource], signature_of(name), kind)
                declared[resource] = declare_for_ruby(resource, ruby_type, platform)
            elif kind is not None and (platform in kind.platforms or tags.selects(resource)):
                declared[resource] = declare_as_before(resource, kind, platform, types.declared)
        except CatalogError as error:
            # A loop or a defined type repeats one mistake many times.
            errors.setdefault(error.position or error.message, error)
    if errors:
        raise _together(list(errors.values()))
    index = ResourceIndex(list(declared.values()))
    # Ruby adds automatic edges on the target, unless it finds a direct one the other way.
    graph = Graph(catalog, declared, index, by_edges=bool(in_ruby))
    return CheckedCatalog(catalog, declared, index, graph, graph.in_order(), tags)


def _together(errors: list[CatalogError]) -> CatalogError:
    first, *others = errors
    lines = [first.hint, *map(str, others[: _ERRORS_SHOWN - 1])]
    if len(errors) > _ERRORS_SHOWN:
        lines.append(f"... and {len(errors) - _ERRORS_SHOWN} more.")
    return CatalogError(first.message, first.position, hint="\n".join(filter(None, lines)))
