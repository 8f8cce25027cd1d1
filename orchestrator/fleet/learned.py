"""What a visit has learned of its host that is worth keeping after the run."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from orchestrator.platforms import Platform
from orchestrator.secrecy import Secrets

if TYPE_CHECKING:
    from orchestrator.catalog.keeping import Keepsake
    from orchestrator.language.compiled import Resource

# The `source` of the project's own manifest, in any environment.
OWN_MANIFEST = "project"


@dataclass
class Learned:
    """It still holds secrets. The store takes them out."""

    facts: dict[str, Any] | None = None
    # Those that Ruby has resolved. None stands for one that the host does not have.
    module_facts: dict[str, Any] = field(default_factory=dict)
    platform: Platform = "posix"
    secrets: Secrets = field(default_factory=Secrets)
    catalog: "Keepsake | None" = None
    exports: "tuple[Resource, ...]" = ()
    # Which code the catalog came from.
    source: str = ""
