"""The list `modules:` in bolt-project.yaml."""

import re
from dataclasses import dataclass, field
from typing import Any

from orchestrator.errors import InputError, Position, suggest
from orchestrator.project.modules.addresses import without_login
from orchestrator.project.shapes import as_map, as_text, items_at, text_at
from orchestrator.yamlfiles import YamlMap, YamlSource

_NAME = re.compile(r"(?:([a-zA-Z0-9]+)[-/])?([a-z][a-z0-9_]*)")
_FORGE_KEYS = ("name", "version_requirement", "resolve")
_GIT_KEYS = ("git", "ref", "name", "resolve")


@dataclass(frozen=True)
class ForgeSpec:
    owner: str
    name: str
    requirement: str | None
    resolve: bool
    position: Position

    def __str__(self) -> str:
        return f"{self.owner}-{self.name} {self.requirement or ''}".strip()


@dataclass(frozen=True)
class GitSpec:
    url: str = field(repr=False)
    ref: str
    name: str | None
    """None where the module's metadata.json is to give it."""
    resolve: bool
    position: Position

    def __str__(self) -> str:
        return f"{without_login(self.url)} at {self.ref}"


Spec = ForgeSpec | GitSpec


def read_specs(settings: YamlMap) -> list[Spec]:
    return [_spec(item, source) for item, source in items_at(settings, "modules")]


def split_name(text: str, position: Position) -> tuple[str | None, str]:
    """The owner, if there is one, and the name."""
    if not (match := _NAME.fullmatch(text)):
        message = f"'{without_login(text)}' is not a module's name, such as puppetlabs-stdlib"
        raise InputError(message, position)
    return match[1], match[2]


def _spec(item: Any, source: YamlSource) -> Spec:
    position = source.position
    if not isinstance(item, dict):
        return _forge_spec(as_text(item, source, "an item of 'modules'"), None, True, position)
    entry = as_map(item, position, "an item of 'modules'")
    known = _GIT_KEYS if "git" in entry else _FORGE_KEYS
    for key, key_source in entry.key_sources.items():
        if key not in known:
            hint = suggest(str(key), known) or f"Its keys are {', '.join(known)}."
            raise InputError(f"this module cannot have '{key}'", key_source.position, hint=hint)
    resolve = entry.get("resolve", True)
    if not isinstance(resolve, bool):
        raise InputError("'resolve' must be true or false", entry.sources["resolve"].position)
    name = text_at(entry, "name")
    if "git" not in entry:
        if name is None:
            raise InputError("this module needs a 'name', or 'git' and 'ref'", position)
        return _forge_spec(name, text_at(entry, "version_requirement"), resolve, position)
    url, ref = text_at(entry, "git"), text_at(entry, "ref")
    if not (url and ref and (url + ref).isprintable()):
        raise InputError("a Git module needs 'git' and 'ref', each on one line", position)
    if name is None and not resolve:
        raise InputError("a Git module with 'resolve: false' needs a 'name'", position)
    return GitSpec(url, ref, name and split_name(name, position)[1], resolve, position)


def _forge_spec(title: str, requirement: str | None, resolve: bool, position: Position) -> Spec:
    owner, name = split_name(title, position)
    if owner is None:
        raise InputError(f"the Forge module '{name}' has no owner: write OWNER-{name}", position)
    return ForgeSpec(owner, name, requirement, resolve, position)
