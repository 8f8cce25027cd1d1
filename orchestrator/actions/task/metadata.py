"""A task's metadata file."""

import re
from pathlib import Path
from typing import Any, Literal

import msgspec

from orchestrator.errors import InputError, Position, suggest
from orchestrator.jsonfiles import parse_json
from orchestrator.textfiles import read_text

InputMethod = Literal["both", "environment", "stdin", "powershell"]

NAME_PART = re.compile(r"[a-z][a-z0-9_]*")
INVALID = "bolt/invalid-task"


class Parameter(msgspec.Struct, frozen=True):
    type: str | None = None
    description: str | None = None
    default: Any = None
    sensitive: bool = False


class Implementation(msgspec.Struct, frozen=True):
    name: str
    requirements: tuple[str, ...] = ()
    input_method: InputMethod | None = None
    files: tuple[str, ...] = ()
    remote: bool | None = None


class Metadata(msgspec.Struct, frozen=True):
    description: str | None = None
    # None accepts anything, and an empty map nothing.
    parameters: dict[str, Parameter] | None = None
    input_method: InputMethod | None = None
    implementations: tuple[Implementation, ...] = ()
    files: tuple[str, ...] = ()
    supports_noop: bool = False
    private: bool = False
    remote: bool = False
    extensions: dict[str, Any] = {}
    identifiers: Any = None
    puppet_task_version: Any = None


def read_metadata(path: Path) -> tuple[dict[str, Any], Metadata, list[str]]:
    """The file as it is written, what it means, and warnings about it."""
    text = read_text(path).rstrip() if path.exists() else ""
    warnings: list[str] = []
    try:
        written = parse_json(text or "{}", str(path), warnings)
        metadata = msgspec.convert(written, Metadata)
    except InputError as error:
        error.kind = INVALID
        raise
    except msgspec.ValidationError as error:
        raise InputError(f"bad task metadata: {error}", Position(str(path)), kind=INVALID) from None
    sections: list[tuple[dict[str, Any], type[msgspec.Struct]]] = [(written, Metadata)]
    sections += [(each, Parameter) for each in (written.get("parameters") or {}).values()]
    sections += [(each, Implementation) for each in written.get("implementations", ())]
    warnings += [
        f"{path}: unknown key '{key}'. {suggest(key, shape.__struct_fields__) or ''}".strip()
        for section, shape in sections
        for key in section
        if key not in shape.__struct_fields__
    ]
    return written, metadata, warnings
