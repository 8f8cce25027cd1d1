"""Functions that read files and templates on the controller."""

from functools import lru_cache
from pathlib import Path
from typing import Any

from orchestrator.language.evaluation.calls import CallSite
from orchestrator.language.evaluation.templates import render
from orchestrator.language.functions.registry import function
from orchestrator.language.modules import read_verbatim
from orchestrator.language.syntax.parser import parse_template
from orchestrator.language.values import Binary, PuppetError, Sensitive, flatten
from orchestrator.textfiles import read_bytes

_PATHS = "Variant[String, Array[String]], Variant[String, Array[String]]*"
_parse_inline = lru_cache(maxsize=256)(parse_template)


def are_in_modules(*names: Any) -> bool:
    """A module's files are taken to stay as they are during a run; others may change."""
    return not any(name.startswith("/") for name in flatten(names))


def _find(site: CallSite, folder: str, names: Any) -> Path | None:
    return next(filter(None, (site.find_file(folder, name) for name in flatten(names))), None)


def _require(site: CallSite, folder: str, names: Any) -> Path:
    if path := _find(site, folder, names):
        return path
    listed = " or ".join(dict.fromkeys(f"'{name}'" for name in flatten(names)))
    raise PuppetError(f"Could not find {listed}; 'module/name' means module/{folder}/name")


@function(
    "epp",
    "String, Optional[Hash[String, Any]]?",
    context=True,
    pure=lambda name, *_: are_in_modules(name),
)
def epp(site: CallSite, name: str, arguments: dict[str, Any] | None = None) -> str | Sensitive:
    suffixed = name if name.endswith(".epp") else f"{name}.epp"
    path = _require(site, "templates", [name, suffixed] if Path(name).is_absolute() else [suffixed])
    template = site.evaluator.loader.modules.template(path)
    return render(template, arguments or {}, site.scope.global_scope())


@function("inline_epp", "String, Optional[Hash[String, Any]]?", context=True, pure=True)
def inline_epp(
    site: CallSite, text: str, arguments: dict[str, Any] | None = None
) -> str | Sensitive:
    name = f"<inline_epp at {site.token.position}>" if site.token else "<inline_epp>"
    return render(_parse_inline(text, name), arguments or {}, site.scope)


@function("file", "String, String*", context=True, pure=are_in_modules)
def file(site: CallSite, *names: str) -> str:
    return read_verbatim(_require(site, "files", names))


@function("binary_file", "String", context=True, pure=are_in_modules)
def binary_file(site: CallSite, name: str) -> Binary:
    return Binary(read_bytes(_require(site, "files", [name])))


@function("find_file", _PATHS, context=True, pure=are_in_modules)
def find_file(site: CallSite, *names: Any) -> str | None:
    path = _find(site, "files", names)
    return str(path) if path else None


@function("find_template", _PATHS, context=True, pure=are_in_modules)
def find_template(site: CallSite, *names: Any) -> str | None:
    path = _find(site, "templates", names)
    return str(path) if path else None


@function("module_directory", _PATHS, context=True, pure=True)
def module_directory(site: CallSite, *names: Any) -> str | None:
    return next(map(str, filter(None, map(site.module_path, flatten(names)))), None)
