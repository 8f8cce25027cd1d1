"""How a resource type is described to the controller.

A type says what is allowed and what depends on what. How it is done is its provider's business.
"""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar

import msgspec

from orchestrator.catalog.checks import Check, absolute_path
from orchestrator.errors import InputError
from orchestrator.language.compiled import Resource, TypeSignature
from orchestrator.platforms import Platform

if TYPE_CHECKING:
    from orchestrator.catalog.index import ResourceIndex
    from orchestrator.catalog.payload import Payload


class CatalogError(InputError):
    """The catalog cannot be applied; nothing has been changed."""

    kind = "orch/invalid-catalog"


def error_at(
    resource: Resource, message: str, attribute: str = "", hint: str | None = None
) -> CatalogError:
    position = resource.parameter_positions.get(attribute, resource.position)
    return CatalogError(f"{resource.ref}: {message}", position, hint=hint)


class Attribute(msgspec.Struct, frozen=True):
    doc: str
    check: Check
    default: Any = None
    required: bool = False
    platforms: tuple[Platform, ...] = ("posix", "windows")
    on_windows: Check | None = None  # in place of `check`, where Windows takes other values


class CheckedResource(msgspec.Struct, eq=False):
    """A resource whose attributes have been checked, normalised and given their defaults."""

    source: Resource
    type: "ResourceType"
    platform: Platform
    params: dict[str, Any]  # JSON data, with `Sensitive` unwrapped; `Binary` is bytes
    sensitive: set[str] = msgspec.field(default_factory=set)  # attributes that held a `Sensitive`
    secrets: set[str] = msgspec.field(default_factory=set)  # their text, which no output may show
    deferred: dict[str, Any] = msgspec.field(
        default_factory=dict
    )  # by attribute, calls for the runner

    def error(
        self, message: str, attribute: str | None = None, hint: str | None = None
    ) -> CatalogError:
        return error_at(self.source, message, attribute or "", hint)


class ResourceType:
    """A subclass's docstring is its entry in the reference, and holds a working example."""

    name: str
    attributes: Mapping[str, Attribute]
    # The first takes the title unless it is set.
    namevars: tuple[str, ...] = ("name",)
    unique_names = True
    # Attributes that Puppet has and orch refuses, each with the way forward.
    unsupported: ClassVar[Mapping[str, str]] = {}
    platforms: tuple[Platform, ...] = ("posix",)
    # What `audit` may name: the values that its provider's `audited_values` gives.
    auditable: tuple[str, ...] = ()
    # Specs of the same name that take its place, where a platform or provider has other attributes.
    variants: tuple["ResourceType", ...] = ()
    # A variant's heading in the reference.
    heading: str | None = None
    # Whether a module's Ruby type of this name serves the platforms that the port does not.
    is_ruby_elsewhere = False

    def serves(self, resource: Resource, platform: Platform) -> bool:
        """Asked of a variant."""
        return platform in self.platforms

    def variant_for(self, resource: Resource, platform: Platform) -> "ResourceType":
        for variant in self.variants:
            if variant.serves(resource, platform):
                return variant
        return self

    def signature(self) -> TypeSignature:
        names = frozenset({*self.attributes, *self.unsupported})
        return TypeSignature(self.name, names, self.namevars, self.unique_names)

    def from_title(self, title: str) -> dict[str, Any]:
        """The attributes that a title stands for, where they are not set."""
        return {self.namevars[0]: title}

    def validate(self, resource: CheckedResource) -> None:
        """Check attributes against each other, and normalise `resource.params` further."""

    def canonical_name(self, name: str, platform: Platform) -> str:
        """One spelling for all the names that mean the same thing, such as `/etc/` and `/etc`."""
        return name

    def identity(self, resource: CheckedResource) -> tuple[Any, ...] | None:
        """What the resource manages. Two of one type with equal identities are duplicates."""
        if not self.unique_names:
            return None
        first, *others = (resource.params.get(name) for name in self.namevars)
        return (self.canonical_name(str(first), resource.platform), *others)

    def needs_ruby(self, resource: Resource) -> str | None:
        """Why Puppet's own type must run this resource in the port's place, if it must."""
        return None

    def is_late(self, resource: CheckedResource) -> bool:
        """Whether it waits until no other step is ready, as a purge should."""
        return False

    def is_refreshable(self, resource: CheckedResource) -> bool:
        return False

    def runs_after(
        self, resource: CheckedResource, index: "ResourceIndex"
    ) -> Iterable[CheckedResource | None]:
        """Automatic dependencies. They yield to the manifest's own edges; None is passed over."""
        return ()

    def runs_before(
        self, resource: CheckedResource, index: "ResourceIndex"
    ) -> Iterable[CheckedResource | None]:
        return ()

    def claimed_paths(self, resource: CheckedResource) -> Iterable[str]:
        """The files that it manages or edits, which `purge` spares. `~user` may begin one."""
        named = (resource.params.get(name) for name in ("path", "target"))
        return [path for path in named if isinstance(path, str) and absolute_path.normalise(path)]

    def provider(self, resource: CheckedResource) -> str | None:
        """The module under the runner's `providers` that applies it.

        With None, the resource only passes on order and refresh, whatever the tags.
        """
        return self.name

    def to_step(
        self, resource: CheckedResource, index: "ResourceIndex", payload: "Payload"
    ) -> dict[str, Any]:
        """What the provider gets, as JSON data. File content goes through `payload`."""
        return resource.params
