"""A catalog's resources as the store may keep them."""

import hashlib
import re
import zlib
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

import msgspec

from orchestrator.language.compiled import Resource
from orchestrator.secrecy import REDACTED, Secrets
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


def keepsake(resources: list[Resource], exports: Iterable[Resource], known: Secrets) -> Keepsake:
    secrets = Secrets()
    secrets.update(known)
    everything = [*(each for each in resources if not each.exported), *exports]
    for secret in named_secrets([each.parameters for each in everything]):
        secrets.add(secret)
    withholder = Withholder(secrets)
    given = (each.parameters.get("content") for each in everything)
    contents = {each.strip() for each in given if isinstance(each, str)} - {""}
    kept, incomplete = [], set()
    by_type = defaultdict(list)
    seen: _Seen = {}
    for resource in everything:
        withheld = withholder.count
        # An export that merely repeats a content, such as the host's name, must stay whole.
        kept.append(_kept(resource, withholder, () if resource.exported else contents, seen))
        if resource.exported:
            by_type[resource.type].append(kept[-1])
            if withholder.count > withheld:
                incomplete.add(resource.type)
    text = msgspec.json.encode(kept)
    return Keepsake(
        hashlib.sha256(text).hexdigest(),
        zlib.compress(text, 1),
        {name: None if name in incomplete else each for name, each in by_type.items()},
        secrets,
    )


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
