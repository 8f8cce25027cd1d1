"""What evaluation needs from the layers above it. Each is handed to the `Evaluator`."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from orchestrator.language import limits
from orchestrator.language.syntax import nodes
from orchestrator.language.values import PuppetError, Type

if TYPE_CHECKING:
    from orchestrator.language.evaluation.calls import CallSite
    from orchestrator.language.evaluation.function import Block, Function
    from orchestrator.language.evaluation.scope import Scope


class Resources(Protocol):
    """Whatever gives meaning to code about resources: the catalog builder, or a plan's refusal."""

    def evaluate(self, node: nodes.Node, scope: Scope) -> Any:
        """A declaration, defaults, an override, a collector or an arrow."""

    def attributes(self, reference: Any, names: list[Any]) -> list[Any]:
        """What `File['/a']['mode']` asks for."""


class Data(Protocol):
    """Hiera."""

    def value(
        self,
        key: str,
        site: CallSite,
        merge: Any = None,
        overrides: Mapping[str, Any] | None = None,
        defaults: Mapping[str, Any] | None = None,
    ) -> Any:
        """The key's value, or `UNSET`."""


class Ruby(Protocol):
    def call(
        self, site: CallSite, name: str, path: Path, arguments: list[Any], block: Block | None
    ) -> Any: ...

    def render(self, site: CallSite, source: str, path: str | None) -> str:
        """An ERB template's text. `path` is None for an inline template."""


class Dialect:
    """The built-in functions and types. Manifests, plans and their apply blocks each have one."""

    most_calls: float = limits.MOST_CALLS

    def find_function(self, name: str) -> Function | None:
        return None

    def function_names(self) -> list[str]:
        return []

    def find_type(self, name: str) -> Type | None:
        """A type that only this dialect has."""
        return None

    def own_facts(self) -> dict[str, Any] | None:
        """What Ruby's `Facter` answers with, where the code runs for no host."""
        return None

    def apply_block(self, node: nodes.Apply, scope: Scope) -> Any:
        raise PuppetError("An apply() block works only in a plan")
