"""The rules that grammatical code must also keep. The parser applies them as it goes."""

import re
from collections.abc import Sequence
from itertools import zip_longest

from orchestrator.language.syntax import nodes
from orchestrator.language.syntax.nodes import Node
from orchestrator.language.syntax.source import Token
from orchestrator.language.values import PuppetError
from orchestrator.language.values.regexp import compile_pattern

_VARIABLE = re.compile(r"(?:::)?(?:[a-z]\w*::)*[a-z_]\w*|0|[1-9]\d*")
_PARAMETER = re.compile(r"[a-z_]\w*")
_DEFINITION_NAME = re.compile(r"[a-z]\w*(?:::[a-z]\w*)*", re.IGNORECASE)
_HOST_NAME = re.compile(r"[-\w.]+", re.ASCII)
_DATA_TYPES = frozenset({
    "any", "array", "boolean", "catalogentry", "collection", "data", "enum", "float", "hash",
    "integer", "numeric", "optional", "pattern", "regexp", "runtime", "scalar", "string",
    "struct", "tuple", "type", "variant",
})  # fmt: skip
_PLAIN_VALUES = (
    nodes.Literal, nodes.Default, nodes.Word, nodes.TypeName, nodes.Regex, nodes.Interpolation,
    nodes.Variable, nodes.Array, nodes.Hash, nodes.Splat, nodes.Access, nodes.Selector,
)  # fmt: skip


def check_variable(token: Token) -> None:
    if not _VARIABLE.fullmatch(token.value):
        raise token.error(
            f"'${token.value}' is not a valid variable name",
            "A name starts with a lower-case letter or an underscore.",
        )


def check_regex(token: Token) -> None:
    try:
        compile_pattern(token.value)
    except PuppetError as error:
        raise token.error(str(error), "Put a backslash before a literal ( ) [ * + or ?.") from None


def check_assignment(target: Node) -> None:
    if isinstance(target, nodes.Array):
        for item in target.items:
            check_assignment(item)
    elif isinstance(target, nodes.Access):
        raise target.token.error(
            "cannot assign to an element: values never change", "Build a new value with '+'."
        )
    elif not isinstance(target, nodes.Variable):
        raise target.token.error("only a variable can be assigned to", "Is a '$' missing?")
    elif target.name.isdigit():
        raise target.token.error(f"cannot assign to the match variable '${target.name}'")
    elif "::" in target.name:
        raise target.token.error(f"cannot assign to '${target.name}', which is in another scope")


def check_parameters(parameters: list[nodes.Parameter], owner: str) -> None:
    seen = set()
    for parameter in parameters:
        name, error = parameter.name, parameter.token.error
        if not _PARAMETER.fullmatch(name):
            raise error(f"'${name}' is not a valid parameter name")
        if name in seen:
            raise error(f"the parameter '${name}' is declared twice")
        seen.add(name)
        if name in ("name", "title") and owner in ("class", "define"):
            raise error(f"'${name}' is built into every {owner}", "Remove or rename it.")
        if parameter.captures_rest and owner not in ("lambda", "function"):
            raise error(f"a {owner} cannot have a parameter that captures the rest")
        if parameter.captures_rest and parameter is not parameters[-1]:
            raise error(f"'*${name}' must be the last parameter")
        if isinstance(parameter.default, nodes.Assignment):
            raise error("a parameter's default cannot be an assignment")


def check_attributes(attributes: list[nodes.Attribute], *, may_append: bool) -> None:
    seen = set()
    for attribute in attributes:
        if attribute.name in seen:
            raise attribute.token.error(f"the attribute '{attribute.name}' is set twice")
        seen.add(attribute.name)
        if attribute.appends and not may_append:
            raise attribute.token.error(
                "'+>' works only in an override or a collector", "Write '=>'."
            )


def check_options(options: list[tuple[list[Node], Node]]) -> None:
    defaults = [v for values, _ in options for v in values if isinstance(v, nodes.Default)]
    if len(defaults) > 1:
        raise defaults[1].token.error("there is already a 'default' option")


def check_query(query: Node) -> None:
    pending = [query]
    while pending:
        match node := pending.pop():
            case nodes.Binary(operator="and" | "or", left=left, right=right):
                pending += [left, right]
            case nodes.Binary(operator="==" | "!=", right=right):
                if isinstance(right, nodes.Array | nodes.Hash | nodes.Regex | nodes.Call):
                    raise right.token.error("a collector can compare only with a plain value")
            case _:
                raise node.token.error("a collector's query may use only ==, !=, 'and' and 'or'")


def check_definition_name(token: Token, name: str, keyword: str) -> None:
    if not _DEFINITION_NAME.fullmatch(name) or (keyword != "type" and token.kind == "TYPE"):
        raise token.error(
            f"'{name}' is not a valid name for a {keyword}",
            "Start with a lower-case letter, and use only letters, digits and underscores.",
        )
    if keyword in ("class", "define", "type") and name.lower() in _DATA_TYPES:
        raise token.error(f"'{name}' is the name of a built-in data type")


def check_host_name(token: Token, name: str) -> None:
    if not _HOST_NAME.fullmatch(name):
        raise token.error(
            f"'{name}' is not a valid node name", "To match many hosts, write node /pattern/."
        )


def check_effects(statements: list[Node], successors: list[Node]) -> None:
    """Refuse statements whose value is thrown away and which do nothing else."""
    for statement, successor in zip_longest(statements, successors):
        if _has_effect(statement):
            continue
        hint = "Is a comma, an operator or an assignment missing?"
        if isinstance(statement, nodes.Word):
            hint = f"To call a function, write {statement.name}(...)."
        elif isinstance(successor, nodes.Array):
            hint = "Remove the space before '['."
        raise statement.token.error("this expression has no effect", hint)


def _has_effect(node: Node | None) -> bool:
    match node:
        case nodes.Binary():
            return node.operator in ("=~", "!~")
        case nodes.Unary():
            return node.token.kind == "unless" and _has_effect(node.operand)
        case nodes.Block():
            return any(_has_effect(statement) for statement in node.statements)
        case nodes.If():
            parts = [part for branch in node.branches for part in branch]
            return any(_has_effect(part) for part in [*parts, node.otherwise])
        case nodes.Case():
            parts = [part for values, body in node.options for part in [*values, body]]
            return any(_has_effect(part) for part in [node.subject, *parts])
    return node is not None and not isinstance(node, _PLAIN_VALUES)


def check_placement(body: nodes.Block, definitions: Sequence[Node]) -> None:
    """Definitions belong at the top of a file; classes, defines and nodes also inside a class."""
    allowed = set(body.statements)
    for definition in definitions:
        if definition not in allowed:
            raise definition.token.error(
                f"a {definition.token.value} cannot be defined here",
                "Move it to the top level of the file.",
            )
        if isinstance(definition, nodes.Definition) and definition.keyword == "class":
            nestable = ("class", "define", "node")
            allowed.update(s for s in definition.body.statements if s.token.kind in nestable)
