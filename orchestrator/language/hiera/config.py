"""Reads a hiera.yaml."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec

from orchestrator.errors import InputError, Position, suggest
from orchestrator.language.formats.psych import PsychReader
from orchestrator.textfiles import read_text
from orchestrator.yamlfiles import YamlMap, parse_with, plain

_BACKEND_KEYS = ("data_hash", "lookup_key", "data_dig", "hiera3_backend")
_LOCATION_KEYS = ("path", "paths", "glob", "globs", "mapped_paths", "uri", "uris")
_DEFAULT_KEYS = ("datadir", "options", *_BACKEND_KEYS)
_TOP_KEYS = ("version", "defaults", "hierarchy", "default_hierarchy", "plan_hierarchy")
_BACKENDS = {
    ("data_hash", "yaml_data"): "yaml",
    ("data_hash", "json_data"): "json",
    ("lookup_key", "eyaml_lookup_key"): "eyaml",
}


@dataclass(frozen=True, eq=False)
class Level:
    name: str
    position: Position
    # yaml, json or eyaml for orch's own backends, and otherwise "function".
    backend: str
    root: Path
    datadir: str
    options: dict[str, Any]
    templates: tuple[str, ...]
    is_glob: bool = False
    # For mapped_paths: the variable to go through, and the name of its element.
    mapping: tuple[str, str] | None = None
    # The backend as hiera.yaml names it, such as `lookup_key: hiera_vault`.
    kind: str = "data_hash"
    function: str = "yaml_data"
    # Whether the templates are URIs. A function's level may also have none at all.
    is_uri: bool = False
    has_location: bool = True
    # What version 4 adds to a path that lacks it.
    extension: str = ""
    # False for a module's `data` function of Puppet 4, which gets no options and no context.
    takes_arguments: bool = True


class Config(msgspec.Struct, frozen=True):
    hierarchy: tuple[Level, ...]
    default_hierarchy: tuple[Level, ...]
    # What a plan reads outside its apply blocks.
    plan_hierarchy: tuple[Level, ...]
    version: int = 5


def read_config(path: Path, *, of_module: bool) -> Config:
    top = parse_with(PsychReader, read_text(path), str(path))[0]
    if isinstance(top, YamlMap) and top.get("version") == 4:
        return _version_4(top, path.absolute().parent)
    if not isinstance(top, YamlMap) or top.get("version") not in (5, "5"):
        written = isinstance(top, YamlMap) and "version" in top
        version = top["version"] if isinstance(top, YamlMap) and written else 3
        raise InputError(
            f"version {version} of hiera.yaml is not supported, only versions 4 and 5",
            top.sources["version"].position if written else Position(str(path), 1),
            hint="Write 'version: 5', and a 'hierarchy' of levels with 'name' and 'path'.",
        )
    _check_keys(top, _TOP_KEYS)
    if "default_hierarchy" in top and not of_module:
        position = top.key_sources["default_hierarchy"].position
        raise InputError("only a module can have a 'default_hierarchy'", position)
    if top.get("defaults") is None:
        defaults = YamlMap(top.position)
        defaults["data_hash"] = "yaml_data"
    else:
        defaults = _expect(top, "defaults", YamlMap, "a map")
        _check_keys(defaults, _DEFAULT_KEYS)
    if top.get("hierarchy") is None:
        common = YamlMap(top.position)
        common.update(name="Common", path="common.yaml")
        top["hierarchy"] = [common]
    root = path.absolute().parent
    hierarchy = _levels(top, "hierarchy", defaults, root)
    return Config(
        hierarchy,
        _levels(top, "default_hierarchy", defaults, root),
        _levels(top, "plan_hierarchy", defaults, root) if "plan_hierarchy" in top else hierarchy,
    )


def _version_4(top: YamlMap, root: Path) -> Config:
    _check_keys(top, ("version", "datadir", "hierarchy"))
    datadir = _expect(top, "datadir", str, "text") if "datadir" in top else "data"
    if top.get("hierarchy") is None:
        top["hierarchy"] = [YamlMap(top.position)]
        top["hierarchy"][0].update(name="common", backend="yaml")
    extensions = []
    for entry in _expect(top, "hierarchy", list, "a list"):
        if isinstance(entry, YamlMap):
            _check_keys(entry, ("name", "backend", "datadir", "path", "paths"))
            if (backend := entry.pop("backend", None)) not in ("yaml", "json"):
                raise InputError("this level needs the 'backend' yaml or json", entry.position)
            entry["data_hash"] = f"{backend}_data"
            entry.setdefault("datadir", datadir)
            if "paths" in entry:
                entry.pop("path", None)
            else:
                entry.setdefault("path", entry.get("name"))
            extensions.append(f".{backend}")
    levels = _levels(top, "hierarchy", YamlMap(top.position), root)
    levels = tuple(
        replace(level, extension=extension)
        for level, extension in zip(levels, extensions, strict=True)
    )
    return Config(levels, (), levels, version=4)


def _levels(top: YamlMap, key: str, defaults: YamlMap, root: Path) -> tuple[Level, ...]:
    levels: dict[str, Level] = {}
    for entry in _expect(top, key, list, "a list") if top.get(key) is not None else ():
        if not isinstance(entry, YamlMap):
            raise InputError(f"each level of '{key}' must be a map", top.sources[key].position)
        level = _level(entry, defaults, root)
        if levels.setdefault(level.name, level) is not level:
            raise InputError(f"the level '{level.name}' is defined twice", entry.position)
    return tuple(levels.values())


def _level(entry: YamlMap, defaults: YamlMap, root: Path) -> Level:
    _check_keys(entry, ("name", *_DEFAULT_KEYS, *_LOCATION_KEYS))
    if "name" not in entry:
        raise InputError("this level needs a 'name'", entry.position)
    name = _expect(entry, "name", str, "text")
    kind, function = _backend(entry if _one_of(entry, _BACKEND_KEYS) else defaults, entry.position)
    backend = _BACKENDS.get((kind, function), "function")

    def inherited(key: str, kind: type, what: str, fallback: Any) -> Any:
        holder = entry if key in entry else defaults
        return plain(_expect(holder, key, kind, what)) if key in holder else fallback

    key = _one_of(entry, _LOCATION_KEYS)
    is_uri = key in ("uri", "uris")
    if backend != "function" and (key is None or is_uri):
        raise InputError(
            f"the level '{name}' needs one of {', '.join(_LOCATION_KEYS[:5])}", entry.position
        )
    if key is None:
        templates = []
    elif key.endswith("s"):
        templates = _expect(entry, key, list, "a list")
        if not all(isinstance(template, str) for template in templates):
            raise InputError(f"'{key}' must be a list of text", entry.sources[key].position)
    else:
        templates = [_expect(entry, key, str, "text")]
    mapping = None
    if key == "mapped_paths":
        if len(templates) != 3:
            message = "'mapped_paths' takes a variable, a name for its elements and a path"
            raise InputError(message, entry.sources[key].position)
        mapping, templates = (templates[0], templates[1]), templates[2:]
    options = inherited("options", dict, "a map", {})
    for reserved in ("path", "uri"):
        if reserved in options:
            position = (entry if "options" in entry else defaults).sources["options"].position
            raise InputError(f"'{reserved}' cannot be an option: Hiera sets it itself", position)
    return Level(
        name,
        entry.position,
        backend,
        root,
        inherited("datadir", str, "text", "data"),
        options,
        tuple(templates),
        key in ("glob", "globs"),
        mapping,
        kind,
        function,
        is_uri,
        key is not None,
    )


def _backend(holder: YamlMap, level: Position) -> tuple[str, str]:
    kind = _one_of(holder, _BACKEND_KEYS)
    if kind is None:
        raise InputError("this level has no backend", level, hint="Add 'data_hash: yaml_data'.")
    name = _expect(holder, kind, str, "text")
    position = holder.sources[kind].position if kind in holder.sources else level
    if kind == "hiera3_backend" or name == "hocon_data":
        hint = (
            "Keep the data in YAML or JSON."
            if name == "hocon_data"
            else "Name the backend's Hiera 5 function, as in 'lookup_key: eyaml_lookup_key'."
        )
        raise InputError(
            f"the Hiera backend '{kind}: {name}' is not supported", position, hint=hint
        )
    for own_kind, function in _BACKENDS:
        if name == function and kind != own_kind:
            raise InputError(f"'{name}' goes with '{own_kind}', not with '{kind}'", position)
    return kind, name


def _one_of(holder: YamlMap, keys: tuple[str, ...]) -> str | None:
    given = [key for key in keys if key in holder]
    if len(given) > 1:
        position = holder.key_sources[given[1]].position
        raise InputError(f"give either '{given[0]}' or '{given[1]}', not both", position)
    return given[0] if given else None


def _expect(holder: YamlMap, key: str, kind: type, what: str) -> Any:
    if not isinstance(holder[key], kind):
        raise InputError(f"'{key}' must be {what}", holder.sources[key].position)
    return holder[key]


def _check_keys(holder: YamlMap, known: tuple[str, ...]) -> None:
    for key in holder:
        if key not in known:
            position = holder.key_sources[key].position
            raise InputError(f"unknown key '{key}'", position, hint=suggest(str(key), known))
