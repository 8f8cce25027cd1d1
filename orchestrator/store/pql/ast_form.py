"""From the nested arrays of PuppetDB's AST form, which modules pass, to a query's tree."""

import json
from dataclasses import replace
from typing import Any

from orchestrator.store.pql import tree
from orchestrator.store.pql.tree import Place

_COMPARISONS = ("=", "~", "~>", "<", "<=", ">", ">=", "null?")


def read(clause: Any) -> tree.Query:
    match clause:
        case ["from", str(entity), *parts]:
            return _query(entity, parts, _place(clause))
    raise _place(clause).error("a query must be PQL, or an array that begins with 'from'")


def _place(clause: Any) -> Place:
    return Place(json.dumps(clause, default=str))


def _query(entity: str, parts: list[Any], place: Place) -> tree.Query:
    query = tree.Query(entity.replace("-", "_"), place)
    for part in parts:
        query = _with(query, part)
    return query


def _with(query: tree.Query, clause: Any) -> tree.Query:
    place = _place(clause)
    match clause:
        case ["extract", columns, *parts]:
            for part in parts:
                query = _with(query, part)
            return replace(query, columns=_columns(columns, place))
        case ["group_by", *names]:
            return replace(query, group_by=tuple(_field(name, place) for name in names))
        case ["order_by", list(keys)]:
            return replace(query, order_by=tuple(_order(key, place) for key in keys))
        case ["limit", int(count)] if count >= 0:
            return replace(query, limit=count)
        case ["offset", int(count)] if count >= 0:
            return replace(query, offset=count)
    return query if clause is None else replace(query, where=_condition(clause))


def _columns(given: Any, place: Place) -> tuple[tree.Field | tree.Aggregate, ...]:
    def column(each: Any) -> tree.Field | tree.Aggregate:
        match each:
            case ["function", str(name), *arguments]:
                return tree.Aggregate(
                    name, _field(arguments[0], place) if arguments else None, place
                )
        return _field(each, place)

    is_list = isinstance(given, list) and given[:1] != ["function"]
    return tuple(map(column, given if is_list else [given]))


def _order(key: Any, place: Place) -> tuple[tree.Field, bool]:
    match key:
        case [name] | [name, "asc"]:
            return _field(name, place), False
        case [name, "desc"]:
            return _field(name, place), True
    return _field(key, place), False


def _field(name: Any, place: Place) -> tree.Field:
    match name:
        case str():
            return tree.Field(name, place)
        case ["parameter", str(parameter)]:
            return tree.Field(f'parameters."{parameter}"', place)
    raise place.error(f"{json.dumps(name, default=str)} is not supported as a field")


def _condition(clause: Any) -> tree.Condition:
    place = _place(clause)
    match clause:
        case ["and" | "or" as word, *parts] if parts:
            return tree.Junction(tuple(map(_condition, parts)), word == "and")
        case ["not", part]:
            return tree.Negation(_condition(part))
        case ["subquery", str(entity), *parts] if len(parts) < 2:
            return tree.related(entity, _condition(parts[0]) if parts else tree.EVERYTHING, place)
        case ["=", ["node", "active"], bool(is_active)]:
            return _condition(["=", "node_state", "active" if is_active else "inactive"])
        case [operator, ["fact", str(name)], value]:
            return tree.related(
                "inventory", _condition([operator, f'facts."{name}"', value]), place
            )
        case ["in", name, ["array", list(values)]]:
            return tree.Comparison("in", _field(name, place), values, place)
        case ["in", names, subquery]:
            listed = names if isinstance(names, list) else [names]
            return tree.Membership(tuple(_field(it, place) for it in listed), _subquery(subquery))
        case [operator, name, value] if operator in _COMPARISONS:
            return tree.Comparison(operator, _field(name, place), value, place)
        case [str(operator), *_]:
            raise place.error(f"the operator '{operator}' is not supported in this form")
    raise place.error("a condition must be an array that begins with an operator")


def _subquery(clause: Any) -> tree.Query:
    match clause:
        case ["extract", columns, [str(select), *parts]] if select.startswith(
            ("select_", "select-")
        ):
            return _query(select[len("select_") :], [["extract", columns, *parts]], _place(clause))
    return read(clause)
