"""`Puppet::LookupContext`: what Hiera hands to a backend. Ruby's is in lookup_context.rb."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from orchestrator.language import types
from orchestrator.language.evaluation.calls import CallSite
from orchestrator.language.evaluation.function import Block, FunctionTable
from orchestrator.language.secret_flow import followed_text
from orchestrator.language.types.wrappers import elements
from orchestrator.language.values import PuppetError, Type, ValueIterator, hash_key
from orchestrator.language.values.kinds import LookupContextValue
from orchestrator.textfiles import read_text


class NotFound(Exception):
    """`not_found` ends the backend's call. It is no fault, so no code may rescue it."""


@dataclass(eq=False)
class BackendMemory:
    """What one backend keeps for one location, while one host is compiled."""

    cache: dict[Any, Any] = field(default_factory=dict)
    files: dict[str, Any] = field(default_factory=dict)


_METHODS = FunctionTable(types.by_name)


@dataclass(eq=False)
class LookupContext(LookupContextValue):
    memory: BackendMemory
    module_name: str | None
    # The level's file, if it has one.
    path: str | None
    # A backend in Ruby keeps its cache there, since it may hold any object.
    is_for_ruby: bool
    interpolate: Callable[[Any], Any]
    # None unless the lookup is being explained.
    explain: Callable[[str], None] | None
    # Runs one of Puppet's own backends, given its name, its options and perhaps a key.
    delegate: Callable[[str, dict[str, Any], str | None], Any]

    def own_type(self) -> Type:
        return types.parse("Puppet::LookupContext")

    def method(self, name: str) -> Callable[..., Any] | None:
        return _METHODS.get(name)

    def __str__(self) -> str:
        return "Puppet::LookupContext()"


@_METHODS.declare("not_found", "Any", pure=True)
def _not_found(_: LookupContext) -> None:
    raise NotFound


@_METHODS.declare("interpolate", "Any, Any", pure=True)
def _interpolate(context: LookupContext, value: Any) -> Any:
    return context.interpolate(value)


@_METHODS.declare("explain", "Any", block="required", pure=True)
def _explain(context: LookupContext, block: Block) -> None:
    if context.explain:
        context.explain(followed_text(block()))


@_METHODS.declare("module_name", "Any", pure=True)
def _module_name(context: LookupContext) -> str | None:
    return context.module_name


@_METHODS.declare("environment_name", "Any", context=True, pure=True)
def _environment_name(site: CallSite, _: LookupContext) -> Any:
    return site.variable("::environment") or "production"


@_METHODS.declare("cache", "Any, Optional[Scalar], Any", pure=True)
def _cache(context: LookupContext, key: Any, value: Any) -> Any:
    context.memory.cache[hash_key(key)] = value
    return value


@_METHODS.declare("cache_all", "Any, Hash[Optional[Scalar], Any]", pure=True)
def _cache_all(context: LookupContext, entries: dict[Any, Any]) -> None:
    context.memory.cache.update(entries)


@_METHODS.declare("cache_has_key", "Any, Optional[Scalar]", pure=True)
def _cache_has_key(context: LookupContext, key: Any) -> bool:
    return hash_key(key) in context.memory.cache


@_METHODS.declare("cached_value", "Any, Optional[Scalar]", pure=True)
def _cached_value(context: LookupContext, key: Any) -> Any:
    return context.memory.cache.get(hash_key(key))


@_METHODS.declare("cached_entries", "Any", block="optional", pure=True)
def _cached_entries(context: LookupContext, block: Block | None = None) -> Any:
    pairs = elements(context.memory.cache) or []
    if block is None:
        return ValueIterator(list(pairs))
    for pair in list(pairs):
        block(*(pair if block.arity == 2 else [pair]))
    return None


@_METHODS.declare("cached_file_data", "Any, String", context=True, block="optional", pure=True)
def _cached_file_data(
    site: CallSite, context: LookupContext, path: str, block: Block | None = None
) -> Any:
    if path not in context.memory.files:
        if path != context.path:  # Only the level's own file counts as data, which stays the same.
            site.check_path(path)
            site.evaluator.is_pure = False
        if "\0" in path:
            raise PuppetError("A file's name cannot hold a null character")
        text = read_text(Path(path))
        context.memory.files[path] = block(text) if block else text
    return context.memory.files[path]
