"""What a compile is asked for. It is plain data, so that any process can serve it."""

import enum
import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from orchestrator.catalog.tags import TagFilter
from orchestrator.facts.legacy import with_legacy_facts
from orchestrator.language.codebase import Codebase, CodePaths
from orchestrator.language.compiled import Imports
from orchestrator.language.diagnostics import EvaluationSettings
from orchestrator.language.evaluation.interfaces import Dialect
from orchestrator.language.host.built_ins import Server
from orchestrator.language.host.identity import Identity
from orchestrator.language.host.inputs import HostInputs
from orchestrator.language.syntax import nodes
from orchestrator.platforms import Platform
from orchestrator.secrecy import Secrets


class Product(enum.Enum):
    STEPS = enum.auto()
    GRAPH = enum.auto()
    OUTLINE = enum.auto()
    # These three are made without the checks, so that any type that Puppet knows will do.
    EXPORTS = enum.auto()
    CATALOG = enum.auto()
    CATALOG_WITH_SECRETS = enum.auto()


@dataclass(frozen=True, eq=False)
class ApplyBlock:
    """A plan's block, which takes the manifest's place."""

    program: nodes.Program
    dialect: Dialect
    variables: Mapping[str, Any]
    secrets: Secrets


@dataclass(frozen=True)
class Recipe:
    """The part of a request that all hosts of a run have in common."""

    paths: CodePaths
    product: Product = Product.STEPS
    settings: EvaluationSettings = field(default_factory=EvaluationSettings)
    tags: TagFilter = field(default_factory=TagFilter)
    block: ApplyBlock | None = None
    cloud_facts: bool = False

    def fingerprint(self, codebase: Codebase) -> str:
        """Of where the code is and how it begins. Modules and data have no part in it."""
        programs = [self.block.program] if self.block else codebase.programs
        starts = [(each.token.offset, each.token.source.text) for each in programs]
        return hashlib.sha256(ascii([self.paths, starts]).encode()).hexdigest()


class WatchedInputs(HostInputs):
    """Tells `on_miss` of each fact or variable that the code reads in vain."""

    on_miss: Callable[[str | None], None] | None = None

    def note_miss(self, name: str | None, *, surely_a_fact: bool) -> None:
        super().note_miss(name, surely_a_fact=surely_a_fact)
        if self.on_miss:
            self.on_miss(name)


@dataclass(frozen=True)
class HostProfile:
    """The part of a request that tells one host from another."""

    certname: str
    facts: dict[str, Any]
    variables: Mapping[str, Any] = field(default_factory=dict)
    identity: Identity = field(default_factory=Identity)
    platform: Platform = "posix"
    # Whether the host is at hand to resolve Ruby facts. A result may then name some, and no more.
    can_be_asked: bool = False
    unsettled_facts: frozenset[str] = frozenset()
    # Whether the compile may end at a Ruby fact that an earlier host wanted too, since the caller
    # knows from that host what else to ask for. The pool then puts those facts in `stop_at`.
    may_stop_early: bool = False
    stop_at: frozenset[str] = frozenset()
    # What all hosts export. None if that cannot be had; else a result may name types, and no more.
    imports: Imports | None = None

    def inputs(self, server: Server, block: ApplyBlock | None = None) -> WatchedInputs:
        facts = with_legacy_facts(self.facts)
        of_plan = block.variables if block else None
        return WatchedInputs(
            self.certname,
            facts,
            self.variables,
            self.identity,
            of_plan,
            self.unsettled_facts,
            server,
        )


@dataclass(frozen=True)
class CompileRequest:
    recipe: Recipe
    host: HostProfile

    def inputs(self) -> WatchedInputs:
        return self.host.inputs(self.recipe.paths.server, self.recipe.block)
