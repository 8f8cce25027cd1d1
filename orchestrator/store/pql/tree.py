"""A parsed query. PQL and the AST form both become this."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from orchestrator.errors import InputError, Position

_STEP = re.compile(r'\.?(?:"(.*?)"(?=[.\[]|$)|\[(\d{1,9})\]|([^.\[]+|\[))')


class QueryError(InputError):
    kind = "orch/query-error"


class Place(NamedTuple):
    """Where in a query something stands. The AST form has no offsets, so `text` is the clause."""

    text: str
    offset: int | None = None

    def error(self, problem: str, hint: str | None = None) -> QueryError:
        if self.offset is None:
            return QueryError(f"{problem}, in the query's clause {self.text[:200]}", hint=hint)
        before, after = self.text[: self.offset], self.text[self.offset :]
        start = before.rpartition("\n")[2]
        position = Position("<query>", before.count("\n") + 1, len(start) + 1)
        shown = start[-60:].replace("\t", " ")
        lines = ["  " + shown + after.partition("\n")[0][:40], "  " + " " * len(shown) + "^", hint]
        return QueryError(problem, position, hint="\n".join(filter(None, lines)))


@dataclass(frozen=True)
class Field:
    # As it was written, which is also its key in an answer.
    name: str
    place: Place

    @property
    def root(self) -> str:
        return self.name.partition(".")[0]

    @property
    def path(self) -> tuple[str | int, ...]:
        """What follows the root in `facts.processors.models[0]`."""
        steps = _STEP.findall(self.name, len(self.root))
        return tuple(int(index) if index else quoted or plain for quoted, index, plain in steps)


@dataclass(frozen=True)
class Aggregate:
    name: str
    argument: Field | None
    place: Place


@dataclass(frozen=True)
class Comparison:
    """The operators: =, ~, ~>, <, <=, >, >=, `in` with a list, and `null?` with a boolean."""

    operator: str
    field: Field
    value: Any
    place: Place


@dataclass(frozen=True)
class Junction:
    parts: tuple["Condition", ...]
    needs_all: bool


@dataclass(frozen=True)
class Negation:
    part: "Condition"


@dataclass(frozen=True)
class Membership:
    fields: tuple[Field, ...]
    query: "Query"


Condition = Comparison | Junction | Negation | Membership
EVERYTHING = Junction((), needs_all=True)


@dataclass(frozen=True)
class Query:
    entity: str
    place: Place
    # Without any, a row has all the entity's fields.
    columns: tuple[Field | Aggregate, ...] = ()
    where: Condition = EVERYTHING
    group_by: tuple[Field, ...] = ()
    # Each with whether it descends.
    order_by: tuple[tuple[Field, bool], ...] = ()
    limit: int | None = None
    offset: int = 0

    @property
    def is_grouped(self) -> bool:
        return bool(self.group_by) or any(isinstance(it, Aggregate) for it in self.columns)

    def fields(self) -> Iterator[Field]:
        """Those that it reads of its own entity."""
        for column in self.columns:
            if field := column.argument if isinstance(column, Aggregate) else column:
                yield field
        for test in tests_in(self.where):
            yield from test.fields if isinstance(test, Membership) else [test.field]
        yield from self.group_by
        if not self.is_grouped:
            yield from (field for field, _ in self.order_by)

    def with_subqueries(self) -> Iterator["Query"]:
        yield self
        for test in tests_in(self.where):
            if isinstance(test, Membership):
                yield from test.query.with_subqueries()


def related(entity: str, where: Condition, place: Place) -> Membership:
    """An implicit subquery, as in `nodes { resources { ... } }`."""
    certname = (Field("certname", place),)
    return Membership(certname, Query(entity, place, certname, where))


def tests_in(condition: Condition) -> Iterator[Comparison | Membership]:
    match condition:
        case Junction(parts):
            for part in parts:
                yield from tests_in(part)
        case Negation(part):
            yield from tests_in(part)
        case _:
            yield condition


def pinned(condition: Condition, name: str) -> set[str] | None:
    """The only texts that a field can hold in a row that fits, if the condition limits them."""
    match condition:
        case Comparison("=", field, str(value)) if field.name == name:
            return {value}
        case Comparison("in", field, values) if field.name == name:
            return {value for value in values if isinstance(value, str)}
        case Junction(parts, needs_all):
            limits = [it for part in parts if (it := pinned(part, name)) is not None]
            if limits and needs_all:
                return set.intersection(*limits)
            if limits and len(limits) == len(parts):
                return set.union(*limits)
    return None
