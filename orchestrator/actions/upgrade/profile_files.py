"""Reading a profile from YAML, with the file and line of every mistake."""

import os
import re
import types
import typing
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from orchestrator.actions.upgrade.profile import (
    FORMAT,
    LINUX_PLACEHOLDERS,
    PLACEHOLDER,
    Key,
    Profile,
)
from orchestrator.actions.upgrade.values import is_url, parse_template, parse_url, parse_version
from orchestrator.errors import InputError, Position, suggest
from orchestrator.project.shapes import as_map
from orchestrator.shipped import TASKS
from orchestrator.yamlfiles import YamlList, YamlMap, YamlSource, describe, read_yaml

SHIPPED = TASKS / "upgrade" / "profiles"

_NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.+@:-]*")
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")


def find_profile(agent: str, folder: Path) -> Path:
    """A shipped profile by its name, or else a file relative to `folder`."""
    shipped = {path.stem: path for path in sorted(SHIPPED.glob("*.yaml"))}
    if agent in shipped:
        return shipped[agent]
    if "/" in agent or agent.endswith((".yaml", ".yml")):
        return folder / os.path.expanduser(agent)
    raise InputError(
        f"there is no agent profile named '{agent}'",
        hint=suggest(agent, shipped) or f"Use {', '.join(shipped)}, or the path of a YAML file.",
    )


def read_profile(path: Path) -> Profile:
    top = as_map(read_yaml(path), Position(str(path), 1), "a profile")
    written = top.pop("format", FORMAT)
    if type(written) is not int or written != FORMAT:
        raise InputError(
            f"this orch reads only profiles of format {FORMAT}", top.sources["format"].position
        )
    profile: Profile = _read_struct(Profile, top, "the profile")
    if not profile.linux and not profile.windows:
        raise InputError("a profile needs a 'linux' or a 'windows' section", top.position)
    if windows := profile.windows:
        place = top.key_sources["windows"].position
        if windows.installer == "msi" and not (windows.display_name or windows.upgrade_code):
            raise InputError("an MSI is recognised by 'display_name', which is missing", place)
        if windows.installer == "executable" and not (windows.path or windows.services):
            raise InputError("an executable needs 'path' or 'services' to be found", place)
    return profile


def _read_struct(kind: Any, mapping: YamlMap, what: str) -> Any:
    hints = typing.get_type_hints(kind, include_extras=True)
    values = {}
    for key, value in mapping.items():
        if key in hints:
            if value is not None:
                values[key] = _read(hints[key], value, mapping.sources[key], key)
        elif not str(key).startswith("x-"):
            raise InputError(
                f"{what} has no key '{key}'",
                mapping.key_sources[key].position,
                hint=suggest(str(key), hints) or f"Known keys: {', '.join(hints)}.",
            )
    for field in msgspec.structs.fields(kind):
        if field.required and field.name not in values:
            raise InputError(f"{what} needs '{field.name}'", mapping.position)
    return kind(**values)


def _read(kind: Any, value: Any, source: YamlSource, key: str) -> Any:
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin in (typing.Union, types.UnionType):
        return _read(arguments[0], value, source, key)
    if origin is tuple:
        if not isinstance(value, YamlList):
            raise _wrong(key, "a list", value, source)
        items = zip(value, value.sources, strict=True)
        return tuple(_read(arguments[0], item, place, key) for item, place in items)
    if origin is dict:
        mapping = as_map(value, source.position, f"'{key}'")
        if key == "when":
            _check_placeholders(mapping)
        return _read_variables(mapping, arguments[1])
    if kind is bool:
        if not isinstance(value, bool):
            raise _wrong(key, "true or false", value, source)
        return value
    if origin is Literal:
        if value not in arguments:
            raise InputError(f"'{key}' must be {' or '.join(arguments)}", source.position)
        return value
    if kind is Key and isinstance(value, str):
        return Key(source=_read(str, value, source, "source"))
    if kind is str or origin is Annotated:
        # The text as it was written, which keeps 8.10 from becoming 8.1.
        if source.text is None or value is None:
            raise _wrong(key, "text", value, source)
        try:
            return _check_text(source.text, key, arguments[1] if arguments else "", source)
        except ValueError as error:
            raise InputError(f"'{key}' {error}", source.position) from None
    return _read_struct(kind, as_map(value, source.position, f"'{key}'"), f"'{key}'")


def _check_placeholders(mapping: YamlMap) -> None:
    for name, source in mapping.key_sources.items():
        if name not in LINUX_PLACEHOLDERS:
            known = ", ".join(LINUX_PLACEHOLDERS)
            raise InputError(f"'when' has '{name}', which is none of {known}", source.position)


def _read_variables(mapping: YamlMap, kind: Any) -> dict[str, Any]:
    for name, source in mapping.key_sources.items():
        if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
            raise InputError(f"'{source.text}' is not a variable's name", source.position)
    return {name: _read(kind, item, mapping.sources[name], name) for name, item in mapping.items()}


def _check_text(text: str, key: str, sort: str, source: YamlSource) -> str:
    if not text.strip():
        raise ValueError("is empty")
    if "\0" in text or (sort != "script" and _CONTROL.search(text)):
        raise ValueError("must be one line, without control characters")
    if sort == "template":
        parse_template(text)
    if (sort == "name" or key == "repository_id") and not _NAME.fullmatch(
        PLACEHOLDER.sub("x", text) if sort == "template" else text
    ):
        raise ValueError("must be a name of letters, digits and _.+@:-")
    if key in ("version", "major"):
        return parse_version(text)
    if key == "fingerprint":
        if not re.fullmatch(r"[0-9A-F]{40}|[0-9A-F]{64}", text := text.replace(" ", "").upper()):
            raise ValueError("must be a key's whole fingerprint")
    elif key == "url" or key.endswith("_url") or (key == "source" and is_url(text)):
        return parse_url(text)
    elif key == "source":
        file = Path(source.position.file).parent / os.path.expanduser(text)
        if not os.path.isfile(file):
            raise ValueError(f"names {file}, which is not a file")
        return str(file.absolute())
    return text


def _wrong(key: str, wanted: str, value: Any, source: YamlSource) -> InputError:
    return InputError(f"'{key}' must be {wanted}, but is {describe(value)}", source.position)
