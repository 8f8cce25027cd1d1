"""Bringing other hosts' exports into a catalog, as `<<| |>>` asks for them."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from orchestrator.language.compiled import Import, Imports, Resource
from orchestrator.language.compiler.collectors import Collector
from orchestrator.language.compiler.resources import AttributeValue, OpenResource, reference_to
from orchestrator.language.evaluation.dispatch import error_at
from orchestrator.language.evaluation.evaluator import Evaluator
from orchestrator.language.evaluation.scope import Scope
from orchestrator.language.secret_flow import remember

if TYPE_CHECKING:
    from orchestrator.language.compiler.builder import CatalogBuilder


class _Order(NamedTuple):
    fits: Callable[[Resource], bool]
    scope: Scope


class Importer:
    def __init__(self, builder: CatalogBuilder, imports: Imports, evaluator: Evaluator) -> None:
        self._builder = builder
        self._imports = imports
        self._evaluator = evaluator
        self._orders: dict[Collector, _Order] = {}
        self._taken: dict[str, tuple[str, OpenResource]] = {}
        # The types that are collected, and whose exports this compile was not given.
        self.wanted: set[str] = set()

    def order(self, collector: Collector, fits: Callable[[Resource], bool], scope: Scope) -> None:
        if collector.type in self._imports:
            self._orders[collector] = _Order(fits, scope)
            self._evaluator.is_pure = False
        else:
            self.wanted.add(collector.type)

    def collect(self, collector: Collector) -> list[OpenResource]:
        if (order := self._orders.pop(collector, None)) is None:
            return []
        found = [
            self._take(each, collector, order.scope)
            for each in self._imports[collector.type]
            if each.certname != self._evaluator.host.name and order.fits(each.resource)
        ]
        collector.collected |= dict.fromkeys(found)
        return found

    def _take(self, offered: Import, collector: Collector, scope: Scope) -> OpenResource:
        certname, export = offered
        remember([export.title, export.parameters], self._evaluator.secrets)
        self._evaluator.secrets.suspects |= export.suspects
        exporter, resource = self._taken.get(export.ref, (None, None))
        if resource and exporter == certname:
            return resource
        origin, token = collector.container.origin, collector.token
        settings = {
            name: AttributeValue(name, value, origin, token)
            for name, value in export.parameters.items()
        }
        if resource or self._is_declared(export):
            other = f"{exporter} exports it too" if resource else "this host declares it too"
            raise error_at(
                token,
                f"Duplicate declaration: {certname} exports {export.ref}, and {other}",
                "Put the host's name in the title of an exported resource.",
            )
        resource = self._builder.declare(export.type.lower(), export.title, settings, scope, token)
        self._taken[export.ref] = certname, resource
        return resource

    def _is_declared(self, export: Resource) -> bool:
        found = self._builder.resources.find(reference_to(export.type, export.title))
        return found is not None and found.title == export.title
