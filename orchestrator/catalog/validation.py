"""Checking each compiled resource against its type, before anything reaches a target."""

import marshal
from typing import Any

from orchestrator.catalog import checks
from orchestrator.catalog.checks import BadValueError
from orchestrator.catalog.deferred import STAND_IN, defer, is_deferred
from orchestrator.catalog.spec import CheckedResource, ResourceType, error_at
from orchestrator.errors import suggest
from orchestrator.language.compiled import Resource
from orchestrator.language.formats.text import to_string
from orchestrator.language.memo import Memo, exact_bytes
from orchestrator.language.secret_flow import followed_text
from orchestrator.language.values import Binary, Deferred, Sensitive
from orchestrator.language.values.marks import is_marked, marked, unmarked
from orchestrator.platforms import Platform

RELATIONSHIPS = ("before", "notify", "require", "subscribe")
_LOG_LEVELS = ("debug", "info", "notice", "warning", "err", "alert", "emerg", "crit", "verbose")
_CHECKED_METAPARAMETERS = {"noop": checks.boolean, "loglevel": checks.one_of(*_LOG_LEVELS)}
METAPARAMETERS = frozenset(
    {*RELATIONSHIPS, *_CHECKED_METAPARAMETERS, "alias", "audit", "schedule", "stage", "tag"}
)
_PLATFORM_NAMES = {"posix": "Linux and other POSIX targets", "windows": "Windows targets"}


def metaparameter(resource: Resource, name: str) -> Any:
    value = resource.parameters.get(name)
    try:
        return None if value is None else _CHECKED_METAPARAMETERS[name](value)
    except BadValueError as bad:
        raise error_at(resource, f"'{name}' {bad}", name) from None


def check_metaparameters(resource: Resource) -> None:
    for name in _CHECKED_METAPARAMETERS:
        if name in resource.parameters:
            metaparameter(resource, name)


def declare_as_before(
    resource: Resource, kind: ResourceType, platform: Platform, memo: Memo[bytes]
) -> CheckedResource:
    """As `declare`, which is spared for a resource that an earlier catalog had too."""
    given = exact_bytes((resource.type, resource.title, resource.parameters))
    if given is None:
        return declare(resource, kind, platform)
    if kept := memo.get((kind, platform, given)):
        # Later stages change these, so each catalog gets a copy.
        return CheckedResource(resource, kind, platform, *marshal.loads(kept))
    new = declare(resource, kind, platform)
    if kept := exact_bytes((new.params, new.sensitive, new.secrets, new.deferred)):
        memo.keep((kind, platform, given), kept, len(given) + len(kept))
    return new


def declare(resource: Resource, kind: ResourceType, platform: Platform) -> CheckedResource:
    """Raises CatalogError for an attribute or value that the type does not accept."""
    if platform not in kind.platforms:
        raise error_at(
            resource, f"orch does not support '{kind.name}' on {_PLATFORM_NAMES[platform]}"
        )
    check_metaparameters(resource)
    declared = CheckedResource(resource, kind, platform, {})
    given = {
        name: value
        for name, value in resource.parameters.items()
        if name in kind.attributes or name not in METAPARAMETERS
    }
    # Puppet lets `name` stand for the namevar of any type.
    if "name" in given and "name" not in kind.attributes:
        given.setdefault(kind.namevars[0], given.pop("name"))
    implied = kind.from_title(resource.title)
    if is_marked(resource.title):
        implied = {
            name: resource.title if value == resource.title else marked(value)
            for name, value in implied.items()
        }
    for name, value in (implied | given).items():
        declared.params[name] = _checked(declared, name, value)
    for name, attribute in kind.attributes.items():
        if name in declared.params or platform not in attribute.platforms:
            continue
        if attribute.required:
            raise declared.error(f"'{name}' is required")
        if attribute.default is not None:
            declared.params[name] = attribute.default
    wrapped = set(declared.sensitive)
    kind.validate(declared)
    passwords = (declared.params.get(name) for name in declared.sensitive - wrapped)
    declared.secrets.update(value for value in passwords if isinstance(value, str))
    declared.secrets.discard(STAND_IN)
    return declared


def _checked(declared: CheckedResource, name: str, value: Any) -> Any:
    kind = declared.type
    attribute = kind.attributes.get(name)
    if name in kind.unsupported:
        raise declared.error(f"orch does not support '{name}'", name, kind.unsupported[name])
    if attribute is None:
        hint = suggest(name, kind.attributes)
        raise declared.error(f"orch's '{kind.name}' has no attribute '{name}'", name, hint)
    if declared.platform not in attribute.platforms:
        where = _PLATFORM_NAMES[declared.platform]
        raise declared.error(f"orch does not support '{name}' on {where}", name)
    if is_deferred(value):
        value = defer(declared, name, value)
    plain = _plain(value, declared, name)
    own_check = attribute.on_windows if declared.platform == "windows" else None
    try:
        return (own_check or attribute.check)(plain)
    except BadValueError as bad:
        shown = "" if name in declared.sensitive or len(repr(plain)) > 80 else _found(plain)
        hint = None if name in declared.source.parameters else "It was taken from the title."
        where = "on Windows, " if own_check else ""
        raise declared.error(f"{where}'{name}' {bad}{shown}", name, hint) from None


def _found(value: Any) -> str:
    return f", not '{value}'" if isinstance(value, str) else f", not {to_string(value)}"


def _plain(value: Any, declared: CheckedResource, attribute: str) -> Any:
    """A language value as data, noting whether it holds a secret."""
    if type(value) is str:
        return value
    if is_marked(value):
        declared.sensitive.add(attribute)
        declared.secrets.add(value if isinstance(value, str) else to_string(value))
    match value:
        case Sensitive():
            declared.sensitive.add(attribute)
            return _plain(value.value, declared, attribute)
        case list():
            return [_plain(item, declared, attribute) for item in value]
        case dict():
            return {
                _plain(followed_text(key), declared, attribute): _plain(item, declared, attribute)
                for key, item in value.items()
            }
        case Binary():
            return value.data
        case Deferred():
            raise declared.error(f"only the whole of '{attribute}' can be Deferred", attribute)
        case None | bool():
            return value
    return unmarked(value) if isinstance(value, str | int | float) else to_string(value)
