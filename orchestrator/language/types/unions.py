"""Types that are made of other types, and the rule for when one type is within another."""

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from orchestrator.language.types.bounds import check_count, type_parameter
from orchestrator.language.types.scalars import (
    ANY,
    UNDEF,
    EnumType,
    StringType,
)
from orchestrator.language.values import PuppetError, Type, flatten

_OPEN_QUESTIONS = ContextVar[frozenset[tuple[int, int]]]("open_questions", default=frozenset())


@dataclass(eq=False)
class VariantType(Type):
    members: tuple[Type, ...] = ()
    name = "Variant"

    def is_instance(self, value: Any) -> bool:
        for member in self.members:  # noqa: SIM110 - a generator takes thrice as long
            if member.is_instance(value):
                return True
        return False

    def parameters(self) -> list[Any]:
        return list(self.members)

    def given(self, arguments: list[Any]) -> Type:
        return variant([type_parameter(self.name, each) for each in flatten(arguments)])


def variant(members: list[Type]) -> Type:
    nested = (each.members if isinstance(each, VariantType) else (each,) for each in members)
    distinct = tuple(dict.fromkeys(member for group in nested for member in group))
    return distinct[0] if len(distinct) == 1 else VariantType(distinct)


@dataclass(eq=False)
class _Modifier(Type):
    inner: Type | None = None

    def parameters(self) -> list[Any]:
        if isinstance(self.inner, StringType) and self.inner.value is not None:
            return [self.inner.value]
        return [self.inner] if self.inner else []

    def given(self, arguments: list[Any]) -> Type:
        check_count(self.name, arguments, 1, 1)
        if isinstance(arguments[0], str):
            return type(self)(StringType(value=arguments[0]))
        return type(self)(type_parameter(self.name, arguments[0]))


class OptionalType(_Modifier):
    name = "Optional"

    def is_instance(self, value: Any) -> bool:
        return value is None or (self.inner is not None and self.inner.is_instance(value))


class NotUndefType(_Modifier):
    name = "NotUndef"

    def is_instance(self, value: Any) -> bool:
        return value is not None and (self.inner is None or self.inner.is_instance(value))

    def covers(self, other: Type) -> bool:
        if other == self:
            return True
        return not other.is_instance(None) and is_assignable(self.inner or ANY, other)


class Alias(Type):
    """A name for a type. It is resolved on first use, so that it may refer to itself."""

    def __init__(self, name: str, resolve: Callable[[], Type], *, built_in: bool = False) -> None:
        self.name = name
        self.built_in = built_in
        self._resolve = resolve
        self._resolving = False

    def __getstate__(self) -> dict[str, Any]:
        """Another process has no way to resolve it, so it travels resolved."""
        return vars(self) | {"definition": self.definition, "_resolve": None}

    @cached_property
    def definition(self) -> Type:
        if self._resolving:
            raise PuppetError(f"Type alias '{self.name}' cannot be resolved to a real type")
        self._resolving = True
        try:
            return self._resolve()
        finally:
            self._resolving = False

    @cached_property
    def target(self) -> Type:
        """The definition, less any alternative that only leads back here."""
        if not _leads_to(self.definition, self, set()):
            return unaliased(self.definition)
        members = alternatives(self)
        if not members:
            raise PuppetError(f"Type alias '{self.name}' cannot be resolved to a real type")
        return variant(members)

    def is_instance(self, value: Any) -> bool:
        return self.target.is_instance(value)


def unaliased(kind: Type) -> Type:
    return kind.target if isinstance(kind, Alias) else kind


def _branches(kind: Type) -> tuple[Type, ...] | None:
    if isinstance(kind, Alias):
        return (kind.definition,)
    if isinstance(kind, OptionalType):
        return (UNDEF, kind.inner) if kind.inner else (UNDEF,)
    return kind.members if isinstance(kind, VariantType) else None


def _leads_to(kind: Type, alias: Alias, seen: set[int]) -> bool:
    if id(kind) in seen:
        return False
    seen.add(id(kind))
    return kind is alias or any(_leads_to(each, alias, seen) for each in _branches(kind) or ())


def alternatives(kind: Type) -> list[Type]:
    """The types, none of them an alias, Variant or Optional, that a type is the union of."""
    found = []
    seen = set()
    pending = [kind]
    while pending:
        current = pending.pop()
        if id(current) not in seen:
            seen.add(id(current))
            branches = _branches(current)
            if branches is None:
                found.append(current)
            else:
                pending += reversed(branches)
    return found


def _pieces(kind: Type) -> list[Type]:
    """Alternatives cut so small that each must fit into a single alternative of another type."""
    pieces: list[Type] = []
    for each in alternatives(kind):
        if isinstance(each, NotUndefType) and each.inner and not each.inner.is_instance(None):
            pieces += _pieces(each.inner)
        elif isinstance(each, EnumType) and each.values and not each.ignore_case:
            pieces += (StringType(value=value) for value in each.values)
        else:
            pieces.append(each)
    return pieces


def is_assignable(wide: Type, narrow: Type) -> bool:
    if wide is narrow:
        return True
    # Recursive aliases bring the same question up again; assuming a yes then is sound.
    question = (id(wide), id(narrow))
    open_questions = _OPEN_QUESTIONS.get()
    if question in open_questions:
        return True
    token = _OPEN_QUESTIONS.set(open_questions | {question})
    try:
        options = alternatives(wide)
        return all(any(each.covers(piece) for each in options) for piece in _pieces(narrow))
    finally:
        _OPEN_QUESTIONS.reset(token)
