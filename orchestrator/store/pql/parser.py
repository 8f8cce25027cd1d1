"""From the text of a PQL query to its tree."""

import json
from functools import cache
from typing import Any

import lark
from lark import Token, Tree

from orchestrator.store.pql import tree
from orchestrator.store.pql.tree import Place

# It takes any name for an entity or a function, so that one which orch lacks is refused by name.
_GRAMMAR = r"""
query: NAME [columns] "{" [any] clause* "}"
columns: "[" (_column ("," _column)*)? "]"
_column: NAME | function
function: NAME "(" ((NAME | TEXT) ("," TEXT)*)? ")"

?any: all (_OR all)*
?all: _term (_AND _term)*
_term: negation | "(" any ")" | comparison | null | among | membership | related
negation: "!" _term
comparison: NAME OPERATOR _literal
null: NAME _IS [NOT] _NULL
among: NAME _IN list
membership: (NAME | columns) _IN query
related: NAME "{" [any] "}"
_literal: TEXT | NUMBER | BOOLEAN | list
list: "[" (_literal ("," _literal)*)? "]"

clause: _GROUP _BY _column ("," _column)* -> group_by
      | _ORDER _BY order ("," order)* -> order_by
      | _LIMIT COUNT -> limit
      | _OFFSET COUNT -> offset
order: NAME [DIRECTION]

NAME: /\w+\??(\.("[^"]*"|match\(.*?\)|[^\s.",\[\]!<=>~(){}]+)(\[\d+\])*)*/
OPERATOR: /~>|[<>!]=|!~|[=~<>]/
TEXT: /"([^"\\]|\\.)*"|'([^'\\]|\\.)*'/s
NUMBER: /-?\d{1,40}(\.\d+([eE][-+]?\d+)?)?/
COUNT: /\d{1,18}/
BOOLEAN: /(true|false)\b/
DIRECTION: /(asc|desc)\b/
NOT: /not\b/
%ignore /\s+/
""" + "".join(
    f"_{word.upper()}.2: /{word}\\b/\n"
    for word in ("and", "or", "in", "is", "null", "group", "order", "by", "limit", "offset")
)
_EXPECTED = {
    "NAME": "a name",
    "OPERATOR": "an operator such as = or ~",
    "TEXT": "text in quotes",
    "NUMBER": "a number",
    "COUNT": "a number",
    "BOOLEAN": "true, false",
    "DIRECTION": "asc, desc",
    "$END": "its end",
}
_ADVICE = {
    "not": "Write 'not' as '!'.",
    "null": "Write 'is null' or 'is not null'.",
    "=": "Write '==' as '='.",
}


@cache
def _parser() -> lark.Lark:
    return lark.Lark(_GRAMMAR, start="query", parser="lalr")


def parse(text: str) -> tree.Query:
    try:
        return _Reader(text).query(_parser().parse(text))
    except lark.UnexpectedInput as error:
        raise _syntax_error(text, error) from None


def _syntax_error(text: str, error: Any) -> tree.QueryError:
    token = getattr(error, "token", None)
    offset = len(text) if token is not None and token.type == "$END" else error.pos_in_stream
    found = next(iter(text[offset:].split()), "")[:30]
    names = getattr(error, "accepts", None) or getattr(error, "allowed", None) or ()
    wanted = {_EXPECTED.get(name) or _spelling(name) for name in names}
    hint = (
        _ADVICE.get(found.rstrip("}"))
        or _ADVICE.get("".join(text[:offset].split()[-1:]).lstrip("{(") if found else "")
        or f"Expected {', '.join(sorted(wanted))}."
    )
    problem = f"the query cannot have '{found}' here" if found else "the query ends too soon"
    return Place(text, offset).error(problem, hint)


def _spelling(terminal: str) -> str:
    return "'" + _parser().get_terminal(terminal).pattern.value.removesuffix("\\b") + "'"


class _Reader:
    def __init__(self, text: str) -> None:
        self._text = text

    def query(self, node: Any) -> tree.Query:
        entity, columns, where, *clauses = node.children
        parts: dict[str, Any] = {}
        for clause in clauses:
            if clause.data == "group_by":
                parts["group_by"] = tuple(map(self._field, clause.children))
            elif clause.data == "order_by":
                pairs = (each.children for each in clause.children)
                parts["order_by"] = tuple((self._field(name), way == "desc") for name, way in pairs)
            else:
                parts[str(clause.data)] = int(clause.children[0])
        listed = tuple(map(self._column, columns.children)) if columns else ()
        return tree.Query(str(entity), self._place(entity), listed, self._condition(where), **parts)

    def _place(self, token: Token) -> Place:
        return Place(self._text, token.start_pos)

    def _field(self, node: Any) -> tree.Field:
        if isinstance(node, Tree):
            name: Any = node.children[0]
            raise self._place(name).error(f"the function '{name}' is not supported here")
        return tree.Field(str(node), self._place(node))

    def _column(self, node: Any) -> tree.Field | tree.Aggregate:
        if isinstance(node, Token):
            return self._field(node)
        name, *arguments = node.children
        argument = self._field(arguments[0]) if arguments else None
        return tree.Aggregate(str(name), argument, self._place(name))

    def _condition(self, node: Any) -> tree.Condition:
        if node is None:
            return tree.EVERYTHING
        first, *others = node.children
        match node.data:
            case "any" | "all":
                parts = tuple(map(self._condition, node.children))
                return tree.Junction(parts, node.data == "all")
            case "negation":
                return tree.Negation(self._condition(first))
            case "related":
                return tree.related(str(first), self._condition(others[0]), self._place(first))
            case "membership":
                fields = first.children if isinstance(first, Tree) else [first]
                return tree.Membership(tuple(map(self._field, fields)), self.query(others[0]))
            case "null":
                return tree.Comparison(
                    "null?", self._field(first), not others[0], self._place(first)
                )
            case "among":
                values = self._literal(others[0])
                return tree.Comparison("in", self._field(first), values, self._place(first))
        operator, value = others
        test = tree.Comparison(
            operator.lstrip("!"), self._field(first), self._literal(value), self._place(operator)
        )
        return tree.Negation(test) if operator.startswith("!") else test

    def _literal(self, node: Any) -> Any:
        if isinstance(node, Tree):
            return list(map(self._literal, node.children))
        if node.type == "NUMBER":
            return float(node) if "." in node else int(node)
        if node.startswith("'"):
            return node[1:-1].replace("\\'", "'")
        try:
            return json.loads(node, strict=False)
        except ValueError:
            hint = "Double each backslash, or use single quotes."
            raise self._place(node).error("this text has an unknown escape", hint) from None
