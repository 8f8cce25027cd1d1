"""What a module's own type may import, as `orch_runner.api`. docs/extending.md describes it."""

from .errors import Failure, Unusable
from .provider import Change, Outcome, Provider

__all__ = ["Change", "Failure", "Outcome", "Provider", "Unusable"]
