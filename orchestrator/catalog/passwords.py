"""Attributes that hold a password even when the code has not wrapped it in `Sensitive`."""

from dataclasses import replace
from typing import Any

import msgspec

from orchestrator.catalog.registry import TypeRegistry
from orchestrator.catalog.single_file import SingleFileType
from orchestrator.language.compiled import Catalog, Resource
from orchestrator.language.secret_flow import leaves
from orchestrator.language.values.marks import marked

_ATTRIBUTES = {
    "service": ("logonpassword",),
    "user": ("password",),
    "vcsrepo": ("basic_auth_password",),
    "yumrepo": ("password", "proxy_password"),
}
_NO_PASSWORD = ("", "absent", "!", "!!", "*", "!*")


def with_passwords_marked(catalog: Catalog, types: TypeRegistry) -> Catalog:
    """For showing a catalog. The classes and defined types that pass a password on hide it too."""
    passwords = {
        id(value): value
        for resource in catalog.resources
        for name in _password_attributes(resource, types)
        for value in leaves(resource.parameters.get(name))
        if isinstance(value, str) and value not in _NO_PASSWORD
    }
    for password in passwords.values():
        catalog.secrets.add(password)

    def mark(value: Any) -> Any:
        if isinstance(value, list):
            return [mark(item) for item in value]
        if isinstance(value, dict):
            return {key: mark(item) for key, item in value.items()}
        # Evaluation hands a string on without copying it, so this finds no mere namesake.
        return marked(value) if id(value) in passwords else value

    resources = [replace(each, parameters=mark(each.parameters)) for each in catalog.resources]
    return msgspec.structs.replace(catalog, resources=resources)


def _password_attributes(resource: Resource, types: TypeRegistry) -> tuple[str, ...]:
    name = resource.type.lower()
    if name in _ATTRIBUTES or resource.kind != "compilable_type":
        return _ATTRIBUTES.get(name, ())
    kind = types.find(name)
    return kind.sensitive_attributes if isinstance(kind, SingleFileType) else ()
