"""Literals, variables, assignment and conditionals."""

import itertools
from typing import Any

from orchestrator.language import types, values
from orchestrator.language.diagnostics import Code
from orchestrator.language.evaluation.dispatch import as_list, evaluate, evaluate_all, evaluates
from orchestrator.language.evaluation.scope import PENDING, UNSET, Scope
from orchestrator.language.formats.text import to_string
from orchestrator.language.host.inputs import Keys
from orchestrator.language.limits import check_length, joined
from orchestrator.language.secret_flow import Derivation, followed_text, shown_text
from orchestrator.language.stack import with_room
from orchestrator.language.syntax import nodes
from orchestrator.language.syntax.embedded import check_syntax
from orchestrator.language.values import DEFAULT, ByteString, PuppetError, Regexp, Type
from orchestrator.language.values.marks import is_marked, marked
from orchestrator.language.values.watched import note_listed
from orchestrator.secrecy import concatenated
from orchestrator.suspects import is_name_of_secret, suspects_in


@evaluates(nodes.Literal)
def _literal(node: nodes.Literal, scope: Scope) -> Any:
    return node.value


@evaluates(nodes.Word)
def _word(node: nodes.Word, scope: Scope) -> str:
    return node.name


def written_string(node: nodes.Node) -> str | None:
    """The string, if the node is nothing but one."""
    if type(node) is nodes.Literal and type(node.value) is str:
        return node.value
    return node.name if type(node) is nodes.Word else None


@evaluates(nodes.Default)
def _default(node: nodes.Default, scope: Scope) -> Any:
    return DEFAULT


@evaluates(nodes.Regex)
def _regex(node: nodes.Regex, scope: Scope) -> Regexp:
    return Regexp(node.source)


@evaluates(nodes.TypeName)
def _type_name(node: nodes.TypeName, scope: Scope) -> Type:
    found = scope.evaluator.find_type(node.name)
    if found is None:
        raise scope.evaluator.loader.not_found("type", node.name, node.token)
    return found


@evaluates(nodes.Interpolation)
def _interpolation(node: nodes.Interpolation, scope: Scope) -> str:
    found, length, is_plain = [], 0, not node.token.syntax
    for part in node.parts:
        value = part if isinstance(part, str) else evaluate(part, scope)
        found.append(value)
        if type(value) is str:
            length += len(value)
        else:
            is_plain = False
    if is_plain:
        check_length(length)
        return "".join(found)
    secrets = scope.evaluator.secrets
    parts = list(map(followed_text if secrets else to_string, found))
    text = joined(parts)
    # Ruby gives joined ASCII text the encoding of its first part.
    if isinstance(next(filter(None, parts), ""), ByteString) and text.isascii():
        text = ByteString(text)
    if node.token.syntax:
        check_syntax(text, node.token.syntax, node.token)
    if secrets and any(map(is_marked, parts)):
        return marked(text) if isinstance(text, ByteString) else concatenated(parts)
    return text


@evaluates(nodes.Variable)
def read_variable(node: nodes.Variable, scope: Scope, keys: Keys = ()) -> Any:
    scope.evaluator.host.reader = node.token
    value = scope.variables.get(node.name, PENDING)
    if value is not PENDING:
        return value
    value = scope.lookup(node.name, keys)
    if value is UNSET:
        scope.evaluator.report_unknown_variable(node.name, node.token, scope.suggest(node.name))
        return None
    return value


@evaluates(nodes.Array)
def _array(node: nodes.Array, scope: Scope) -> list[Any]:
    return evaluate_all(node.items, scope)


def is_written_twice(key: nodes.Node, within: nodes.Hash) -> bool:
    def literal(node: nodes.Node) -> tuple[type, object] | None:
        if isinstance(node, nodes.Word):
            return str, node.name
        return (type(node.value), node.value) if isinstance(node, nodes.Literal) else None

    earlier = itertools.takewhile(lambda pair: pair[0] is not key, within.pairs)
    return literal(key) is not None and any(literal(each) == literal(key) for each, _ in earlier)


