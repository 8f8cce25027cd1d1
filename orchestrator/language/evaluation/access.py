"""The `[]` operator: on strings, arrays, hashes, types and resources."""

from typing import Any

from orchestrator.language import types, values
from orchestrator.language.evaluation.calls import CallSite
from orchestrator.language.evaluation.constant_types import keep_if_constant, known_type
from orchestrator.language.evaluation.dispatch import error_at, evaluate, evaluate_all, evaluates
from orchestrator.language.evaluation.expressions import read_variable, written_string
from orchestrator.language.evaluation.scope import Scope
from orchestrator.language.host.inputs import Keys
from orchestrator.language.secret_flow import Derivation
from orchestrator.language.syntax import nodes
from orchestrator.language.values import PuppetError, Type
from orchestrator.language.values.marks import is_marked
from orchestrator.suspects import is_name_of_secret, suspects_in


@evaluates(nodes.Access)
def _access(node: nodes.Access, scope: Scope, onward: Keys = ()) -> Any:
    """`onward` are the keys that will be taken from the result."""
    if type(node.target) is nodes.TypeName:
        return _with_parameters(node, scope)
    written = written_string(node.keys[0]) if len(node.keys) == 1 else None
    if written is None:
        target = evaluate(node.target, scope)
    else:
        target = _evaluate_for(node.target, scope, (written, *onward))
    if written is not None and isinstance(target, dict):
        if is_name_of_secret(written):
            scope.evaluator.secrets.suspects |= suspects_in(target.get(written), is_secret=True)
        return target.get(written)
    return _take(node, target, evaluate_all(node.keys, scope), scope)


def _with_parameters(node: nodes.Access, scope: Scope) -> Any:
    if known := known_type(node, scope):
        return known
    kind, keys = evaluate(node.target, scope), evaluate_all(node.keys, scope)
    if type(kind) is types.ResourceType and kind.type_name and kind.title is None:
        return types.parameterize(kind, keys)
    value = _take(node, kind, keys, scope)
    keep_if_constant(node, value, scope)
    return value


def _take(node: nodes.Access, target: Any, keys: list[Any], scope: Scope) -> Any:
    if isinstance(target, dict):
        found = [target.get(values.hash_key(key)) for key in keys]
        return found[0] if len(keys) == 1 else [item for item in found if item is not None]
    if isinstance(target, str) and is_marked(target):
        piece = _slice(target, values.flatten(keys))
        return Derivation(scope.evaluator.secrets, target).made(piece)
    if isinstance(target, (list, str)):
        return _slice(target, values.flatten(keys))
    if isinstance(target, types.ResourceType) and target.title is not None:
        return _attributes(target, keys, scope)
    if isinstance(target, types.ClassType) and target.class_name is not None:
        return _attributes(target, keys, scope)
    if isinstance(target, Type):
        return types.parameterize(target, keys)
    if isinstance(target, values.Binary):
        piece = values.Binary(_slice(target.data, keys))
        return Derivation(scope.evaluator.secrets, target).made(piece)
    if isinstance(target, values.ObjectValue) and (method := target.method("[]")):
        return method(CallSite(scope, node.token), [target, *keys], None)
    hint = "Use dig() or get() where a value may be missing." if target is None else None
    raise error_at(node.token, f"Operator '[]' is not applicable to {types.label(target)}", hint)


def _evaluate_for(node: nodes.Node, scope: Scope, keys: Keys) -> Any:
    """So that `$facts['os']['name']` counts as a read of one fact, and not of all."""
    try:
        if type(node) is nodes.Variable:
            return read_variable(node, scope, keys)
        if type(node) is nodes.Access:
            return _access(node, scope, keys)
    except PuppetError as error:
        raise error_at(node.token, str(error), error.hint) from None
    return evaluate(node, scope)


def _slice(target: list[Any] | str | bytes, keys: list[Any]) -> Any:
    if not 1 <= len(keys) <= 2:
        raise PuppetError(f"'[]' takes an index and an optional count, got {len(keys)} values")
    for key in keys:
        if not values.is_integer(key):
            raise PuppetError(f"An index must be an Integer, got {types.label(key)}")
    start = keys[0] + len(target) if keys[0] < 0 else keys[0]
    if len(keys) == 1 and isinstance(target, list):
        return target[start] if 0 <= start < len(target) else None
    count = keys[1] if len(keys) == 2 else 1
    end = start + count if count >= 0 else len(target) + count + 1
    return target[max(start, 0) : max(end, 0)]


def _attributes(
    reference: types.ResourceType | types.ClassType, keys: list[Any], scope: Scope
) -> Any:
    found = scope.evaluator.resources.attributes(reference, values.flatten(keys))
    return found[0] if len(found) == 1 else found
