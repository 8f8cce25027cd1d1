"""What the controller knows of who a host is, besides its certname. None of it is a fact."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Identity:
    # `$trusted['extensions']`; None if nobody has said what they are.
    extensions: dict[str, Any] | None = None
    # The host's fqdn, if nobody has said what its certname is. Puppet would go by this name.
    likely_certname: str | None = None
    # Facts, by their dotted names, in which the host reports another target's name as its own.
    borrowed_names: dict[str, str] = field(default_factory=dict)
    # `$trusted['external']`, from the project's `trusted-external-command`.
    external: dict[str, Any] = field(default_factory=dict)
    # The classes that a node classifier gives the host, each with its parameters.
    classes: dict[str, dict[str, Any]] = field(default_factory=dict)
