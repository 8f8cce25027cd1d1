"""Unary and binary operators."""

import math
import operator
import re
from collections.abc import Callable
from typing import Any
from urllib.parse import urljoin

from orchestrator.language import limits, types, values
from orchestrator.language.diagnostics import Code
from orchestrator.language.evaluation.dispatch import as_list, evaluate, evaluates
from orchestrator.language.evaluation.expressions import note_match
from orchestrator.language.evaluation.scope import Scope
from orchestrator.language.secret_flow import remember
from orchestrator.language.stack import with_room
from orchestrator.language.syntax import nodes
from orchestrator.language.values import PuppetError, is_true
from orchestrator.language.values.marks import is_marked, marked
from orchestrator.language.values.uri import URI
from orchestrator.language.values.watched import WatchedHash, note_listed

_NUMERIC_TEXT = re.compile(
    r"\s*([-+]?)\s*(?:(0[xX][0-9a-fA-F]+)|(0[0-7]*)|([1-9]\d{0,30})"
    r"|(\d+(?:\.\d+(?:[eE]-?\d+)?|[eE]-?\d+)))\s*"
)


def _shift(number: int, places: int) -> int:
    # Beyond 64 places any number but zero overflows, so nothing larger need be built.
    return number << min(places, 65) if places >= 0 else number >> -places


_ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": lambda a, b: a // b if isinstance(a, int) and isinstance(b, int) else a / b,
    "%": operator.mod,
    "<<": _shift,
    ">>": lambda number, places: _shift(number, -places),
}


@evaluates(nodes.Unary)
def _unary(node: nodes.Unary, scope: Scope) -> Any:
    value = evaluate(node.operand, scope)
    if node.operator == "!":
        return not is_true(value)
    return _followed(_arithmetic("*", _operand(value, node, scope), -1), scope, value)


@evaluates(nodes.Binary)
def _binary(node: nodes.Binary, scope: Scope) -> Any:
    mark = node.operator
    is_chain = type(node.left) is nodes.Binary
    left = with_room(evaluate, node.left, scope) if is_chain else evaluate(node.left, scope)
    if mark == "and":
        return is_true(left) and is_true(evaluate(node.right, scope))
    if mark == "or":
        return is_true(left) or is_true(evaluate(node.right, scope))
    right = evaluate(node.right, scope)
    if mark in ("==", "!="):
        return values.equals(left, right) == (mark == "==")
    if mark in ("=~", "!~"):
        return note_match(values.matches(left, right), left, scope) == (mark == "=~")
    if mark == "in":
        if type(right) is WatchedHash and isinstance(left, str):
            right.note_key(left.lower())
        else:
            note_listed(right)
        return note_match(values.is_in(left, right), right, scope)
    if mark not in _ARITHMETIC:
        return values.relate(mark, left, right)
    note_listed(left, right)
    if isinstance(left, list) and mark in ("+", "-", "<<"):
        return limits.sized(_on_array(mark, left, right))
    if isinstance(left, dict) and mark in ("+", "-"):
        return _on_hash(mark, left, right)
    if isinstance(left, URI) and mark == "+" and isinstance(right, URI | str):
        try:
            return _followed(URI.parse(urljoin(str(left), str(right))), scope, left, right)
        except ValueError as error:
            raise PuppetError(f"Cannot add this to a URI: {error}") from None
    result = _arithmetic(mark, _operand(left, node, scope), _operand(right, node, scope))
    return _followed(result, scope, left, right)


def _followed(result: Any, scope: Scope, *operands: Any) -> Any:
    if not any(map(is_marked, operands)):
        return result
    secret = marked(result)
    remember(secret, scope.evaluator.secrets)
    return secret


def _on_array(mark: str, left: list[Any], right: Any) -> list[Any]:
    if mark == "<<":
        return [*left, right]
    if mark == "+":
        return left + as_list(right)
    unwanted = set(map(values.fingerprint, as_list(right)))
    return [item for item in left if values.fingerprint(item) not in unwanted]


def _on_hash(mark: str, left: dict[Any, Any], right: Any) -> dict[Any, Any]:
    if mark == "-":
        keys = right if isinstance(right, list | dict) else [right]
        unwanted = set(map(values.fingerprint, keys))
        return {key: item for key, item in left.items() if values.fingerprint(key) not in unwanted}
    if isinstance(right, dict):
        return left | right
    if not isinstance(right, list):
        raise PuppetError(f"Cannot add {types.label(right)} to a Hash")
    if not all(isinstance(pair, list) and len(pair) == 2 for pair in right):
        if len(right) % 2:
            raise PuppetError("Cannot add an Array with an odd number of items to a Hash")
        right = zip(right[::2], right[1::2], strict=True)
    return left | {values.hash_key(key): item for key, item in right}


def _operand(value: Any, node: nodes.Unary | nodes.Binary, scope: Scope) -> Any:
    if values.is_number(value) or isinstance(value, values.Ordered):
        return value
    if not isinstance(value, str):
        raise PuppetError(f"Operator '{node.operator}' is not applicable to {types.label(value)}")
    match = _NUMERIC_TEXT.fullmatch(value)
    if match is None:
        raise PuppetError(f"The value '{value}' cannot be converted to Numeric")
    sign, hexadecimal, octal, decimal, fraction = match.groups()
    number: float
    if fraction:
        number = float(sign + fraction)
    else:
        number = int(sign + (hexadecimal or octal or decimal), 8 if octal else 0)
    text = f"The string '{value}' was automatically coerced to the numerical value {number}"
    scope.evaluator.report(Code.NUMERIC_COERCION, text, node.token)
    return number


def _arithmetic(mark: str, left: Any, right: Any) -> Any:
    if mark in ("%", "<<", ">>") and (isinstance(left, float) or isinstance(right, float)):
        raise PuppetError(f"Operator '{mark}' is not applicable to a Float")
    try:
        result = _ARITHMETIC[mark](left, right)
    except ZeroDivisionError:
        raise PuppetError("Division by 0") from None
    except TypeError:
        raise PuppetError(
            f"Operator '{mark}' is not applicable to {types.label(left)} and {types.label(right)}"
        ) from None
    if isinstance(result, int) and not values.MIN_INTEGER <= result <= values.MAX_INTEGER:
        raise PuppetError(f"The result of '{mark}' does not fit in a 64-bit Integer")
    if isinstance(result, float) and not math.isfinite(result):
        raise PuppetError(f"The result of '{mark}' is too large for a Float")
    return result
