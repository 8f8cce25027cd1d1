"""Functions that add to the catalog or ask about it."""

from typing import Any

from orchestrator.language import types
from orchestrator.language.compiler import bodies
from orchestrator.language.compiler.container import Container, builder_of, container_of
from orchestrator.language.compiler.resources import (
    AttributeValue,
    OpenResource,
    Reference,
    reference_to,
    to_reference,
)
from orchestrator.language.evaluation.calls import CallSite
from orchestrator.language.evaluation.scope import UNSET
from orchestrator.language.formats.text import to_string
from orchestrator.language.functions.registry import function, port, stdlib_function
from orchestrator.language.types.references import capitalise
from orchestrator.language.values import PuppetError, flatten, hash_key, identical


def _class_name(value: Any) -> str:
    if isinstance(value, types.ClassType) and value.class_name:
        return value.class_name
    if isinstance(value, str) and value:
        return value
    got = "an empty string" if value == "" else types.label(value)
    raise PuppetError(f"Cannot use {got} as a class name")


def _include(site: CallSite, names: tuple[Any, ...]) -> list[OpenResource]:
    container_of(site.scope)  # A plan is refused before any class is looked for.
    return bodies.include(list(map(_class_name, flatten(names))), site.scope, site.token)


@function("include", "Any, Any*", context=True, pure=True)
def include(site: CallSite, *names: Any) -> list[Reference]:
    return [resource.reference for resource in _include(site, names)]


@function("contain", "Any, Any*", context=True, pure=True)
def contain(site: CallSite, *names: Any) -> list[Reference]:
    classes = _include(site, names)
    children = builder_of(site.scope).resources.children[container_of(site.scope).resource]
    children.update(dict.fromkeys(classes))
    return [resource.reference for resource in classes]


@function("require", "Any, Any*", context=True, pure=True)
def require(site: CallSite, *names: Any) -> list[Reference]:
    references = [resource.reference for resource in _include(site, names)]
    container = container_of(site.scope).resource
    container.set("require", flatten([container.get("require"), references]), site.token)
    return references


def _reference(value: Any) -> Reference:
    reference = to_reference(value)
    if reference is None:
        raise PuppetError(f"'{to_string(value)}' is not a resource reference")
    return reference


@function("realize", "Any, Any*", context=True, pure=True)
def realize(site: CallSite, *references: Any) -> None:
    builder_of(site.scope).to_realize += [(_reference(r), site.token) for r in flatten(references)]


@function("tag", context=True, pure=True)
def tag(site: CallSite, *tags: Any) -> None:
    container_of(site.scope).resource.add_tags(tags, site.token)


@function("tagged", context=True, pure=True)
def tagged(site: CallSite, *tags: Any) -> bool:
    return all(builder_of(site.scope).is_tagged(to_string(t).lower(), site.scope) for t in tags)


@function("defined", "Variant[String, Type], Variant[String, Type]*", context=True, pure=True)
def defined(site: CallSite, *things: Any) -> bool:
    return any(_is_defined(site, thing) for thing in things)


def _is_defined(site: CallSite, thing: Any) -> bool:
    loader = site.evaluator.loader
    if isinstance(thing, str):
        if thing.startswith("$"):
            site.host.reader = site.token
            return site.scope.lookup(thing[1:]) is not UNSET
        name = thing.removeprefix("::").lower()
        return name == "main" or bool(loader.resource_type(name) or loader.puppet_class(name))
    if thing.name == "Type" and thing.parameters():
        thing = thing.parameters()[0]
        if isinstance(thing, types.ClassType) and thing.class_name:
            return loader.puppet_class(thing.class_name) is not None
    if reference := to_reference(thing):
        in_catalog = isinstance(site.scope.container, Container)
        return in_catalog and builder_of(site.scope).resources.find(reference) is not None
    if isinstance(thing, types.ResourceType) and thing.type_name:
        return loader.resource_type(thing.type_name.lower()) is not None
    raise PuppetError(f"'defined' expects a name, a resource or a class, got {thing}")


