"""Finding the resources of one catalog by title, alias or name."""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

from orchestrator.catalog.checks import flatten
from orchestrator.catalog.spec import CheckedResource


class ResourceIndex:
    def __init__(self, resources: Sequence[CheckedResource]) -> None:
        self.resources = resources
        self._by_type: dict[str, list[CheckedResource]] = defaultdict(list)
        self._by_name: dict[tuple[str, str], CheckedResource] = {}
        self._nearest: dict[str, CheckedResource | None] = {}
        self._derived: dict[Callable[[ResourceIndex], Any], Any] = {}
        for resource in resources:
            self._by_type[resource.type.name].append(resource)
            self._by_name[resource.type.name, resource.source.title] = resource
        identities: dict[tuple[Any, ...], CheckedResource] = {}
        for resource in resources:
            kind = resource.type
            aliases = (
                None if "alias" in kind.attributes else resource.source.parameters.get("alias")
            )
            names = [str(alias) for alias in flatten(aliases)]
            identity = kind.identity(resource)
            if identity is not None:
                other = identities.setdefault((kind.name, *identity), resource)
                if other is not resource:
                    raise resource.error(
                        f"it manages the same thing as {other.source.ref} "
                        f"({other.source.position})",
                        hint="Declare it once.",
                    )
                names.append(identity[0])
            for name in names:
                self._by_name.setdefault((kind.name, name), resource)

    def of_type(self, type_name: str) -> Sequence[CheckedResource]:
        return self._by_type.get(type_name, ())

    def find(self, type_name: str, name: Any) -> CheckedResource | None:
        resources = self.of_type(type_name)
        if not resources or name is None:
            return None
        if exact := self._by_name.get((type_name, str(name))):
            return exact
        canonical = resources[0].type.canonical_name(str(name), resources[0].platform)
        return self._by_name.get((type_name, canonical))

    def nearest_file(self, path: str) -> CheckedResource | None:
        """The `file` resource for a path, or else for its closest managed ancestor."""
        path = path if path.startswith("/") else path.replace("\\", "/")
        if path not in self._nearest:
            walked = path
            while not (found := self.find("file", walked)) and posixpath.dirname(walked) != walked:
                walked = posixpath.dirname(walked)
            self._nearest[path] = found
        return self._nearest[path]

    def derived(self, build: Callable[["ResourceIndex"], Any]) -> Any:
        """A table that `build` makes from this catalog, made once for all who ask."""
        if build not in self._derived:
            self._derived[build] = build(self)
        return self._derived[build]
