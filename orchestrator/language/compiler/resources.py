"""A resource while its catalog is being compiled: still open to tags, overrides and arrows."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import msgspec

from orchestrator.language import types
from orchestrator.language.compiled import TypeSignature
from orchestrator.language.compiler.container import Container, container_of
from orchestrator.language.evaluation.dispatch import error_at
from orchestrator.language.evaluation.loader import Origin
from orchestrator.language.formats.text import to_string
from orchestrator.language.resource_types import METAPARAMETERS
from orchestrator.language.syntax.source import Token
from orchestrator.language.types.references import capitalise
from orchestrator.language.values import flatten, identical
from orchestrator.language.values.marks import is_marked, marked

if TYPE_CHECKING:
    from orchestrator.language.evaluation.scope import Scope

Reference = types.ResourceType | types.ClassType

_TAG = re.compile(r"\w[\w:.-]*\n?")
_REFERENCE = re.compile(r"([^\[\]]+)\[(.+)\]", re.DOTALL)


def to_reference(value: Any) -> Reference | None:
    """The value as a reference to one resource or class; it may be text such as `File[/a]`."""
    if isinstance(value, str) and (match := _REFERENCE.fullmatch(value)):
        return reference_to(capitalise(match[1]), match[2])
    if isinstance(value, types.ResourceType) and value.title is not None:
        return value
    return value if isinstance(value, types.ClassType) and value.class_name else None


def reference_to(type_name: str, title: str) -> Reference:
    if type_name == "Class":
        return types.ClassType(title.removeprefix("::").lower())
    return types.ResourceType(type_name, title)


@lru_cache(maxsize=4096)
def expand_tag(tag: str) -> dict[str, None]:
    """Shared among callers, who must not change it."""
    return dict.fromkeys(filter(None, [tag, *tag.split("::")]))


def _tags_from(value: Any, tag: str) -> dict[str, None]:
    tags: dict[str, None] = marked(expand_tag(tag)) if is_marked(value) else expand_tag(tag)
    return tags


# A catalog takes thousands of these, and a NamedTuple takes five times as long to make.
class AttributeValue(msgspec.Struct, frozen=True):
    name: str
    value: Any
    origin: Origin
    token: Token | None
    appends: bool = False

    def with_value(self, value: Any) -> AttributeValue:
        return msgspec.structs.replace(self, value=value)


class OpenResource(msgspec.Struct, eq=False):
    type: str
    title: str
    kind: str
    # A built-in type's signature, or the class, node or defined type to evaluate.
    schema: TypeSignature | Origin
    origin: Origin
    scope: Scope | None = None  # where it was declared
    token: Token | None = None
    virtual: bool = False
    exported: bool = False
    evaluated: bool = False
    # A title that is no String, as only `create_resources` can give.
    typed_title: Any = None
    attributes: dict[str, AttributeValue] = msgspec.field(default_factory=dict)
    tags: dict[str, None] = msgspec.field(default_factory=dict)

    def __post_init__(self) -> None:
        self.tags.update(expand_tag(self.type.lower()))
        if self.scope and _TAG.fullmatch(self.title):
            self.tags.update(_tags_from(self.title, self.title.lower()))

    @property
    def ref(self) -> str:
        return f"{self.type}[{self.title}]"

    @property
    def reference(self) -> Reference:
        return reference_to(self.type, self.title)

    @property
    def container(self) -> Container | None:
        return container_of(self.scope) if self.scope else None

    def get(self, name: str) -> Any:
        if name == "title":
            return self.title
        setting = self.attributes.get(name)
        return setting.value if setting else None

    def put(self, setting: AttributeValue) -> None:
        if setting.name == "tag":
            self.add_tags([setting.value], setting.token)
        self.attributes[setting.name] = setting

    def set(self, name: str, value: Any, token: Token | None = None) -> None:
        self.put(AttributeValue(name, value, self.origin, token))

    def attribute_names(self) -> frozenset[str]:
        if isinstance(self.schema, TypeSignature):
            return self.schema.attributes
        return self.schema.parameter_names

    def accepts(self, name: str) -> bool:
        if name == "name" or name in METAPARAMETERS:
            return True
        if isinstance(self.schema, TypeSignature) and not self.schema.attributes:
            return True
        return name in self.attribute_names()

    def add_tags(self, values: Iterable[Any], token: Token | None) -> None:
        for value in flatten(values):
            if value is not None:
                tag = to_string(value).lower()
                if not _TAG.fullmatch(tag):
                    hint = "A tag holds only letters, digits and _ : . -"
                    raise error_at(token, f"Invalid tag '{tag}'", hint)
                self.tags |= _tags_from(value, tag)

    def inherit_tags(self) -> None:
        if self.scope:
            self.tags.update(container_of(self.scope).resource.tags)

    def is_tagged(self, tag: str) -> bool:
        container = self.container
        return tag in self.tags or (container is not None and container.resource.is_tagged(tag))

    def override(self, settings: Iterable[AttributeValue], origin: Origin, token: Token) -> None:
        if origin is not self.origin and not origin.outranks(self.origin):
            raise error_at(
                token,
                f"Only subclasses can override parameters of {self.ref}",
                f"A collector can: {self.type} <| title == '{self.title}' |> {{ ... }}",
            )
        for setting in settings:
            current = self.attributes.get(setting.name)
            if current is not None:
                if self._is_default(setting):
                    continue
                replaces_default = setting.origin is current.origin and self._is_default(current)
                if not (replaces_default or setting.origin.outranks(current.origin)):
                    where = f" at {current.token.position}" if current.token else ""
                    raise error_at(
                        setting.token,
                        f"Parameter '{setting.name}' is already set on {self.ref}{where}; "
                        "cannot redefine",
                    )
                if setting.appends:
                    setting = setting.with_value(flatten([current.value, setting.value]))
            self.put(setting)

    def _is_default(self, setting: AttributeValue) -> bool:
        defaults = self.container.defaults_for(self.type) if self.container else []
        return any(d.name == setting.name and identical(d.value, setting.value) for d in defaults)