@function("create_resources", "String, Hash, Hash?", context=True, pure=True)
def create_resources(
    site: CallSite, kind: str, resources: dict[Any, Any], defaults: dict[Any, Any] | None = None
) -> list[Reference]:
    origin = container_of(site.scope).origin
    declared = []
    for titles, attributes in resources.items():
        if not isinstance(attributes, dict):
            raise PuppetError(
                f"The attributes of '{to_string(titles)}' must be a Hash, "
                f"got {types.label(attributes)}"
            )
        settings = {
            str(name): AttributeValue(str(name), value, origin, site.token)
            for name, value in ((defaults or {}) | attributes).items()
        }
        for title in flatten([titles]):
            resource = builder_of(site.scope).declare(
                kind.lstrip("@").removeprefix("::").lower(),
                title if isinstance(title, str) else to_string(title),
                settings,
                site.scope,
                site.token,
                virtual=kind.startswith("@"),
                exported=kind.startswith("@@"),
            )
            if not isinstance(title, str):
                resource.typed_title = title
                resource.tags.pop(resource.title, None)
            declared.append(resource.reference)
    return declared


@stdlib_function(
    "defined_with_params", "Any, Variant[Hash, Enum[''], Undef]?", context=True, pure=True
)
def defined_with_params(site: CallSite, reference: Any, attributes: Any = None) -> bool:
    table = builder_of(site.scope).resources
    candidates: list[OpenResource | None]
    if isinstance(reference, types.ResourceType) and reference.title is None:
        candidates = list(table.by_type[reference.name])
    else:
        candidates = [table.find(_reference(reference))]
    return any(
        resource is not None
        and resource is not container_of(site.scope).resource
        and all(identical(resource.get(name), value) for name, value in (attributes or {}).items())
        for resource in candidates
    )


@stdlib_function("ensure_resource", "String, Any, Optional[Hash]?", context=True, pure=True)
def ensure_resource(
    site: CallSite, kind: str, titles: Any, attributes: dict[Any, Any] | None = None
) -> None:
    for title in flatten([titles]):
        reference = reference_to(capitalise(kind), to_string(title))
        if not defined_with_params(site, reference, attributes):
            create_resources(site, kind, {hash_key(title): attributes or {}})


@stdlib_function(
    "ensure_resources",
    "String, Hash[Any, Optional[Hash]], Optional[Hash]?",
    context=True,
    pure=True,
)
def ensure_resources(
    site: CallSite, kind: str, resources: dict[Any, Any], defaults: dict[Any, Any] | None = None
) -> None:
    for title, attributes in resources.items():
        ensure_resource(site, kind, title, (defaults or {}) | (attributes or {}))


@stdlib_function(
    "ensure_packages",
    "Variant[String, Array, Hash[Any, Optional[Hash]], Undef], Optional[Hash]?",
    context=True,
    pure=True,
)
def ensure_packages(site: CallSite, packages: Any, defaults: dict[Any, Any] | None = None) -> None:
    defaults = {"ensure": "installed"} | (defaults or {})
    if defaults["ensure"] == "present":
        defaults["ensure"] = "installed"
    if not isinstance(packages, dict):
        packages = dict.fromkeys(map(to_string, flatten([] if packages is None else [packages])))
    for name, own in packages.items():
        attributes = defaults | (own or {})
        # `present` and `installed` mean the same, so neither makes the other a duplicate.
        existing = builder_of(site.scope).resources.find(reference_to("Package", to_string(name)))
        synonyms = ("present", "installed")
        if existing and existing.get("ensure") in synonyms and attributes["ensure"] in synonyms:
            attributes["ensure"] = existing.get("ensure")
        ensure_resource(site, "package", name, attributes)


@stdlib_function("getparam", "Any, String", context=True, pure=True)
def getparam(site: CallSite, reference: Any, name: str) -> Any:
    resource = builder_of(site.scope).resources.find(_reference(reference))
    value = resource.get(name) if resource else None
    return "" if value is None else value


@port("stdlib::str2resource", "String", context=True, pure=True)
def str2resource(site: CallSite, text: str) -> Reference:
    reference = _reference(text)
    if builder_of(site.scope).resources.find(reference) is None:
        raise PuppetError(f"stdlib::str2resource(): could not find {reference.ref}")
    return reference


@port("is_function_available stdlib::has_function", "String", context=True, pure=True)
def has_function(site: CallSite, name: str) -> bool:
    return site.evaluator.has_function(name)


@stdlib_function("assert_private", "String?", context=True, pure=True)
def assert_private(site: CallSite, message: str | None = None) -> None:
    if site.variable("module_name") != site.variable("caller_module_name"):
        container = container_of(site.scope)
        what = "Class" if container.resource.type == "Class" else "Definition"
        raise PuppetError(message or f"{what} {container.origin.name} is private")
