"""A catalog's resources as the store may keep them."""

import hashlib
import re
import zlib
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import msgspec

from orchestrator.language.compiled import Resource
from orchestrator.language.memo import Memo, exact_bytes
from orchestrator.language.secret_flow import leaves
from orchestrator.secrecy import REDACTED, Secrets
from orchestrator.suspects import with_encodings
from orchestrator.withholding import Withholder, named_secrets

# Parameters that hold a file's content, a command line or a key.
_PRIVATE = re.compile(
    r"(content|line|value|data|changes|message|command|cmd|key)s?$"
    r"|^(environment|onlyif|unless|refresh|install_options)$"
)
_WITH_PUBLIC_KEY = ("Sshkey", "Ssh_authorized_key")
# What is kept of a type's parameter with a text, since most repeat throughout a catalog.
_Seen = dict[tuple[str, str, str], str]


class Keepsake(NamedTuple):
    """Resources are JSON objects with the fields of PuppetDB's `resources`."""

    digest: str
    packed_resources: bytes
    # By type. None where a part had to be withheld, so that it must be compiled again.
    exports: dict[str, list[dict[str, Any]] | None]
    # Those that were withheld from it, to be kept out of the host's facts and report too.
    secrets: Secrets


class KnownResource(msgspec.Struct):
    """What has been worked out for a resource, which most hosts' catalogs have in the same form."""

    named_secrets: list[str]
    # Each text that would be withheld if it were some resource's content.
    texts: set[str]
    # Its JSON, and the secrets and contents that were withheld from that.
    json: msgspec.Raw | None = None
    withheld: tuple[str, set[str]] | None = None


def keepsake(
    resources: list[Resource],
    exports: Sequence[Resource],
    known: Secrets,
    memo: Memo[KnownResource],
) -> Keepsake:
    secrets = Secrets()
    secrets.update(known)
    own = {each: _known(each, memo) for each in resources if not each.exported}
    named = [secret for each in own.values() for secret in each.named_secrets]
    for secret in {*named, *named_secrets([each.parameters for each in exports]), *known.suspects}:
        for spelling in with_encodings(secret):
            secrets.add(spelling)
    withholder, spellings = Withholder(secrets), secrets.fingerprint()
    given = (each.parameters.get("content") for each in [*own, *exports])
    contents = {each.strip() for each in given if isinstance(each, str)} - {""}
    kept: list[object] = []
    seen: _Seen = {}
    for resource, its in own.items():
        withheld = spellings, its.texts & contents
        if its.withheld != withheld:
            its.json = msgspec.Raw(msgspec.json.encode(_kept(resource, withholder, contents, seen)))
            its.withheld = withheld
        kept.append(its.json)
    by_type, incomplete = defaultdict(list), set()
    for resource in exports:
        count = withholder.count
        # An export that merely repeats a content, such as the host's name, must stay whole.
        kept.append(whole := _kept(resource, withholder, (), seen))
        by_type[resource.type].append(whole)
        if withholder.count > count:
            incomplete.add(resource.type)
    text = msgspec.json.encode(kept)
    return Keepsake(
        hashlib.sha256(text).hexdigest(),
        zlib.compress(text, 1),
        {name: None if name in incomplete else each for name, each in by_type.items()},
        secrets,
    )


def _known(resource: Resource, memo: Memo[KnownResource]) -> KnownResource:
    place = resource.position and resource.position[:2]
    key = exact_bytes((resource.type, resource.title, resource.parameters, resource.tags, place))
    known = key and memo.get(key)
    if not known:
        values = leaves(list(resource.parameters.values())) if key else ()
        texts = {each.strip() for each in values if isinstance(each, str)}
        known = KnownResource(list(named_secrets(resource.parameters)), texts)
        if key:
            memo.keep(key, known, 4 * len(key))
    return known


def _without_contents(value: Any, contents: Collection[str]) -> Any:
    """A file's content also stands in the parameters of the classes and types that pass it on."""
    if type(value) is list:
        return [_without_contents(item, contents) for item in value]
    if type(value) is dict:
        return {
            name: REDACTED if name == "content" else _without_contents(item, contents)
            for name, item in value.items()
        }
    return REDACTED if type(value) is str and value.strip() in contents else value


def _parameter(
    resource: Resource, name: str, withholder: Withholder, contents: Collection[str]
) -> Any:
    value = resource.parameters[name]
    is_public = isinstance(value, bool) or (name == "key" and resource.type in _WITH_PUBLIC_KEY)
    is_private = _PRIVATE.search(name) and not is_public
    return withholder.named(name, REDACTED if is_private else _without_contents(value, contents))


def _kept(
    resource: Resource, withholder: Withholder, contents: Collection[str], seen: _Seen
) -> dict[str, Any]:
    parameters = {}
    for name, value in resource.parameters.items():
        if type(value) is bool:
            kept: Any = value
        elif type(value) is not str or resource.exported:
            kept = _parameter(resource, name, withholder, contents)
        elif (kept := seen.get(key := (resource.type, name, value))) is None:
            kept = seen[key] = _parameter(resource, name, withholder, contents)
        parameters[str(name)] = kept
    position = resource.position
    return {
        "type": str(resource.type),
        "title": withholder.label(resource.title, is_command=resource.type == "Exec"),
        "tags": [withholder.label(tag) for tag in resource.tags],
        "exported": resource.exported,
        "file": position and withholder.label(position.file),
        "line": position and position.line,
        "parameters": parameters,
    }
