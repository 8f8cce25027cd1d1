"""Gives parameters their arguments and defaults, and checks their types."""

from collections.abc import Mapping
from typing import Any

from orchestrator.errors import suggest
from orchestrator.language import types
from orchestrator.language.evaluation.constant_types import keep_if_constant, known_type
from orchestrator.language.evaluation.dispatch import error_at, evaluate
from orchestrator.language.evaluation.scope import PENDING, UNSET, Scope
from orchestrator.language.syntax import nodes
from orchestrator.language.values import Deferred, PuppetError, Type


def check_type(
    subject: str, declared: nodes.Node | None, value: Any, scope: Scope, *, by_name: bool = False
) -> None:
    if declared is not None:
        expected = _type_of(declared, scope)
        if not (types.fits_parameter(expected, value) if by_name else expected.is_instance(value)):
            raise PuppetError(f"{subject} {types.mismatch(expected, value)}")


def _type_of(declared: nodes.Node, scope: Scope) -> Type:
    expected = known_type(declared, scope)
    if expected is None:
        expected = evaluate(declared, scope)
        if not isinstance(expected, Type):
            raise error_at(declared.token, f"expected a type, got {types.label(expected)}")
        keep_if_constant(declared, expected, scope)
    return expected


def bind_by_position(
    owner: str, parameters: list[nodes.Parameter], arguments: list[Any], scope: Scope
) -> None:
    least = sum(each.default is None and not each.captures_rest for each in parameters)
    unbounded = bool(parameters) and parameters[-1].captures_rest
    if len(arguments) < least or (len(arguments) > len(parameters) and not unbounded):
        wanted = f"between {least} and {len(parameters)}" if least < len(parameters) else least
        wanted = f"at least {least}" if unbounded else wanted
        raise PuppetError(f"{owner} expects {wanted} argument(s), got {len(arguments)}")
    scope.variables |= {parameter.name: PENDING for parameter in parameters}
    for index, parameter in enumerate(parameters):
        if index < len(arguments):
            value = arguments[index:] if parameter.captures_rest else arguments[index]
        elif parameter.default is not None:
            value = evaluate(parameter.default, scope)
        elif parameter.captures_rest:
            value = []
        else:
            raise PuppetError(f"{owner} expects a value for parameter '{parameter.name}'")
        if parameter.captures_rest and not isinstance(value, list):
            value = [value]
        if declared := parameter.type:
            # The type of `*$rest` is that of each item, unless it is an Array.
            each = parameter.captures_rest and declared.token.value != "Array"
            for item in value if each else [value]:
                check_type(f"{owner} parameter '{parameter.name}'", declared, item, scope)
        scope.variables[parameter.name] = value


def bind_by_name(
    owner: str,
    parameters: list[nodes.Parameter],
    arguments: Mapping[str, Any],
    scope: Scope,
    also_allowed: frozenset[str] = frozenset(),
) -> dict[str, Any]:
    """Bind the arguments, where undef asks for the default. Returns the defaults that were used."""
    names = dict.fromkeys([parameter.name for parameter in parameters], PENDING)
    variables, built_in_types = scope.variables, scope.evaluator.built_in_types
    variables |= names
    for name, value in arguments.items():
        if name not in names and name not in also_allowed:
            hint = suggest(name, names)
            raise PuppetError(f"{owner}: has no parameter named '{name}'", hint=hint)
        variables[name] = value
    defaulted = {}
    for parameter in parameters:
        name, default = parameter.name, parameter.default
        value = arguments.get(name, UNSET)
        if default is not None and (value is None or value is UNSET):
            value = default.value if type(default) is nodes.Literal else evaluate(default, scope)
            variables[name] = defaulted[name] = value
            scope.captures = None
        elif value is UNSET:
            raise PuppetError(
                f"{owner}: expects a value for parameter '{name}'",
                hint=f"Pass {name} => ..., or give the parameter a default.",
            )
        # What a Deferred gives is known only on the target.
        if parameter.type is None or isinstance(value, Deferred):
            continue
        if not ((known := built_in_types.get(parameter.type)) and known.is_instance(value)):
            check_type(f"{owner}: parameter '{name}'", parameter.type, value, scope, by_name=True)
    return defaulted