@evaluates(nodes.Hash)
def _hash(node: nodes.Hash, scope: Scope) -> dict[Any, Any]:
    result = {}
    for key_node, value in node.pairs:
        key = values.hash_key(evaluate(key_node, scope))
        # Puppet minds only keys that are written out twice, and not those that turn out equal.
        if key in result and is_written_twice(key_node, node):
            text = f"The key '{to_string(key)}' is declared more than once"
            scope.evaluator.report(Code.DUPLICATE_KEY, text, key_node.token)
        result[key] = evaluate(value, scope)
    return result


@evaluates(nodes.Splat)
def _splat(node: nodes.Splat, scope: Scope) -> list[Any]:
    value = evaluate(node.operand, scope)
    note_listed(value)
    return [] if value is None else as_list(value)


@evaluates(nodes.Block)
def _block(node: nodes.Block, scope: Scope) -> Any:
    value = None
    for statement in node.statements:
        value = evaluate(statement, scope)
    return value


@evaluates(nodes.Definition, nodes.NodeDefinition, nodes.TypeAlias)
def _definition(node: nodes.Node, scope: Scope) -> None:
    """The loader has taken it in already."""


@evaluates(nodes.Apply)
def _apply(node: nodes.Apply, scope: Scope) -> Any:
    return scope.evaluator.dialect.apply_block(node, scope)


@evaluates(nodes.Declaration, nodes.Defaults, nodes.Override, nodes.Collector, nodes.Relationship)
def _about_resources(node: nodes.Node, scope: Scope) -> Any:
    return with_room(scope.evaluator.resources.evaluate, node, scope)


@evaluates(nodes.Assignment)
def _assignment(node: nodes.Assignment, scope: Scope) -> Any:
    value = evaluate(node.value, scope)
    _assign(node.target, value, scope)
    return value


def _assign(target: nodes.Node, value: Any, scope: Scope) -> None:
    if isinstance(target, nodes.Variable):
        scope.assign(target.name, value)
        if is_name_of_secret(target.name):
            scope.evaluator.secrets.suspects |= suspects_in(value, is_secret=True)
        return
    assert isinstance(target, nodes.Array)
    if isinstance(value, dict | types.ClassType):
        parts = [_named_part(item, value, scope) for item in target.items]
    else:
        parts = as_list(value)
    if len(parts) != len(target.items):
        raise PuppetError(f"Cannot assign {len(parts)} values to {len(target.items)} variables")
    for item, part in zip(target.items, parts, strict=True):
        _assign(item, part, scope)


def _named_part(target: nodes.Node, source: dict[Any, Any] | types.ClassType, scope: Scope) -> Any:
    if not isinstance(target, nodes.Variable):
        raise PuppetError("Only a flat list of variables can be assigned by name")
    if isinstance(source, dict):
        value = source.get(target.name, UNSET)
    else:
        value = scope.lookup(f"{source.class_name}::{target.name}")
    if value is UNSET:
        raise PuppetError(f"No value for required key '{target.name}' in assignment to variables")
    return value


@evaluates(nodes.If)
def _if(node: nodes.If, scope: Scope) -> Any:
    captures = scope.captures
    try:
        for test, body in node.branches:
            if (outcome := evaluate(test, scope)) is not None and outcome is not False:
                return evaluate(body, scope)
        return evaluate(node.otherwise, scope) if node.otherwise else None
    finally:
        scope.captures = captures


@evaluates(nodes.Case, nodes.Selector)
def _choice(node: nodes.Case | nodes.Selector, scope: Scope) -> Any:
    captures = scope.captures
    try:
        subject = evaluate(node.subject, scope)
        fallback = None
        for options, body in node.options:
            for option in options:
                if isinstance(option, nodes.Default):
                    fallback = body
                    continue
                for candidate in evaluate_all((option,), scope):
                    matched = values.case_matches(subject, candidate)
                    if matched and note_match(matched, subject, scope):
                        return evaluate(body, scope)
        if fallback is None and isinstance(node, nodes.Selector):
            raise PuppetError(
                f"No matching entry for selector parameter with value '{shown_text(subject)}'",
                hint="Add an entry for it, or one for 'default'.",
            )
        return evaluate(fallback, scope) if fallback else None
    finally:
        scope.captures = captures


def note_match(matched: values.Matched, subject: Any, scope: Scope) -> bool:
    """Make a regular expression's captures the scope's `$0`, `$1`..."""
    if isinstance(matched, list):
        scope.captures = Derivation(scope.evaluator.secrets, subject).made(matched)
    return bool(matched)
