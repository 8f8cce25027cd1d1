"""What the compiler produces, and what it needs to know of resource types."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import msgspec

from orchestrator.errors import Position
from orchestrator.language.diagnostics import Code
from orchestrator.secrecy import Secrets, SecretText, concatenated


class TypeSignature(NamedTuple):
    """A resource type as the compiler sees it. Metaparameters are not listed."""

    name: str
    attributes: frozenset[str]
    namevars: tuple[str, ...]
    # Whether two resources with equal namevars are duplicates: true except for exec and the like.
    unique_names: bool = True
    # The attributes that a title implies, for a module's type with title patterns.
    parse_title: Callable[[str], dict[str, Any]] | None = None


# Looks up a type by its lower-case name.
FindType = Callable[[str], TypeSignature | None]


@dataclass(eq=False, slots=True)
class Resource:
    """One resource of a catalog; classes, nodes, stages and defined types are resources too.

    Parameters hold language values (see `values`), without those that are undef. A `Sensitive`
    stays wrapped. A resource reference, at any depth, is its text: `File[/etc/motd]`.
    """

    type: str  # capitalised: `File`, `Apache::Vhost`, `Class`
    title: str
    parameters: dict[str, Any]
    tags: list[str]
    kind: str  # Puppet's: `compilable_type`, `defined_type`, `class` or `unknown`
    position: Position | None = None
    parameter_positions: dict[str, Position] = field(default_factory=dict)
    exported: bool = False
    # Of an export: its host's plain texts that are probably secret, for the collector's store.
    suspects: frozenset[str] = frozenset()

    @property
    def ref(self) -> str:
        if isinstance(self.title, SecretText):
            return concatenated([self.type, "[", self.title, "]"])
        return f"{self.type}[{self.title}]"


class Import(NamedTuple):
    """A resource that a host exports, for the others to collect."""

    certname: str
    resource: Resource


# By type, capitalised. A type that is absent has yet to be asked for.
Imports = Mapping[str, Sequence[Import]]


class CompileMessage(NamedTuple):
    """Something logged while compiling, by `notice()` and its kin or by the compiler."""

    level: str
    text: str
    position: Position | None = None
    code: Code | None = None  # for a diagnostic


class Barrier(NamedTuple):
    """An arrow from many resources to many, which stands for an edge between each pair."""

    first: list[Resource]
    then: list[Resource]
    refreshes: bool


class Catalog(msgspec.Struct):
    name: str
    resources: list[Resource]  # in Puppet's order
    edges: list[tuple[Resource, Resource]]  # containment: (container, contained)
    classes: list[str]
    tags: list[str]
    messages: list[CompileMessage] = msgspec.field(default_factory=list)
    # Whatever shows a part of the catalog, or of a run of it, passes through these.
    secrets: Secrets = msgspec.field(default_factory=Secrets)
    environment: str = "production"
    barriers: list[Barrier] = msgspec.field(default_factory=list)
