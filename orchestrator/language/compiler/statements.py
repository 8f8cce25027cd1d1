"""Resource declarations, defaults, overrides, collectors and arrows."""

from collections.abc import Callable
from typing import Any

from orchestrator.language import types
from orchestrator.language.compiler.collectors import Collector
from orchestrator.language.compiler.container import builder_of, container_of
from orchestrator.language.compiler.queries import read_query
from orchestrator.language.compiler.relationships import Arrow, Operand
from orchestrator.language.compiler.resources import AttributeValue, Reference, to_reference
from orchestrator.language.diagnostics import Code
from orchestrator.language.evaluation.dispatch import error_at, evaluate
from orchestrator.language.evaluation.scope import Scope
from orchestrator.language.syntax import nodes
from orchestrator.language.types.references import capitalise
from orchestrator.language.values import DEFAULT, PuppetError, flatten


def _settings(attributes: list[nodes.Attribute], scope: Scope) -> dict[str, AttributeValue]:
    settings = {}
    origin = container_of(scope).origin
    for attribute in attributes:
        name, value, token = attribute.name, evaluate(attribute.value, scope), attribute.token
        if name != "*" and name not in settings:
            settings[name] = AttributeValue(name, value, origin, token, attribute.appends)
            continue
        given = value if attribute.name == "*" else {attribute.name: value}
        if not isinstance(given, dict):
            raise error_at(token, f"'* =>' expects a Hash, got {types.label(given)}")
        for name, item in given.items():
            if not isinstance(name, str):
                raise error_at(token, f"An attribute's name cannot be {types.label(name)}")
            if name in settings:
                raise error_at(token, f"The attribute '{name}' has already been set")
            settings[name] = AttributeValue(name, item, origin, token, attribute.appends)
    return settings


def _type_name(node: nodes.Node, scope: Scope) -> str:
    # Puppet too refuses this only when it is reached, and stdlib has it in a branch.
    if type(node) in (nodes.Variable, nodes.Interpolation):
        hint = "Write Resource[$type] { 'title': ... }."
        raise error_at(node.token, "a resource's type cannot be a variable", hint)
    value = evaluate(node, scope)
    if isinstance(value, str):
        return value.removeprefix("::").lower()
    if isinstance(value, types.ResourceType) and value.type_name and value.title is None:
        return value.type_name.lower()
    if isinstance(value, types.ClassType) and value.class_name is None:
        return "class"
    raise PuppetError(f"Expected the name of a resource type, got {types.label(value)}")


def _declaration(node: nodes.Declaration, scope: Scope) -> list[Reference]:
    type_name = _type_name(node.type, scope)
    shared: dict[str, AttributeValue] | None = None
    bodies = []
    for body in node.bodies:
        titles = flatten([evaluate(body.title, scope)])
        settings = _settings(body.attributes, scope)
        for title in titles:
            if title is not DEFAULT:
                bodies.append((title, settings, body.token))
            elif shared is None:
                shared = settings
            else:
                raise error_at(body.token, "The title 'default' is used twice")
    return [
        builder_of(scope)
        .declare(
            type_name,
            title,
            shared | settings if shared else settings,
            scope,
            token,
            virtual=node.virtual,
            exported=node.exported,
        )
        .reference
        for title, settings, token in bodies
    ]


def _defaults(node: nodes.Defaults, scope: Scope) -> None:
    type_name = capitalise(_type_name(node.type, scope))
    if type_name == "Class":
        raise PuppetError("Classes cannot have resource defaults")
    defaults = container_of(scope).defaults.setdefault(type_name, {})
    for name, setting in _settings(node.attributes, scope).items():
        if name in defaults:
            message = f"Default already defined for {type_name} {{ {name} }}; cannot redefine"
            raise error_at(setting.token, message)
        defaults[name] = setting


def _override(node: nodes.Override, scope: Scope) -> Any:
    targets = evaluate(node.target, scope)
    settings = _settings(node.attributes, scope)
    for target in flatten([targets]):
        if not isinstance(target, types.ResourceType) or target.title is None:
            raise PuppetError(f"Only a resource can be overridden, not {types.label(target)}")
        builder_of(scope).override(target, settings, container_of(scope).origin, node.token)
    return targets


def _collector(node: nodes.Collector, scope: Scope) -> Collector:
    evaluator, name = scope.evaluator, node.type.lower()
    if name == "class":
        raise PuppetError("Classes cannot be collected")
    if evaluator.loader.resource_type(name) is None:
        raise evaluator.loader.not_found("resource type", name, node.token)
    settings = _settings(node.attributes, scope)
    query, builder = read_query(node.query, scope), builder_of(scope)
    collector = Collector(
        capitalise(name), query, settings, container_of(scope), node.token, node.exported
    )
    if not node.exported or not evaluator.settings.not_exported.isdisjoint(("*", name)):
        builder.collectors.append(collector)
    elif builder.importer:
        builder.collectors.append(collector)
        builder.importer.order(collector, query.fits_export, scope)
    else:  # As in a Puppet that has no PuppetDB, it collects nothing.
        evaluator.report(
            Code.MISSING_EXPORTS,
            f"The code collects exported {capitalise(name)} resources, "
            "and the store does not tell what all other hosts export",
            node.token,
            "A run finds that out.",
        )
    return collector


def _relationship(node: nodes.Relationship, scope: Scope) -> list[Operand]:
    left, right = _operands(node.left, scope), _operands(node.right, scope)
    sources, targets = (left, right) if node.operator[1] == ">" else (right, left)
    attribute = "notify" if "~" in node.operator else "before"
    builder_of(scope).arrows.append(Arrow(sources, targets, attribute, node.token))
    # An empty link does not break a chain.
    if len(right) == 1 and isinstance(right[0], Collector):
        right[0].when_empty = left
    return right or left


def _operands(node: nodes.Node, scope: Scope) -> list[Operand]:
    operands: dict[object, Operand] = {}
    for value in flatten([evaluate(node, scope)]):
        if isinstance(value, Collector):
            operands[value] = value
            continue
        if isinstance(value, str) and "[" in value:
            value = types.parse(value, scope.evaluator.find_type)
        reference = to_reference(value)
        if reference is None:
            message = f"Cannot form a relationship with {types.label(value)}"
            raise error_at(node.token, message, "Write a reference such as Class['name'].")
        operands[reference.ref] = reference
    return list(operands.values())


HANDLERS: dict[type[nodes.Node], Callable[[Any, Scope], Any]] = {
    nodes.Declaration: _declaration,
    nodes.Defaults: _defaults,
    nodes.Override: _override,
    nodes.Collector: _collector,
    nodes.Relationship: _relationship,
}
