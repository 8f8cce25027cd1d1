"""Declares and evaluates the things that hold code: classes, defined types and the node."""

from orchestrator.language.compiler.container import Container, builder_of, container_of
from orchestrator.language.compiler.resources import AttributeValue, OpenResource, reference_to
from orchestrator.language.evaluation.binding import bind_by_name
from orchestrator.language.evaluation.calls import CallSite
from orchestrator.language.evaluation.dispatch import Jump, error_at, evaluate
from orchestrator.language.evaluation.function import BreakSignal
from orchestrator.language.evaluation.loader import Origin
from orchestrator.language.evaluation.scope import UNSET, Scope
from orchestrator.language.formats.text import to_string
from orchestrator.language.host.node_matching import NodeNames
from orchestrator.language.resource_types import METAPARAMETERS
from orchestrator.language.stack import with_room
from orchestrator.language.syntax import nodes
from orchestrator.language.syntax.source import Token
from orchestrator.language.types.references import capitalise
from orchestrator.language.values import PuppetError


def find_class(name: str, scope: Scope, token: Token | None) -> Origin:
    """The class, with its chain of base classes resolved."""
    loader = scope.evaluator.loader
    chain: list[Origin] = []
    wanted: str | None = name.removeprefix("::").lower()
    while wanted is not None:
        origin = loader.puppet_class(wanted)
        if origin is None or origin.definition is None:
            raise loader.not_found("class", wanted, token)
        if origin in chain:
            raise error_at(token, f"The class '{wanted}' inherits from itself")
        if chain:
            chain[-1].base = origin
        chain.append(origin)
        wanted, token = origin.definition.parent, origin.definition.token
    return chain[0]


def include(names: list[str], scope: Scope, token: Token | None) -> list[OpenResource]:
    """All of the classes enter the catalog before the first is evaluated."""
    classes = [ensure_class(find_class(name, scope, token), scope, token) for name in names]
    for resource in classes:
        evaluate_container(resource)
    return classes


def ensure_class(origin: Origin, scope: Scope, token: Token | None) -> OpenResource:
    resource = builder_of(scope).resources.find_class(origin.name)
    if resource is None:
        title = capitalise(origin.name)
        resource = OpenResource("Class", title, "unknown", origin, origin, scope, token)
        if origin.base:
            ensure_class(origin.base, scope, token)
        builder_of(scope).add(resource, scope)
    return resource


def evaluate_container(resource: OpenResource) -> None:
    if resource.evaluated:
        return
    resource.evaluated = True
    resource.inherit_tags()
    origin = resource.schema
    assert isinstance(origin, Origin) and origin.definition
    try:
        scope = _open_scope(resource, origin)
        _bind_parameters(resource, origin.definition, scope)
        # As any variable, `$1` of the enclosing scope shows through.
        scope.captures = scope.outer.captures if scope.outer else None
        if resource.type == "Class":
            _enter_stage(resource, scope)
    except PuppetError as error:
        raise error_at(resource.token, str(error), error.hint) from None
    _run(origin.definition.body, scope)


def _run(body: nodes.Block, scope: Scope) -> None:
    try:
        with_room(evaluate, body, scope)
    except Jump:
        return
    except BreakSignal:
        raise error_at(body.token, "break() is called outside an iteration") from None


def _open_scope(resource: OpenResource, origin: Origin) -> Scope:
    assert resource.scope
    parent, evaluator, builder = (
        resource.scope,
        resource.scope.evaluator,
        builder_of(resource.scope),
    )
    base = None
    if origin.base:
        evaluate_container(ensure_class(origin.base, parent, resource.token))
        base = evaluator.class_scopes.get(origin.base.name)
        if base is None:
            raise PuppetError(f"{resource.ref} is declared before its base class can be evaluated")
        parent = base
    container = Container(builder, resource, origin, container_of(parent))
    scope = Scope(evaluator, container, base or parent.global_scope(), base=base)
    title = resource.title if resource.typed_title is None else resource.typed_title
    name = resource.get("name")
    if resource.type == "Class":
        title = title.lower()
        builder.add_class(origin.name)
        evaluator.class_scopes[origin.name] = scope
    scope.variables |= {"title": title, "name": title if name is None else name}
    if origin.module is not None:
        scope.variables["module_name"] = origin.module
    if (caller := container_of(parent).origin.module) is not None:
        scope.variables["caller_module_name"] = caller
    return scope


def _bind_parameters(resource: OpenResource, definition: nodes.Definition, scope: Scope) -> None:
    is_class = resource.type == "Class"
    for parameter in definition.parameters:
        if parameter.default is None and parameter.name in METAPARAMETERS:
            message = f"'{parameter.name}' is a metaparameter; choose another parameter name"
            raise error_at(parameter.token, message)
        if is_class and resource.get(parameter.name) is None:
            key = f"{definition.name}::{parameter.name}"
            value = scope.evaluator.data.value(key, CallSite(scope, parameter.token))
            # A null in the data gives way to the parameter's default.
            if value is not UNSET and (value is not None or parameter.default is None):
                resource.set(parameter.name, value, parameter.token)
    arguments = {name: each.value for name, each in resource.attributes.items() if name != "name"}
    defaulted = bind_by_name(resource.ref, definition.parameters, arguments, scope, METAPARAMETERS)
    attributes, origin = resource.attributes, resource.origin
    for name, value in defaulted.items():
        attributes[name] = AttributeValue(name, value, origin, None)
    if "tag" in defaulted:
        resource.put(attributes["tag"])


def _enter_stage(resource: OpenResource, scope: Scope) -> None:
    declarer = resource.container
    name = resource.get("stage") or (declarer and declarer.resource.get("stage")) or "main"
    resources = builder_of(scope).resources
    stage = resources.find(reference_to("Stage", to_string(name)))
    if stage is None:
        raise PuppetError(f"Could not find stage '{to_string(name)}' specified by {resource.ref}")
    if stage.title != "main" and resource.get("stage") is None:
        resource.set("stage", stage.title)
    resources.children[stage][resource] = None


def evaluate_node(host: str, top: Scope) -> None:
    evaluator, builder = top.evaluator, builder_of(top)
    definitions = evaluator.loader.node_definitions
    if not definitions:
        return
    names = [
        NodeNames(tuple(each.names), tuple(p.source for p in each.patterns), each.token.position)
        for each in definitions
    ]
    found = evaluator.host.match(names)
    if found is None:
        hint = "Add one for it, or 'node default { }'."
        raise error_at(definitions[0].token, f"No node definition matches '{host}'", hint)
    definition, title, captures = definitions[names.index(found.node)], found.title, found.captures
    origin = Origin(title, "")
    resource = OpenResource("Node", title, "unknown", origin, origin, top, evaluated=True)
    builder.add(resource, top)
    resource.inherit_tags()
    builder.add_class(title)
    scope = Scope(
        evaluator, Container(builder, resource, origin, container_of(top)), top, captures=captures
    )
    scope.variables |= {"title": title, "name": title}
    evaluator.node_scope = scope
    _run(definition.body, scope)
