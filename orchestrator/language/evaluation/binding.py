"""Gives parameters their arguments and defaults, and checks their types."""

from collections.abc import Mapping
from typing import Any

from orchestrator.errors import suggest
from orchestrator.language import types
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
    evaluator = scope.evaluator
    for_all_hosts, key = (
        evaluator.loader.modules.built_in_types,
        (declared, type(evaluator.dialect)),
    )
    expected = evaluator.declared_types.get(declared) or for_all_hosts.get(key)
    if expected is None:
        expected = evaluate(declared, scope)
        if not isinstance(expected, Type):
            raise error_at(declared.token, f"expected a type, got {types.label(expected)}")
        if (names := _names_in(declared)) is not None:
            evaluator.declared_types[declared] = expected
            # An alias belongs to the evaluation that resolves it.
            if all(types.by_name(name) and not evaluator.dialect.find_type(name) for name in names):
                for_all_hosts[key] = expected
    return expected


def _names_in(node: nodes.Node) -> list[str] | None:
    """The types that a constant expression names. None if it is not constant."""
    if isinstance(node, nodes.TypeName):
        return [node.name]
    if isinstance(node, nodes.Literal | nodes.Word | nodes.Regex | nodes.Default):
        return []
    if not isinstance(node, nodes.Access):
        return None
    parts = [_names_in(part) for part in (node.target, *node.keys)]
    names = [name for part in parts for name in part or ()]
    # `Resource[file, x][mode]` reads the catalog.
    return None if None in parts or not isinstance(node.target, nodes.TypeName) else names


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
    names = {parameter.name for parameter in parameters}
    scope.variables |= dict.fromkeys(names, PENDING)
    for name, value in arguments.items():
        if name not in names and name not in also_allowed:
            hint = suggest(name, names)
            raise PuppetError(f"{owner}: has no parameter named '{name}'", hint=hint)
        scope.variables[name] = value
    defaulted = {}
    for parameter in parameters:
        name = parameter.name
        value = arguments.get(name, UNSET)
        if parameter.default is not None and (value is None or value is UNSET):
            value = defaulted[name] = evaluate(parameter.default, scope)
            scope.variables[name] = value
            scope.captures = None
        elif value is UNSET:
            raise PuppetError(
                f"{owner}: expects a value for parameter '{name}'",
                hint=f"Pass {name} => ..., or give the parameter a default.",
            )
        # What a Deferred gives is known only on the target.
        if not isinstance(value, Deferred):
            check_type(f"{owner}: parameter '{name}'", parameter.type, value, scope, by_name=True)
    return defaulted
