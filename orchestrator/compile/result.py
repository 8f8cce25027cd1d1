"""What a compile gives. It is plain data, and may serve many hosts: change none of it."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

from orchestrator.catalog.drawing import Drawing
from orchestrator.catalog.keeping import Keepsake
from orchestrator.catalog.outline import Outline
from orchestrator.catalog.steps import Steps
from orchestrator.language.compiled import CompileMessage, Resource
from orchestrator.language.host.inputs import Reads


@dataclass
class CompileResult:
    messages: list[CompileMessage]
    # What was read of the host. None if the result may differ even where all that is the same.
    reads: Reads | None
    # What Hiera's levels held for the host, where `reads` has probes of them.
    data_found: Hashable | None = ()
    # The files of the levels that `reads` has no probes of. None if they are not known.
    data_paths: set[str] | None = None
    # How many resources there are to manage, whatever the tags, and all their tags.
    resource_count: int = 0
    tags: frozenset[str] = frozenset()
    # The Ruby facts that must be resolved before there can be a catalog. `*` stands for all.
    wanted_facts: frozenset[str] = frozenset()
    # The facts and variables that were read, even if `reads` is None. `*` stands for all facts.
    names_read: frozenset[str] = frozenset()
    # The types of which other hosts' exports are needed before there can be a catalog.
    wanted_exports: frozenset[str] = frozenset()
    exports: tuple[Resource, ...] = ()
    # What the store may keep of a catalog that has steps.
    keepsake: Keepsake | None = None
    # One of these is filled, as the recipe's product asks.
    steps: Steps = field(default_factory=Steps)
    drawing: Drawing = field(default_factory=Drawing)
    outline: Outline = field(default_factory=Outline)
    catalog: dict[str, Any] = field(default_factory=dict)
