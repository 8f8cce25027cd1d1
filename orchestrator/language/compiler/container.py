"""The class, node or instance of a defined type whose body is being evaluated."""

from __future__ import annotations

from typing import TYPE_CHECKING

import msgspec

from orchestrator.language.evaluation.loader import Origin
from orchestrator.language.evaluation.scope import Scope
from orchestrator.language.values import PuppetError

if TYPE_CHECKING:
    from orchestrator.language.compiler.builder import CatalogBuilder
    from orchestrator.language.compiler.resources import AttributeValue, OpenResource


class Container(msgspec.Struct, eq=False):
    builder: CatalogBuilder
    resource: OpenResource
    origin: Origin
    # The base class if there is one, else the container that declared this one.
    parent: Container | None
    defaults: dict[str, dict[str, AttributeValue]] = msgspec.field(default_factory=dict)

    def defaults_for(self, type_name: str) -> list[AttributeValue]:
        """Every default for the type that is in force, the nearest first."""
        found: list[AttributeValue] = []
        container: Container | None = self
        while container:
            if type_name in container.defaults:
                found += container.defaults[type_name].values()
            container = container.parent
        return found


def container_of(scope: Scope) -> Container:
    if not isinstance(scope.container, Container):
        raise PuppetError(
            "This does not work in a plan, which has no catalog", hint="Put it in an apply() block."
        )
    return scope.container


def builder_of(scope: Scope) -> CatalogBuilder:
    return container_of(scope).builder
