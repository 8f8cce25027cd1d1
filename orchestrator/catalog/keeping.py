"""A catalog's resources as the store may keep them."""

import hashlib
import re
import zlib
from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

import msgspec

from orchestrator.language.compiled import Resource
from orchestrator.secrecy import Secrets
from orchestrator.withholding import Withholder, named_secrets

# Parameters that hold a file's content, a command line or a key.
_PRIVATE = re.compile(
    r"(content|line|value|data|changes|message|command|cmd|key)s?$"
    r"|^(environment|onlyif|unless|refresh|install_options)$"
)
_WITH_PUBLIC_KEY = ("Sshkey", "Ssh_authorized_key")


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
    kept, incomplete = [], set()
    by_type = defaultdict(list)
    for resource in everything:
        withheld = withholder.count
        kept.append(_kept(resource, withholder))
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


def _kept(resource: Resource, withholder: Withholder) -> dict[str, Any]:
    parameters = {}
    for name, value in resource.parameters.items():
        is_public = isinstance(value, bool) or (name == "key" and resource.type in _WITH_PUBLIC_KEY)
        is_private = _PRIVATE.search(name) and not is_public
        parameters[str(name)] = (
            withholder.withhold() if is_private else withholder.named(name, value)
        )
    position = resource.position
    return {
        "type": str(resource.type),
        "title": withholder.label(resource.title),
        "tags": [withholder.label(tag) for tag in resource.tags],
        "exported": resource.exported,
        "file": position and withholder.label(position.file),
        "line": position and position.line,
        "parameters": parameters,
    }
