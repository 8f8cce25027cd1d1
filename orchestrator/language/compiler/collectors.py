"""Collectors, which realize and amend the resources that fit a query."""

import msgspec

from orchestrator.language.compiler.container import Container
from orchestrator.language.compiler.queries import Query
from orchestrator.language.compiler.resources import AttributeValue, OpenResource, Reference
from orchestrator.language.compiler.table import ResourceTable
from orchestrator.language.syntax.source import Token


class Collector(msgspec.Struct, eq=False):
    type: str
    query: Query
    overrides: dict[str, AttributeValue]
    container: Container
    token: Token
    # Whether it is written `<<| |>>`, and takes only what is exported.
    of_exports: bool
    collected: dict[OpenResource, None] = msgspec.field(default_factory=dict)
    # What stands in for it in a chain of arrows if it collects nothing.
    when_empty: list["Reference | Collector"] = msgspec.field(default_factory=list)

    def collect(self, resources: ResourceTable) -> list[OpenResource]:
        """Take in the resources that have come to fit since the last time, and return them."""
        found = [
            resource
            for resource in resources.by_type[self.type]
            if resource not in self.collected
            and (resource.exported or not self.of_exports)
            and self.query.fits(resource)
        ]
        for resource in found:
            resource.virtual = False
            self.collected[resource] = None
        return found

    def attributes(self) -> dict[str, AttributeValue]:
        """Its overrides, which bring the defaults of its own scope along."""
        settings = dict(self.overrides)
        for default in self.container.defaults_for(self.type):
            settings.setdefault(default.name, default)
        return settings
