"""Scopes. Variables are looked up statically; resource defaults and tags follow the declarer."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from orchestrator.errors import suggest
from orchestrator.language.host.built_ins import SETTINGS_WITH_NAME, unknown_setting
from orchestrator.language.values import PuppetError

if TYPE_CHECKING:
    from orchestrator.language.evaluation.evaluator import Evaluator
    from orchestrator.language.host.inputs import Keys

UNSET: Any = object()
# Holds the place of a parameter whose default has yet to be evaluated.
PENDING: Any = object()
RESERVED_VARIABLES = ("facts", "server_facts", "trusted")
# A loop, and each further host, would repeat the search for a similar name.
_suggest = lru_cache(maxsize=256)(suggest)


@dataclass(slots=True, eq=False)
class Scope:
    evaluator: Evaluator
    # The catalog builder's record of whose body this is. Evaluation only passes it on.
    container: object
    outer: Scope | None = None
    variables: dict[str, Any] = field(default_factory=dict)
    # The scope of the base class, for a class that inherits.
    base: Scope | None = None
    captures: list[str | None] | None = None
    # The pieces that the current template has rendered.
    output: list[Any] = field(default_factory=list)

    def local(self) -> Scope:
        """A scope for a lambda, function or template."""
        return Scope(self.evaluator, self.container, self, {}, None, self.captures, self.output)

    def global_scope(self) -> Scope:
        """The node's scope if this code was reached from the node definition, else top scope."""
        scope = self
        while scope.outer and scope is not self.evaluator.node_scope:
            scope = scope.outer
        return scope

    def lookup(self, name: str, keys: Keys = ()) -> Any:
        """`keys` are a promise to use no more of the value than what they lead to in hashes."""
        if "::" in name:
            return self._qualified(name, keys)
        scope: Scope | None = self
        while scope:
            if name in scope.variables:
                value = scope.variables[name]
                if value is PENDING:
                    raise PuppetError(f"A default cannot use '${name}', which has no value yet")
                return value
            scope = scope.outer
        host = self.evaluator.host
        if (value := host.variable(name, keys, UNSET)) is not UNSET:
            return value
        if name.isascii() and name.isdigit():
            host.note_captures(self.captures)
            captures = self.captures or []
            return captures[int(name)] if float(name) < len(captures) else None
        host.note_miss(name, surely_a_fact=False)
        return None if name in ("module_name", "caller_module_name") else UNSET

    def leaves_to_host(self, name: str) -> bool:
        """Whether the code has no variable of this name here. It may begin with `::`."""
        scope: Scope | None = self.evaluator.top if name.startswith("::") else self
        while scope and name.removeprefix("::") not in scope.variables:
            scope = scope.outer
        return scope is None

    def _qualified(self, name: str, keys: Keys) -> Any:
        class_name, _, leaf = name.removeprefix("::").rpartition("::")
        host = self.evaluator.host
        if class_name == "settings" and leaf in SETTINGS_WITH_NAME:
            host.note_name()
        scope = self.evaluator.class_scopes.get(class_name)
        while scope:
            if (value := scope.variables.get(leaf, PENDING)) is not PENDING:
                return value
            scope = scope.base
        if not class_name and (value := host.variable(leaf, keys, UNSET)) is not UNSET:
            return value
        if not class_name:
            host.note_miss(leaf, surely_a_fact=True)
        elif class_name == "settings":
            self.evaluator.add(unknown_setting(leaf, host.reading_at))
        return UNSET

    def suggest(self, name: str) -> str | None:
        """A hint that names the variable which was probably meant."""
        class_name, colons, leaf = name.rpartition("::")
        scopes = self.evaluator.class_scopes
        scope = scopes.get(class_name.removeprefix("::")) if colons else self
        if scope is None:
            return f"The class '{class_name}' has not been evaluated yet."
        known: list[str] = []
        while scope:
            known += scope.variables
            if scope.outer is None:
                known += self.evaluator.host.variable_names()
            scope = scope.base if colons else scope.outer
        return _suggest(leaf, tuple(known))

    def assign(self, name: str, value: Any) -> None:
        if name in RESERVED_VARIABLES:
            raise PuppetError(f"Attempt to assign to a reserved variable name: '${name}'")
        is_top = self.outer is None
        if name in self.variables or (
            is_top and self.evaluator.host.variable(name, (), UNSET) is not UNSET
        ):
            raise PuppetError(
                f"Cannot reassign variable '${name}'",
                hint="A variable is set once in its scope. Choose another name.",
            )
        self.variables[name] = value
