"""Functions for the controller's own screen, files and environment."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from orchestrator.language.evaluation.calls import CallSite
from orchestrator.language.functions.registry import find_function
from orchestrator.language.modules import read_verbatim
from orchestrator.language.types.rich import ErrorValue
from orchestrator.language.values import flatten
from orchestrator.plans.data import to_data, without_objects
from orchestrator.plans.errors import PlanError
from orchestrator.plans.functions.steps import catchable
from orchestrator.plans.functions.table import (
    RunningDialect,
    plan_function,
    project_folder_of,
    runtime_of,
)

FILE_ERROR = "puppetlabs.tasks/file-error"


def _declare_speaker(name: str) -> None:
    @plan_function(name, "Any", context=True)
    def say(site: CallSite, value: Any) -> None:
        shown = runtime_of(site).shown(value)
        data = str(shown) if isinstance(shown, ErrorValue) else to_data(shown)
        text = data if isinstance(data, str) else json.dumps(data, indent=2, ensure_ascii=False)
        runtime_of(site).executor.say(name.partition("::")[2], text)


for _level in ("message", "verbose"):
    _declare_speaker(f"out::{_level}")
for _level in ("trace", "debug", "info", "warn", "error", "fatal"):
    _declare_speaker(f"log::{_level}")


def _declare_serializer(name: str) -> None:
    @plan_function(name, "Any, Any*", context=True)
    def serialize(site: CallSite, value: Any, *options: Any) -> Any:
        """As in manifests, but for results and targets too."""
        arguments = [without_objects(value), *options]
        return site.call_port_or_ruby(name, find_function(name), arguments)


for _name in ("to_json", "to_json_pretty", "to_yaml"):
    _declare_serializer(_name)
    _declare_serializer(f"stdlib::{_name}")


@plan_function("system::env", "String")
def env(name: str) -> str | None:
    return os.environ.get(name)


def find_source(site: CallSite, name: str) -> Path | None:
    """An absolute path, or `module/path` under the module's files/ or else its root."""
    modules = site.evaluator.loader.modules
    return modules.find_file("files", name) or modules.find_file("", name)


def require_source(site: CallSite, name: str) -> Path:
    if path := find_source(site, name):
        return path
    message = f"Could not find '{name}'. Give an absolute path, or 'module/path'."
    raise PlanError(message, FILE_ERROR, {"path": name}, "NO_SUCH_FILE_OR_DIRECTORY")


@contextmanager
def file_errors(doing: str, path: str | Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise PlanError(f"Cannot {doing} {path}: {cause}", FILE_ERROR) from None


def _foreseen(site: CallSite, name: str) -> str | None:
    """The text of a file that a previewed plan would have made. An apply block sees none."""
    is_plan = isinstance(site.evaluator.dialect, RunningDialect)
    preview = runtime_of(site).preview if is_plan else None
    return preview.text_of(name) if preview else None


@plan_function("file::read", "String[1]", context=True)
def read(site: CallSite, name: str) -> str:
    if (text := _foreseen(site, name)) is not None:
        return text
    with catchable():
        return read_verbatim(require_source(site, name))


@plan_function("file::exists", "String[1]", context=True)
def exists(site: CallSite, name: str) -> bool:
    return _foreseen(site, name) is not None or find_source(site, name) is not None


@plan_function("file::readable", "String[1]", context=True)
def readable(site: CallSite, name: str) -> bool:
    path = find_source(site, name)
    return _foreseen(site, name) is not None or (path is not None and os.access(path, os.R_OK))


@plan_function("file::write", "String[1], String", context=True)
def write(site: CallSite, name: str, content: str) -> None:
    if preview := runtime_of(site).preview:
        preview.write(name, content)
        return
    with file_errors("write", name):
        Path(name).write_bytes(content.encode())


@plan_function("file::delete", "String[1]", context=True)
def delete(site: CallSite, name: str) -> None:
    if preview := runtime_of(site).preview:
        preview.write(name, None)
        return
    with file_errors("delete", name):
        os.unlink(name)


@plan_function("file::join", "Variant[String, Array[String]]*")
def join(*parts: Any) -> str:
    first, *rest = flatten(parts) or [""]
    for part in rest:
        first = f"{first.rstrip('/')}/{part.lstrip('/')}"
    return str(first)


@plan_function("dir::children", "String[1]", context=True)
def children(site: CallSite, name: str) -> list[str]:
    module, _, rest = name.partition("/")
    root = site.module_path(module)
    folder = root / rest if root else project_folder_of(site) / name
    with file_errors("list", folder):
        return sorted(os.listdir(folder))
