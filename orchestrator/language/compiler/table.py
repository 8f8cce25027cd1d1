"""The resources of a compilation, found by title, name or alias."""

from collections import defaultdict
from collections.abc import Hashable
from typing import Any

from orchestrator.language import types
from orchestrator.language.compiled import TypeSignature
from orchestrator.language.compiler.resources import OpenResource, Reference
from orchestrator.language.evaluation.dispatch import error_at
from orchestrator.language.values import PuppetError, fingerprint, flatten


def name_in_title(type_name: str, title: str) -> str:
    """The name that a title implies: a path loses its trailing slashes."""
    if type_name != "File" or not title.endswith("/"):
        return title
    stripped = title.rstrip("/")
    return f"{stripped}/" if not stripped or stripped.endswith(":") else stripped


def namevar(resource: OpenResource) -> str:
    schema = resource.schema
    if isinstance(schema, TypeSignature) and len(schema.namevars) == 1:
        return schema.namevars[0]
    return "name"


def implied_by_title(resource: OpenResource) -> dict[str, Any]:
    schema = resource.schema
    if isinstance(schema, TypeSignature) and schema.parse_title:
        try:
            return dict(schema.parse_title(resource.title))
        except PuppetError as error:
            raise error_at(resource.token, str(error)) from None
    return {namevar(resource): name_in_title(resource.type, resource.title)}


class ResourceTable:
    def __init__(self) -> None:
        self.in_order: list[OpenResource] = []
        self.by_type: defaultdict[str, list[OpenResource]] = defaultdict(list)
        # Containment, as ordered sets.
        self.children: defaultdict[OpenResource, dict[OpenResource, None]] = defaultdict(dict)
        self._by_title: dict[tuple[str, str], OpenResource] = {}
        self._by_name: dict[tuple[Hashable, ...], OpenResource] = {}

    def add(self, resource: OpenResource) -> None:
        type_name, title = resource.type, resource.title
        key = (type_name, title.lower() if type_name == "Class" else title)
        if existing := self._by_title.get(key):
            self._refuse(resource, existing, "is already declared")
        self._by_title[key] = resource
        if type_name != "Class":
            self._claim(resource, (title,))
            # A type's own attribute of that name, as Nagios objects have, names nothing.
            own = (
                isinstance(resource.schema, TypeSignature) and "alias" in resource.schema.attributes
            )
            has_aliases = "alias" in resource.attributes and not own
            for alias in flatten([resource.get("alias")]) if has_aliases else ():
                if alias is not None:
                    self._claim(resource, (alias,))
            self._claim_name(resource)
        self.in_order.append(resource)
        self.by_type[type_name].append(resource)

    def find(self, reference: Reference) -> OpenResource | None:
        if isinstance(reference, types.ClassType):
            return self.find_class(reference.class_name or "")
        type_name, title = reference.type_name or "", reference.title or ""
        if type_name == "Class":
            return self.find_class(title.lower())
        return (
            self._by_title.get((type_name, title))
            or self._by_name.get((type_name, title))
            or self._by_name.get((type_name, name_in_title(type_name, title)))
            or self._by_name.get((type_name, title, ()))
        )

    def find_class(self, name: str) -> OpenResource | None:
        return self._by_title.get(("Class", name))

    def _claim_name(self, resource: OpenResource) -> None:
        schema = resource.schema
        namevars = schema.namevars if isinstance(schema, TypeSignature) else ("name",)
        if not namevars or (isinstance(schema, TypeSignature) and not schema.unique_names):
            return
        given = resource.get(namevars[0]) or resource.get("name")
        implied = implied_by_title(resource)
        name = given or implied.get(namevars[0]) or resource.title
        if len(namevars) == 1:
            if name is not resource.title:
                self._claim(resource, (name,))
            return
        # Such a name is apart from the titles: a gem and an RPM may share one.
        rest = [(key, resource.get(key) or implied.get(key)) for key in namevars[1:]]
        qualifiers = tuple((key, fingerprint(value)) for key, value in rest if value is not None)
        self._claim(resource, (name, qualifiers))

    def _claim(self, resource: OpenResource, name: tuple[Any, ...]) -> None:
        existing = self._by_name.setdefault((resource.type, *map(fingerprint, name)), resource)
        if existing is not resource:
            self._refuse(resource, existing, f"has the same name as {existing.ref}, declared")

    def _refuse(self, resource: OpenResource, existing: OpenResource, problem: str) -> None:
        where = f" at {existing.token.position}" if existing.token else ""
        hint = None
        if resource.type == "Class":
            hint = "Declare a class with parameters once, before anything includes it."
        message = f"Duplicate declaration: {resource.ref} {problem}{where}"
        raise error_at(resource.token, message, hint)
