"""Answering a query from rows, and telling where the answer rests on what is not known."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

from orchestrator.store.pql import schema, tree
from orchestrator.store.pql.conditions import Outcome, RowTest, doubt_of, row_test
from orchestrator.store.pql.values import (
    ABSENT,
    IN_DOUBT,
    Row,
    Unknown,
    is_number,
    rank,
)

# Given a query and whether inactive nodes count, rows that have its fields under their names.
Source = Callable[[tree.Query, bool], Iterable[Row]]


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
        test = row_test(query.where, query.entity, self._membership)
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
        if doubt := doubt_of(row, field, value):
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

    def _membership(self, condition: tree.Membership) -> RowTest:
        query, fields = condition.query, condition.fields
        if query.is_grouped or query.limit is not None or query.offset:
            rows, doubtful = self._answer(query), list[tuple[Row, Unknown]]()
        else:
            rows, doubtful = self._filter(query)
        candidates: list[tuple[Row, bool | Unknown]] = [*doubtful, *((row, True) for row in rows)]
        members: dict[Any, bool | Unknown] = {}
        # What a value that is not among them gives: an unknown member might have been that value.
        otherwise: Outcome = False
        for row, outcome in candidates:
            values = [row[column.name] for column in query.columns]
            doubts = (doubt_of(row, it, row[it.name]) for it in query.columns)
            otherwise = otherwise or next(filter(None, doubts), False)
            members[tuple(map(rank, values))] = outcome

        def test(row: Row) -> Outcome:
            values = [row[field.name] for field in fields]
            for field, value in zip(fields, values, strict=True):
                if doubt := doubt_of(row, field, value):
                    return doubt if members else False
                if value is ABSENT or (value is None and field.name != "value"):
                    return None
            return members.get(tuple(map(rank, values)), otherwise)

        return test


def _number(value: Any, function: tree.Aggregate) -> int | float:
    """PuppetDB reads a number out of text too."""
    if is_number(value):
        return value  # type: ignore[no-any-return]
    if isinstance(value, str) and value.removeprefix("-").replace(".", "", 1).isdecimal():
        return float(value) if "." in value else int(value[:100])
    raise function.place.error(f"'{function.name}' met a value that is not a number")
