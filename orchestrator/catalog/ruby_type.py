"""Resources that the module's own Ruby runs, or Puppet's. Only the target can check them fully."""

import contextlib
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from orchestrator.catalog.checks import absolute_path
from orchestrator.catalog.deferred import is_deferred
from orchestrator.catalog.spec import CatalogError, CheckedResource, ResourceType
from orchestrator.catalog.validation import METAPARAMETERS, check_metaparameters, declare
from orchestrator.language.compiled import Resource, TypeSignature
from orchestrator.language.formats.text import to_string
from orchestrator.language.values import Deferred, Sensitive
from orchestrator.language.values.marks import is_marked, unmarked
from orchestrator.platforms import Platform

RUBY_PROVIDER = "ruby.provider"
# Types whose title or `resource_type` names another type, of which they remove what is unmanaged.
PURGING_TYPES = ("resources", "purge")


class RubyType(ResourceType):
    """`port` is orch's type of the same name, which cannot serve here for that `reason`."""

    def __init__(
        self, name: str, reason: str, signature: TypeSignature | None, port: ResourceType | None
    ) -> None:
        self.name = name
        self.reason = reason
        self.port = port
        self.attributes = port.attributes if port else {}
        self.namevars = signature.namevars if signature else ("name",)

    def canonical_name(self, name: str, platform: Platform) -> str:
        return self.port.canonical_name(name, platform) if self.port else name

    def identity(self, resource: CheckedResource) -> tuple[Any, ...] | None:
        # The title makes it unique: duplicates are for the real type to find.
        name = resource.params.get(self.namevars[0], resource.source.title)
        return self.canonical_name(str(name), resource.platform), resource.source.title

    def claimed_paths(self, resource: CheckedResource) -> Iterable[str]:
        if self.port:
            return self.port.claimed_paths(resource)
        # A type that is named by a path is taken to write it, whatever it calls that attribute.
        name = resource.params.get(self.namevars[0], "")
        is_path = absolute_path.normalise(name) is not None
        return [*super().claimed_paths(resource), *([name] if is_path else [])]

    def is_refreshable(self, resource: CheckedResource) -> bool:
        return True  # The runner corrects this once it has loaded the type.

    def is_late(self, resource: CheckedResource) -> bool:
        return self.name in PURGING_TYPES

    def to_step(self, resource: CheckedResource, *_: object) -> dict[str, Any]:
        return {"show_diff": False} if resource.params.get("show_diff") is False else {}


def declare_for_ruby(resource: Resource, kind: RubyType, platform: Platform) -> CheckedResource:
    check_metaparameters(resource)
    given = {name: each for name, each in resource.parameters.items() if name not in METAPARAMETERS}
    checked = CheckedResource(resource, kind, platform, {})
    for name, value in given.items():
        _note_secrets(value, name, checked, is_secret=False)
    if is_marked(resource.title):
        checked.sensitive.add(kind.namevars[0])
    if kind.port:
        checked.params = _as_far_as_understood(resource, kind.port, platform)
    else:
        texts = {name: unmarked(value) for name, value in given.items() if isinstance(value, str)}
        checked.params = {kind.namevars[0]: texts.get("name", unmarked(resource.title))} | texts
    return checked


def _as_far_as_understood(
    resource: Resource, port: ResourceType, platform: Platform
) -> dict[str, Any]:
    """Built-in types look at their neighbours, as a purge of keys or files does."""
    known = {
        name: value
        for name, value in resource.parameters.items()
        if name in (*port.attributes, "name") and name != "provider" and not is_deferred(value)
    }
    with contextlib.suppress(CatalogError):
        return declare(replace(resource, parameters=known), port, platform).params
    defaults = {name: each.default for name, each in port.attributes.items()}
    params = {name: value for name, value in defaults.items() if value is not None}
    params |= port.from_title(unmarked(resource.title))
    for name, value in known.items():
        attribute = port.attributes.get(name) or port.attributes[port.namevars[0]]
        if (normal := attribute.check.normalise(value)) is not None:
            params[name if name in port.attributes else port.namevars[0]] = normal
    return params


def _note_secrets(value: Any, attribute: str, checked: CheckedResource, is_secret: bool) -> None:
    match value:
        case Sensitive():
            checked.sensitive.add(attribute)
            _note_secrets(value.value, attribute, checked, is_secret=True)
        case Deferred():
            _note_secrets(value.arguments, attribute, checked, is_secret)
        case list() | dict():
            for item in value.values() if isinstance(value, dict) else value:
                _note_secrets(item, attribute, checked, is_secret)
        case str() | int() | float() if is_secret or is_marked(value):
            checked.sensitive.add(attribute)
            checked.secrets.add(value if isinstance(value, str) else to_string(value))
