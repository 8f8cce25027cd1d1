"""Answering a query from rows, and telling where the answer rests on what is not known.

A test has a fourth outcome beside true, false and SQL's null: `Unknown`. `false and unknown` is
false, so a host casts doubt on an answer only if what is not known of it could change that answer.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

from orchestrator.store.pql import schema, tree
from orchestrator.store.pql.comparisons import test_for
from orchestrator.store.pql.values import (
    ABSENT,
    IN_DOUBT,
    Row,
    Unknown,
    is_number,
    is_withheld,
    rank,
)

# Given a query and whether inactive nodes count, rows that have its fields under their names.
Source = Callable[[tree.Query, bool], Iterable[Row]]
_Outcome = bool | Unknown | None
_Test = Callable[[Row], _Outcome]


class Evaluation:
    def __init__(self, query: tree.Query, source: Source) -> None:
        queries = list(query.with_subqueries())
        for each in queries:
            schema.check(each)
        self._source = source
        # As in PuppetDB, one mention anywhere lifts the filter for the whole query.
        self._all_nodes = any(it.name == "node_state" for each in queries for it in each.fields())
        self.doubts: set[Unknown] = set()
        self.rows = self._answer(query)

    def _answer(self, query: tree.Query) -> list[Row]:
        rows, doubtful = self._filter(query)
        self.doubts.update(doubt for _, doubt in doubtful)
        if query.is_grouped:
            rows = self._grouped(query, rows)
        for field, descends in reversed(query.order_by):
            is_json = field.root in ("value", "facts", "trusted", "parameters")
            keys = [self._known(row, field) for row in rows]
            ranks = [rank(ABSENT if key is None and not is_json else key) for key in keys]
            order = sorted(range(len(rows)), key=ranks.__getitem__, reverse=descends)
            rows = [rows[index] for index in order]
        names = [column.name for column in query.columns] or list(schema.ENTITIES[query.entity])
        page = rows[query.offset :][: query.limit]
        return [{name: self._shown(row[name]) for name in names} for row in page]

    def _filter(self, query: tree.Query) -> tuple[list[Row], list[tuple[Row, Unknown]]]:
        """The rows that fit, and those that may."""
        test = self._test(query.where, query.entity)
        rows, doubtful = [], []
        for row in self._source(query, self._all_nodes):
            if outcome := test(row):
                if doubt := row.get(IN_DOUBT) or (outcome is not True and outcome):
                    doubtful.append((row, doubt))
                else:
                    rows.append(row)
        return rows, doubtful

    def _shown(self, value: Any) -> Any:
        if isinstance(value, Unknown):
            self.doubts.add(value)
        return None if value is ABSENT or isinstance(value, Unknown) else value

    def _known(self, row: Row, field: tree.Field) -> Any:
        """A value that the answer is computed from."""
        value = row[field.name]
        if doubt := _doubt(row, field, value):
            self.doubts.add(doubt)
        return ABSENT if isinstance(value, Unknown) else value

    def _grouped(self, query: tree.Query, rows: list[Row]) -> list[Row]:
        groups: dict[Any, list[Row]] = defaultdict(list, {} if query.group_by else {(): []})
        for row in rows:
            groups[tuple(rank(self._known(row, it)) for it in query.group_by)].append(row)
        return [
            {
                column.name: self._aggregate(column, members)
                if isinstance(column, tree.Aggregate)
                else members[0][column.name]
                for column in query.columns
            }
            for members in groups.values()
        ]

    def _aggregate(self, function: tree.Aggregate, rows: list[Row]) -> Any:
        if (field := function.argument) is None:
            return len(rows)
        every = (self._known(row, field) for row in rows)
        values = [value for value in every if value is not None and value is not ABSENT]
        if function.name == "count":
            return len(values)
        if field.name == "value" or function.name in ("sum", "avg"):
            values = [_number(value, function) for value in values]
        if not values:
            return None
        if function.name in ("min", "max"):
            return (min if function.name == "min" else max)(values, key=rank)
        return sum(values) if function.name == "sum" else sum(values) / len(values)

    def _test(self, condition: tree.Condition, entity: str) -> _Test:
        match condition:
            case tree.Junction(parts, needs_all):
                return _junction([self._test(part, entity) for part in parts], needs_all)
            case tree.Negation(part):
                test = self._test(part, entity)
                return lambda row: not it if isinstance(it := test(row), bool) else it
            case tree.Membership():
                return self._membership(condition)
        return _comparison(condition, entity)

    def _membership(self, condition: tree.Membership) -> _Test:
        query, fields = condition.query, condition.fields
        if query.is_grouped or query.limit is not None or query.offset:
            rows, doubtful = self._answer(query), list[tuple[Row, Unknown]]()
        else:
            rows, doubtful = self._filter(query)
        candidates: list[tuple[Row, bool | Unknown]] = [*doubtful, *((row, True) for row in rows)]
        members: dict[Any, bool | Unknown] = {}
        # What a value that is not among them gives: an unknown member might have been that value.
        otherwise: _Outcome = False
        for row, outcome in candidates:
            values = [row[column.name] for column in query.columns]
            doubts = (_doubt(row, it, row[it.name]) for it in query.columns)
            otherwise = otherwise or next(filter(None, doubts), False)
            members[tuple(map(rank, values))] = outcome

        def test(row: Row) -> _Outcome:
            values = [row[field.name] for field in fields]
            for field, value in zip(fields, values, strict=True):
                if doubt := _doubt(row, field, value):
                    return doubt if members else False
                if value is ABSENT or (value is None and field.name != "value"):
                    return None
            return members.get(tuple(map(rank, values)), otherwise)

        return test


def _doubt(row: Row, field: tree.Field | tree.Aggregate, value: Any) -> Unknown | None:
    if isinstance(value, Unknown):
        return value
    if not is_withheld(value):
        return None
    cause = f"the store withholds '{field.name}' of {{}}, as a secret or a file's content"
    return Unknown(cause, "Ask by another field.", row.get("certname", "some hosts"))


def _comparison(comparison: tree.Comparison, entity: str) -> _Test:
    field, name = comparison.field, comparison.field.name
    if name == "node_state" and comparison.value not in ("active", "inactive", "any"):
        raise comparison.place.error('\'node_state\' must equal "active", "inactive" or "any"')
    if name == "node_state" and comparison.value == "any":
        return lambda _: True
    fits = test_for(comparison, schema.kind_of(entity, field))
    if comparison.operator == "null?":  # What was withheld is not null.
        return lambda row: it if isinstance(it := row[name], Unknown) else fits(it)
    return lambda row: _doubt(row, field, row[name]) or fits(row[name])


def _junction(tests: list[_Test], needs_all: bool) -> _Test:
    deciding = not needs_all

    def test(row: Row) -> _Outcome:
        result: _Outcome = needs_all
        for each in tests:
            outcome = each(row)
            if outcome is deciding:
                return deciding
            if outcome is not needs_all and not isinstance(result, Unknown):
                result = outcome
        return result

    return test


def _number(value: Any, function: tree.Aggregate) -> int | float:
    """PuppetDB reads a number out of text too."""
    if is_number(value):
        return value  # type: ignore[no-any-return]
    if isinstance(value, str) and value.removeprefix("-").replace(".", "", 1).isdecimal():
        return float(value) if "." in value else int(value[:100])
    raise function.place.error(f"'{function.name}' met a value that is not a number")
