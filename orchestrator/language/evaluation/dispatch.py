"""The one entry to evaluation, and the errors and jumps that pass through it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, TypeVar

from orchestrator.errors import InputError
from orchestrator.language.limits import check_count
from orchestrator.language.syntax import nodes
from orchestrator.language.syntax.source import Token
from orchestrator.language.values import PuppetError, ValueIterator

if TYPE_CHECKING:
    from orchestrator.language.evaluation.scope import Scope


class CompileError(InputError):
    kind = "orch/compile-error"


def error_at(token: Token | None, message: str, hint: str | None = None) -> CompileError:
    if token is None:
        return CompileError(message, hint=hint)
    advice = "\n".join(filter(None, [token.source.excerpt(token.offset), hint]))
    return CompileError(message, token.position, hint=advice)


class Jump(Exception):
    """Leaves a body early, with a value."""

    def __init__(self, value: Any, token: Token | None) -> None:
        self.value = value
        self.token = token


class Next(Jump):
    """Raised by `next()`: leaves the innermost lambda, function, class or defined type."""


class Return(Jump):
    """Raised by `return()`: as `next()`, but passes through lambdas."""


_Handler = TypeVar("_Handler", bound=Callable[..., Any])
_HANDLERS: dict[type[nodes.Node], Callable[[Any, Scope], Any]] = {}


def evaluates(*kinds: type[nodes.Node]) -> Callable[[_Handler], _Handler]:
    def register(handler: _Handler) -> _Handler:
        _HANDLERS.update(dict.fromkeys(kinds, handler))
        return handler

    return register


def evaluate(node: nodes.Node, scope: Scope) -> Any:
    try:
        return _HANDLERS[type(node)](node, scope)
    except PuppetError as error:
        raise error_at(node.token, str(error), error.hint) from None
    except (OverflowError, MemoryError):
        raise error_at(node.token, "a number or a value here is too large") from None
    except RecursionError:
        raise error_at(
            node.token, "the code is nested too deeply", "Does a function call itself without end?"
        ) from None


def evaluate_all(items: Iterable[nodes.Node], scope: Scope) -> list[Any]:
    """The values of a list of expressions, with each `*splat` unfolded."""
    values = []
    for item in items:
        if type(item) is nodes.Splat:
            values += evaluate(item, scope)
            check_count(len(values))
        else:
            values.append(evaluate(item, scope))
    return values


def as_list(value: Any) -> list[Any]:
    if isinstance(value, dict):
        return [list(pair) for pair in value.items()]
    return list(value) if isinstance(value, list | ValueIterator) else [value]
