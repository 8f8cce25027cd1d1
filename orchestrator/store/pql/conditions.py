"""A condition as a test of a row.

A test has a fourth outcome beside true, false and SQL's null: `Unknown`. `false and unknown` is
false, so a host casts doubt on an answer only if what is not known of it could change that answer.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any

from orchestrator.store.pql import schema, tree
from orchestrator.store.pql.comparisons import test_for
from orchestrator.store.pql.values import Row, Unknown, is_withheld

Outcome = bool | Unknown | None
RowTest = Callable[[Row], Outcome]
_OF_NODE = ("certname", "environment", "node_state")


def test_for_any_node(query: tree.Query) -> Callable[[Row], object]:
    """False for a row that cannot fit, whichever node has it. Hosts often share a catalog."""

    def is_alike(part: tree.Condition) -> bool:
        return all(
            isinstance(test, tree.Comparison) and test.field.name not in _OF_NODE
            for test in tree.tests_in(part)
        )

    alike = tree.Junction(tuple(filter(is_alike, _needed(query.where))), needs_all=True)
    return row_test(alike, query.entity, _no_subquery)


def test_for_fact_name(query: tree.Query) -> Callable[[str], object]:
    """False for a fact of which no row can fit, so that it need not be taken apart."""
    may_fit, unknown = test_for_any_node(query), Unknown("", "", "")
    first_steps = [
        test_for(replace(part, value=part.value[:1]), schema.kind_of(query.entity, part.field))
        for part in _needed(query.where)
        if isinstance(part, tree.Comparison) and part.field.name == "path"
        if part.operator in ("=", "~>") and isinstance(part.value, list)
    ]

    def test(name: str) -> object:
        row = {"name": name, "path": unknown, "value": unknown}
        return all(fits([name]) for fits in first_steps) and may_fit(row)

    return cache(test)


def _needed(where: tree.Condition) -> tuple[tree.Condition, ...]:
    return where.parts if isinstance(where, tree.Junction) and where.needs_all else (where,)


def _no_subquery(_: tree.Membership) -> RowTest:
    raise AssertionError("subqueries were left out")


def row_test(
    condition: tree.Condition, entity: str, membership: Callable[[tree.Membership], RowTest]
) -> RowTest:
    match condition:
        case tree.Junction(parts, needs_all):
            return _junction([row_test(part, entity, membership) for part in parts], needs_all)
        case tree.Negation(part):
            test = row_test(part, entity, membership)
            return lambda row: not it if isinstance(it := test(row), bool) else it
        case tree.Membership():
            return membership(condition)
    return _comparison(condition, entity)


def doubt_of(row: Row, field: tree.Field | tree.Aggregate, value: Any) -> Unknown | None:
    if isinstance(value, Unknown):
        return value
    if not is_withheld(value):
        return None
    cause = f"the store withholds '{field.name}' of {{}}, as a secret or a file's content"
    return Unknown(cause, "Ask by another field.", row.get("certname", "some hosts"))


def _comparison(comparison: tree.Comparison, entity: str) -> RowTest:
    field, name = comparison.field, comparison.field.name
    if name == "node_state" and comparison.value not in ("active", "inactive", "any"):
        raise comparison.place.error('\'node_state\' must equal "active", "inactive" or "any"')
    if name == "node_state" and comparison.value == "any":
        return lambda _: True
    fits = test_for(comparison, schema.kind_of(entity, field))
    if comparison.operator == "null?":  # What was withheld is not null.
        return lambda row: it if isinstance(it := row[name], Unknown) else fits(it)
    return lambda row: doubt_of(row, field, row[name]) or fits(row[name])


def _junction(tests: list[RowTest], needs_all: bool) -> RowTest:
    deciding = not needs_all

    def test(row: Row) -> Outcome:
        result: Outcome = needs_all
        for each in tests:
            outcome = each(row)
            if outcome is deciding:
                return deciding
            if outcome is not needs_all and not isinstance(result, Unknown):
                result = outcome
        return result

    return test
