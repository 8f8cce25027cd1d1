"""One comparison as a test of a value, with the quirks that PuppetDB's SQL gives it.

A test gives True, False, or None for SQL's null, which does not fit even when it is negated.
"""

import json
import operator
from collections.abc import Callable
from datetime import datetime
from typing import Any

import regex

from orchestrator.store.pql.schema import Kind
from orchestrator.store.pql.tree import Comparison
from orchestrator.store.pql.values import ABSENT, is_number, rank, timestamp

Test = Callable[[Any], bool | None]

_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_TYPES = {Kind.TEXT: (str,), Kind.NUMBER: (int, float), Kind.BOOLEAN: (bool,), Kind.TIME: (str,)}
# Where PostgreSQL's escapes mean something else than Python's.
_ESCAPES = {"y": r"\b", "Y": r"\B", "b": r"\x08", "B": r"\\"}
_MOST_SECONDS_TO_MATCH = 5


def test_for(comparison: Comparison, kind: Kind) -> Test:
    is_json = kind in (Kind.VALUE, Kind.DOCUMENT)
    if comparison.operator == "null?":
        wanted = bool(comparison.value)
        return lambda value: None if value is ABSENT else (value is None) == wanted
    if comparison.operator == "=" and kind is Kind.DOCUMENT:
        is_indexed = any(str(step).isdecimal() for step in comparison.field.path)
        if not is_indexed:
            return lambda value: _contains(value, comparison.value)
    test = _of_present(comparison, kind)
    if is_json and comparison.operator != "~":
        return lambda value: None if value is ABSENT else test(value)
    return lambda value: None if value is ABSENT or value is None else test(value)


def _of_present(comparison: Comparison, kind: Kind) -> Test:
    sign, name, given = comparison.operator, comparison.field.name, comparison.value
    is_tags = name in ("tag", "tags")
    if sign == "~>" and name == "path" and isinstance(given, list):
        steps = [_pattern(comparison, each) for each in given]
        return lambda path: len(path) == len(steps) and all(map(operator.call, steps, path))
    if sign == "~" and (is_tags or kind in (Kind.TEXT, Kind.VALUE, Kind.DOCUMENT)):
        matches = _pattern(comparison, given)
        return (lambda tags: any(map(matches, tags))) if is_tags else matches
    if sign in ("=", "in"):
        listed = [_literal(comparison, kind, it) for it in (given if sign == "in" else [given])]
        if is_tags:
            tags = {str(each).lower() if name == "tag" else str(each) for each in listed}
            return lambda value: not tags.isdisjoint(value)
        wanted = set(map(rank, listed))
        return lambda value: rank(value) in wanted
    if sign in _ORDERS and kind is Kind.VALUE and is_number(given):
        return lambda value: is_number(value) and _ORDERS[sign](value, given)
    if sign in _ORDERS and kind in (Kind.NUMBER, Kind.TIME, Kind.DOCUMENT):
        bound = rank(_literal(comparison, kind, given))
        return lambda value: _ORDERS[sign](rank(value), bound)
    raise comparison.place.error(f"'{sign}' cannot compare '{name}' with {json.dumps(given)}")


def _literal(comparison: Comparison, kind: Kind, value: Any) -> Any:
    try:
        if kind in _TYPES and type(value) not in _TYPES[kind]:
            raise ValueError
        return timestamp(datetime.fromisoformat(value)) if kind is Kind.TIME else value
    except (ValueError, OverflowError):
        problem = f"'{comparison.field.name}' is {kind.value}, and {json.dumps(value)} is not"
        raise comparison.place.error(problem) from None


def _contains(value: Any, wanted: Any) -> bool:
    """A list equals any list of some of its items."""
    if isinstance(wanted, list) and isinstance(value, list):
        return all(any(_contains(item, each) for item in value) for each in wanted)
    if isinstance(wanted, dict) and isinstance(value, dict):
        return all(_contains(value.get(key, ABSENT), each) for key, each in wanted.items())
    return rank(value) == rank(wanted)


def _pattern(comparison: Comparison, source: Any) -> Callable[[Any], bool]:
    if not isinstance(source, str):
        raise comparison.place.error("a regular expression must be text in quotes")
    translated = regex.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[0]), source)
    try:
        pattern = regex.compile(translated, regex.DOTALL)
    except regex.error as error:
        raise comparison.place.error(f"this regular expression is wrong: {error}") from None

    def matches(value: Any) -> bool:
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        try:
            return pattern.search(text, timeout=_MOST_SECONDS_TO_MATCH) is not None
        except TimeoutError:
            raise comparison.place.error("this regular expression takes too long") from None

    return matches
